import type { Dispatcher } from 'undici'
import type { ErrorAt } from '../../../base/error.ts'
import type { ReceivedHeaders, Supplied } from '../../../base/http.ts'
import { lazy, remember } from '../../../base/lazy.ts'
import type { CredentialContext } from '../../../config/credentials.ts'
import type { Caller } from '../../../core/caller.ts'
import { MemoryBudget } from '../../../core/memory.ts'
import { headersIn, isConstant, type Template } from '../../../core/template.ts'
import { ConsumerCredentials } from '../../../credentials/consumers.ts'
import { type Credential, CredentialValues, personalOf } from '../../../credentials/credential.ts'
import type { Masker } from '../../../credentials/mask.ts'
import type { PersonalCredential } from '../../../credentials/personal.ts'
import { maskerFor } from '../../../credentials/secrets.ts'
import type { Download } from '../../../http-client/download.ts'
import { compileTarget, type FindTarget } from '../../../http-client/target.ts'
import type { Description } from '../document/description.ts'
import type { Operation } from '../document/operation.ts'
import { type ConfiguredCredential, compileCredential } from './credentials.ts'
import { credentialChooser } from './requirements.ts'
import { type Destinations, fixedBaseUrlOf, mayGetSecrets, type Sources } from './trust.ts'

/** The part of an API's config that says how its requests are sent. */
interface BackendOptions extends Sources, Destinations, CredentialContext {
  /** Names are in lower case. */
  headers: Record<string, Template>
  credentials: Record<string, ConfiguredCredential>
  tls?: { cert?: string }
  timeout: number
  max_response_size: number
  max_total_response_size: number
  /** Values from the environment that look like secrets, wherever they were put. */
  secrets: readonly string[]
}

/** The credentials that go with one operation for some callers. */
export interface Authorization {
  credentials: Credential[]
  /** Present if none has to be fetched. */
  fixed: CredentialValues | undefined
  masker: Masker
}

/** What sending one operation takes, decided once. */
export interface Channel {
  operation: Operation
  findTarget: FindTarget
  /** For a caller whose consumer has no credentials of its own. */
  authorization: Authorization
  /** For any caller. */
  supplied: Supplied
}

/** The API's credentials, with one consumer's over them. */
interface CredentialSet {
  byName: ReadonlyMap<string, Credential>
  choose(operation: Operation): string[]
  masker(): Masker
  authorizations: WeakMap<Operation, Authorization>
}

const TOKEN_REPLY_SIZE = 1 << 20

function credentialsIn({ byName, choose }: CredentialSet, operation: Operation): Credential[] {
  return choose(operation).map((name) => byName.get(name) as Credential)
}

function authorizationIn(set: CredentialSet, operation: Operation): Authorization {
  const credentials = credentialsIn(set, operation)
  const isFixed = credentials.every(({ value }) => typeof value === 'string')
  return { credentials, fixed: isFixed ? new CredentialValues(credentials) : undefined, masker: set.masker() }
}

/** The backend's origin or, where a caller has a say in it, its base URL with each header's name. */
function destinationOf({ base_url }: Destinations, serverUrl = ''): string {
  if (!base_url || isConstant(base_url)) return URL.parse(serverUrl)?.origin ?? ''
  return base_url.map((part) => (typeof part === 'string' ? part : `{${headersIn([part])}}`)).join('')
}

/** One API's addresses, credentials and limits. */
export class Backend {
  readonly options: BackendOptions
  readonly headers: [string, Template][]
  readonly masker: Masker
  readonly personalCredentials: readonly PersonalCredential[]
  readonly answers = new MemoryBudget(() => this.options.max_total_response_size)
  readonly #description: Description
  readonly #errorAt: ErrorAt
  readonly #common: CredentialSet
  readonly #consumers: ConsumerCredentials<CredentialSet>
  /** One set for each combination of schemes. */
  readonly #samples = new Map<string, CredentialSet>()
  readonly #findBase: FindTarget | undefined
  readonly #channels = new Map<string, Omit<Channel, 'operation'>>()
  readonly #dispatcher: () => Dispatcher

  constructor(options: BackendOptions, description: Description, dispatcher: () => Dispatcher, errorAt: ErrorAt) {
    this.options = options
    this.#dispatcher = dispatcher
    this.#description = description
    this.#errorAt = errorAt
    this.headers = Object.entries(options.headers)
    this.#findBase = options.base_url && compileTarget(options.base_url, options.allowed_hosts)
    const serverUrl = fixedBaseUrlOf(options) ?? description.operations[0]?.serverUrl
    const setting = {
      description,
      serverUrl,
      personal: {
        api: options.name,
        destination: destinationOf(options, serverUrl),
        provider: options.provider,
        dispatcher,
      },
      isTrusted: (url: URL): boolean => mayGetSecrets(url, options),
      download: lazy(
        (): Download => ({
          dispatcher: this.dispatcher,
          timeout: options.timeout,
          maxSize: TOKEN_REPLY_SIZE,
          sizeSetting: 'token reply',
        }),
      ),
    }
    const compile = (given: BackendOptions['credentials'], at: ErrorAt): [string, Credential][] =>
      Object.entries(given).map(([name, one]) => [name, compileCredential(name, one, { ...setting, errorAt: at })])
    const common = compile(options.credentials, errorAt)
    this.#common = this.#setOf(common, [])
    this.#consumers = new ConsumerCredentials(options, errorAt, (given, at) => this.#setOf(common, compile(given, at)))
    this.masker = this.#common.masker()
    this.personalCredentials = personalOf(this.#common.byName.values())
  }

  #setOf(common: [string, Credential][], own: [string, Credential][]): CredentialSet {
    const byName = new Map([...common, ...own])
    const names = own.map(([name]) => name)
    const sample = this.#samples.get(JSON.stringify(names))
    const set = {
      byName,
      choose: sample?.choose ?? credentialChooser(byName, this.#description, this.options, names),
      masker: lazy(() =>
        maskerFor(
          this.options,
          [...common, ...own].map(([, credential]) => credential),
        ),
      ),
      authorizations: new WeakMap(),
    }
    if (!sample) this.#samples.set(JSON.stringify(names), set)
    return set
  }

  get dispatcher(): Dispatcher {
    return this.#dispatcher()
  }

  /** Throws unless each of these operations has somewhere to go, and may take the configured secrets there. */
  assertCanSend(operations: readonly Operation[]): void {
    const { base_url, allowed_hosts, tls } = this.options
    if (base_url) return
    const hasSecrets =
      [...this.#samples.values()].some(({ byName }) => byName.size > 0) ||
      this.headers.length > 0 ||
      tls?.cert !== undefined
    for (const serverUrl of new Set(operations.map((operation) => operation.serverUrl))) {
      if (serverUrl === undefined) {
        throw this.#errorAt([], "The document does not give its server's full URL. Set base_url (--base-url).")
      }
      if (hasSecrets && !allowed_hosts && !mayGetSecrets(new URL(serverUrl), this.options)) {
        const message =
          'The document comes from a URL and names a server on another origin, which would get your credentials.'
        throw this.#errorAt([], `${message} Set base_url (--base-url) or allowed_hosts.`)
      }
    }
  }

  /** Refuses a request whose headers do not make an allowed base URL. */
  checkCaller(headers: ReceivedHeaders): void {
    this.#findBase?.(headers)
  }

  /** The configured credentials that go with no operation. */
  unusedCredentials(): string[] {
    const unused = [...this.#samples.values()].flatMap(({ byName }) => [...byName.keys()])
    if (unused.length === 0) return []
    const used = new Set(
      [...this.#samples.values()].flatMap(({ choose }) => this.#description.operations.flatMap(choose)),
    )
    return [...new Set(unused)].filter((name) => !used.has(name))
  }

  channelOf(operation: Operation): Channel {
    const { serverUrl = '' } = operation
    const sets = [...this.#samples.values()]
    const channel = remember(
      this.#channels,
      JSON.stringify([serverUrl, sets.map((set) => set.choose(operation))]),
      () => {
        const namesIn = (place: Credential['in']): string[] =>
          sets
            .flatMap((set) => credentialsIn(set, operation))
            .filter((one) => one.in === place)
            .map(({ name }) => name)
        const baseQuery = URL.parse(fixedBaseUrlOf(this.options) ?? serverUrl)?.searchParams.keys() ?? []
        const supplied = {
          header: new Set([...Object.keys(this.options.headers), ...namesIn('header')]),
          query: new Set([...baseQuery, ...namesIn('query')]),
          cookie: new Set(namesIn('cookie')),
        }
        return {
          authorization: authorizationIn(this.#common, operation),
          supplied,
          findTarget: this.#findBase ?? compileTarget([serverUrl], this.options.allowed_hosts),
        }
      },
    )
    return { ...channel, operation }
  }

  authorizationFor(caller: Caller, { operation, authorization }: Channel): Authorization {
    const set = this.#consumers.of(caller)
    return set ? remember(set.authorizations, operation, () => authorizationIn(set, operation)) : authorization
  }
}
