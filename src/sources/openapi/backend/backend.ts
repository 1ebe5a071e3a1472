import type { Dispatcher } from 'undici'
import { Budget } from '../../../base/budget.ts'
import type { ErrorAt } from '../../../base/error.ts'
import type { ReceivedHeaders, Supplied } from '../../../base/http.ts'
import { lazy, remember } from '../../../base/lazy.ts'
import type { Template } from '../../../base/template.ts'
import type { Masker } from '../../../credentials/mask.ts'
import { maskerFor } from '../../../credentials/secrets.ts'
import type { Download } from '../../../http-client/download.ts'
import { compileTarget, type FindTarget } from '../../../http-client/target.ts'
import type { Description } from '../document/description.ts'
import type { Operation } from '../document/operation.ts'
import { type ConfiguredCredential, type Credential, compileCredential } from './credentials.ts'
import { credentialChooser } from './requirements.ts'
import { type Destinations, fixedBaseUrlOf, mayGetSecrets, type Sources } from './trust.ts'

/** The part of an API's config that says how its requests are sent. */
interface BackendOptions extends Sources, Destinations {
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

/** What sending one operation takes, decided once. */
export interface Channel {
  findTarget: FindTarget
  credentials: Credential[]
  supplied: Supplied
}

const TOKEN_REPLY_SIZE = 1 << 20

/** One API's addresses, credentials and limits. */
export class Backend {
  readonly options: BackendOptions
  readonly headers: [string, Template][]
  readonly masker: Masker
  readonly answers = new Budget(() => this.options.max_total_response_size)
  readonly #description: Description
  readonly #errorAt: ErrorAt
  readonly #credentials: Map<string, Credential>
  readonly #chooseCredentials: (operation: Operation) => string[]
  readonly #findBase: FindTarget | undefined
  readonly #channels = new Map<string, Channel>()
  readonly #dispatcher: () => Dispatcher

  constructor(options: BackendOptions, description: Description, dispatcher: () => Dispatcher, errorAt: ErrorAt) {
    this.options = options
    this.#dispatcher = dispatcher
    this.#description = description
    this.#errorAt = errorAt
    this.headers = Object.entries(options.headers)
    this.#findBase = options.base_url && compileTarget(options.base_url, options.allowed_hosts)
    const setting = {
      description,
      errorAt,
      serverUrl: fixedBaseUrlOf(options) ?? description.operations[0]?.serverUrl,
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
    this.#credentials = new Map(
      Object.entries(options.credentials).map(([name, given]) => [name, compileCredential(name, given, setting)]),
    )
    this.#chooseCredentials = credentialChooser(this.#credentials, description, options)
    this.masker = maskerFor(options, [...this.#credentials.values()])
  }

  get dispatcher(): Dispatcher {
    return this.#dispatcher()
  }

  /** Throws unless each of these operations has somewhere to go, and may take the configured secrets there. */
  assertCanSend(operations: readonly Operation[]): void {
    const { base_url, allowed_hosts, tls } = this.options
    if (base_url) return
    const hasSecrets = this.#credentials.size > 0 || this.headers.length > 0 || tls?.cert !== undefined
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
    if (this.#credentials.size === 0) return []
    const used = new Set(this.#description.operations.flatMap(this.#chooseCredentials))
    return [...this.#credentials.keys()].filter((name) => !used.has(name))
  }

  channelOf(operation: Operation): Channel {
    const { serverUrl = '' } = operation
    const names = this.#chooseCredentials(operation)
    return remember(this.#channels, JSON.stringify([serverUrl, names]), () => {
      const credentials = names.map((name) => this.#credentials.get(name) as Credential)
      const namesIn = (place: Credential['in']): string[] =>
        credentials.filter((one) => one.in === place).map(({ name }) => name)
      const baseQuery = URL.parse(fixedBaseUrlOf(this.options) ?? serverUrl)?.searchParams.keys() ?? []
      const supplied = {
        header: new Set([...Object.keys(this.options.headers), ...namesIn('header')]),
        query: new Set([...baseQuery, ...namesIn('query')]),
        cookie: new Set(namesIn('cookie')),
      }
      return {
        credentials,
        supplied,
        findTarget: this.#findBase ?? compileTarget([serverUrl], this.options.allowed_hosts),
      }
    })
  }
}
