// The headers that go to an MCP server with a call: the one place that decides them.
import { type ErrorAt, FerruleError } from '../../base/error.ts'
import { basicAuthorization, isHeaderValue } from '../../base/http.ts'
import { isSecret } from '../../base/secret.ts'
import { isPersonal } from '../../config/credentials.ts'
import type { McpConfig } from '../../config/mcp.ts'
import type { Requester } from '../../core/features.ts'
import type { LoaderContext } from '../../core/loader.ts'
import { isConstant } from '../../core/template.ts'
import { ConsumerCredentials } from '../../credentials/consumers.ts'
import { type Credential, CredentialValues, headerNamedBy, personalOf } from '../../credentials/credential.ts'
import type { Masker } from '../../credentials/mask.ts'
import { PersonalCredential, type WireSecret } from '../../credentials/personal.ts'
import { maskerFor } from '../../credentials/secrets.ts'
import { TokenSource } from '../../credentials/token-source.ts'
import { address, authorize } from '../../http-client/address.ts'
import type { Download } from '../../http-client/download.ts'
import { objectOf } from '../../json/value.ts'
import type { Headers } from './client/transport.ts'

const TOKEN_REPLY_SIZE = 1 << 20
const NONE: readonly string[] = []
const NO_TARGET = { origin: '', basePath: '', query: '' }

/** `named` is the header that its key names. Without one it is a bearer token. */
function toWire(text: string, named: string | undefined, fail: (message: string) => Error): WireSecret {
  if (!isHeaderValue(text)) throw fail('It holds a line break or another character that a header cannot carry.')
  const token = text.replace(/^bearer /i, '')
  return { value: named ? text : `Bearer ${token}`, secrets: [token.replace(/^[A-Za-z]+ /, '')] }
}

/** A key of the form `header:Name` names its header. Under any other, the credential goes in `Authorization`. */
function compile(
  key: string,
  given: McpConfig['credentials'][string],
  config: McpConfig,
  context: LoaderContext,
  errorAt: ErrorAt,
): Credential {
  const { mcp, timeout, provider } = config
  const fail = (message: string): Error => errorAt(['credentials', key], message)
  if (typeof mcp !== 'string') throw fail('A command takes no credential. Give it what it needs in its "env".')
  const named = headerNamedBy(key, fail)
  const credential = (value: Credential['value'], ...secrets: (string | undefined)[]): Credential => ({
    in: 'header',
    name: named ?? 'authorization',
    value,
    secrets: secrets.flatMap((secret) => secret ?? []),
  })
  if (typeof given === 'string') {
    const { value, secrets } = toWire(given, named, fail)
    return credential(value, ...secrets)
  }
  if (isPersonal(given)) {
    const isBearer = given.personal !== 'paste' && named === 'authorization'
    const personal = new PersonalCredential(given, {
      api: context.name,
      scheme: key,
      destination: new URL(mcp).origin,
      hints: { mcpUrl: mcp },
      provider,
      dispatcher: context.dispatcher,
      toWire: (text) =>
        toWire(text, isBearer ? undefined : named, (message) => new FerruleError('invalid_usage', message)),
    })
    return credential(personal, given.client_secret)
  }
  const { token_url: url } = given
  const password = 'password' in given ? given.password : undefined
  if (url === undefined && 'username' in given) {
    const value = basicAuthorization(`${given.username}:${password}`)
    return credential(value, password, value.slice('Basic '.length))
  }
  if (url === undefined) throw fail('Set "token_url".')
  const download = (): Download => ({
    dispatcher: context.dispatcher(),
    timeout,
    maxSize: TOKEN_REPLY_SIZE,
    sizeSetting: 'token reply',
  })
  return credential(new TokenSource(given, async () => new URL(url), download), given.client_secret, password)
}

/** Of several for one header, the last is sent. */
function byHeader(credentials: Credential[]): Credential[] {
  return [...new Map(credentials.map((one) => [one.name, one])).values()]
}

export class Credentials {
  readonly masker: Masker
  /** Whether the server is never listed with credentials of the gateway's own. */
  readonly isPersonal: boolean
  /** Whether a call's headers depend on its caller. */
  readonly variesByCaller: boolean
  /** The names of the headers that the config supplies. */
  readonly names: ReadonlySet<string>
  readonly personal: readonly PersonalCredential[]
  readonly #config: McpConfig
  readonly #common: Credential[]
  readonly #consumers: ConsumerCredentials<Credential[]>
  readonly #constant: Headers | undefined
  /** What went into each set of headers that is not constant. */
  readonly #sent = new WeakMap<Headers, { shown: CredentialValues; secrets: readonly string[] }>()

  constructor(config: McpConfig, context: LoaderContext) {
    const { mcp, headers, credentials, secrets } = config
    const compileAll = (given: McpConfig['credentials'], errorAt: ErrorAt): Credential[] =>
      Object.entries(given).map(([key, one]) => compile(key, one, config, context, errorAt))
    const common = compileAll(credentials, context.errorAt)
    const own = common.filter(({ value }) => value instanceof PersonalCredential)
    this.#config = config
    this.#common = byHeader([...common, ...own])
    this.#consumers = new ConsumerCredentials(config, context.errorAt, (given, errorAt) =>
      byHeader([...common, ...compileAll(given, errorAt), ...own]),
    )
    this.personal = personalOf(common)
    this.names = new Set([...Object.keys(headers), ...[common, ...this.#consumers.all].flat().map(({ name }) => name)])
    this.isPersonal =
      own.length > 0 || Object.values(credentials).some((given) => objectOf(given).grant === 'token_exchange')
    this.variesByCaller = this.isPersonal || this.#consumers.all.length > 0 || !Object.values(headers).every(isConstant)
    const isFixed = !this.variesByCaller && common.every(({ value }) => typeof value === 'string')
    this.#constant = isFixed ? this.headersToShow(undefined) : undefined
    const inEnvironment = Object.entries(typeof mcp === 'string' ? {} : mcp.env)
      .filter(([name, value]) => isSecret(name, value) && !/_(UR[IL]|HOST|FILE|PATH|DIR|CREDENTIALS)$/i.test(name))
      .map(([name, value]): Credential => ({ in: 'header', name, value, secrets: [value] }))
    const base_url = typeof mcp === 'string' ? [mcp] : []
    this.masker = maskerFor({ base_url, headers, secrets }, [...common, ...inEnvironment])
  }

  #credentialsOf(call: Requester | undefined): Credential[] {
    return (call && this.#consumers.of(call.caller)) ?? this.#common
  }

  #headers(call: Requester | undefined, credentials: Credential[], { values }: CredentialValues): Headers {
    const configured = Object.entries(this.#config.headers).filter(([, template]) => call || isConstant(template))
    const request = address({ method: 'POST', path: '', headers: {} }, NO_TARGET, configured, call)
    return authorize(request, credentials, values).headers
  }

  /** Without a call, those for the gateway's own requests. */
  headersFor(call?: Requester): Headers | Promise<Headers> {
    const credentials = this.#credentialsOf(call)
    if (this.#constant) return this.#constant
    const toHeaders = (shown: CredentialValues): Headers => {
      const headers = this.#headers(call, credentials, shown)
      const ofConsumer = credentials === this.#common ? [] : credentials.flatMap(({ secrets }) => secrets)
      this.#sent.set(headers, { shown, secrets: [...shown.secrets, ...ofConsumer] })
      return headers
    }
    const shown = CredentialValues.of(credentials, call)
    return shown instanceof Promise ? shown.then(toHeaders) : toHeaders(shown)
  }

  /** The same without fetching a token, for a preview. */
  headersToShow(call: Requester | undefined): Headers {
    const credentials = this.#credentialsOf(call)
    return this.#headers(call, credentials, new CredentialValues(credentials))
  }

  /** The secrets in these headers that the masker does not know. */
  tokensIn(headers: Headers): readonly string[] {
    return this.#sent.get(headers)?.secrets ?? NONE
  }

  /** After a 401. Gives whether there are other credentials to try, or throws a link for a person to connect anew. */
  async renew(call: Requester | undefined, headers: Headers, isFirstTry: boolean): Promise<boolean> {
    return (await this.#sent.get(headers)?.shown.renew(call, true, isFirstTry)) !== undefined
  }
}
