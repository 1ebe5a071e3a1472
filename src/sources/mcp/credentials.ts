// The headers that go to an MCP server with a call: the one place that decides them.
import { basicAuthorization, isHeaderValue } from '../../base/http.ts'
import { isSecret } from '../../base/secret.ts'
import { isConstant } from '../../base/template.ts'
import { isPersonal } from '../../config/credentials.ts'
import type { McpConfig } from '../../config/mcp.ts'
import type { Requester } from '../../core/features.ts'
import type { LoaderContext } from '../../core/loader.ts'
import { type Credential, headerNamedBy } from '../../credentials/credential.ts'
import type { Masker } from '../../credentials/mask.ts'
import { maskerFor } from '../../credentials/secrets.ts'
import { TokenSource } from '../../credentials/token-source.ts'
import { address } from '../../http-client/address.ts'
import type { Download } from '../../http-client/download.ts'
import type { Headers } from './client/transport.ts'

const TOKEN_REPLY_SIZE = 1 << 20
const NO_TARGET = { origin: '', basePath: '', query: '' }

/** A key of the form `header:Name` names its header. Under any other, the credential goes in `Authorization`. */
function compile(
  key: string,
  given: McpConfig['credentials'][string],
  { timeout }: McpConfig,
  context: LoaderContext,
): Credential {
  const fail = (message: string): Error => context.errorAt(['credentials', key], message)
  const named = headerNamedBy(key, fail)
  if (isPersonal(given)) throw fail('An MCP server takes no personal credential.')
  const credential = (value: Credential['value'], ...secrets: (string | undefined)[]): Credential => ({
    in: 'header',
    name: named ?? 'authorization',
    value,
    secrets: secrets.flatMap((secret) => secret ?? []),
  })
  if (typeof given === 'string') {
    if (!isHeaderValue(given)) throw fail('It holds a line break or another character that a header cannot carry.')
    const token = given.replace(/^bearer /i, '')
    return credential(named ? given : `Bearer ${token}`, token)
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

export class Credentials {
  readonly masker: Masker
  /** Whether the server is never listed with credentials of the gateway's own. */
  readonly isPersonal: boolean
  /** Whether a call's headers depend on its caller. */
  readonly variesByCaller: boolean
  /** The names of the headers that the config supplies. */
  readonly names: ReadonlySet<string>
  readonly #config: McpConfig
  readonly #credentials: Credential[]
  readonly #tokens: TokenSource | undefined
  readonly #constant: Headers | undefined

  constructor(config: McpConfig, context: LoaderContext) {
    const { mcp, headers, credentials, secrets } = config
    this.#config = config
    this.#credentials = Object.entries(credentials).map(([key, given]) => compile(key, given, config, context))
    this.#tokens = this.#credentials.map(({ value }) => value).find((value) => value instanceof TokenSource)
    this.names = new Set([...Object.keys(headers), ...this.#credentials.map(({ name }) => name)])
    this.isPersonal = Object.values(credentials).some(
      (given) => typeof given !== 'string' && 'grant' in given && given.grant === 'token_exchange',
    )
    this.variesByCaller = this.isPersonal || !Object.values(headers).every(isConstant)
    this.#constant = this.variesByCaller || this.#tokens ? undefined : this.#headers(undefined, undefined)
    const inEnvironment = Object.entries(typeof mcp === 'string' ? {} : mcp.env)
      .filter(([name, value]) => isSecret(name, value) && !/_(UR[IL]|HOST|FILE|PATH|DIR|CREDENTIALS)$/i.test(name))
      .map(([name, value]): Credential => ({ in: 'header', name, value, secrets: [value] }))
    const base_url = typeof mcp === 'string' ? [mcp] : []
    this.masker = maskerFor({ base_url, headers, secrets }, [...this.#credentials, ...inEnvironment])
  }

  #headers(call: Requester | undefined, token: string | undefined): Headers {
    const configured = Object.entries(this.#config.headers).filter(([, template]) => call || isConstant(template))
    const { headers } = address({ method: 'POST', path: '', headers: {} }, NO_TARGET, configured, call)
    for (const { name, value } of this.#credentials)
      headers[name] = typeof value === 'string' ? value : `Bearer ${token}`
    return headers
  }

  /** Without a call, those for the gateway's own requests. */
  headersFor(call?: Requester): Headers | Promise<Headers> {
    if (!this.#tokens) return this.#constant ?? this.#headers(call, undefined)
    return this.#tokens.get(call?.caller.identity.token).then((token) => this.#headers(call, token))
  }

  /** The same without fetching a token, for a preview. */
  headersToShow(call: Requester): Headers {
    return this.#headers(call, '')
  }

  /** The tokens in these headers that were fetched, and that the masker therefore does not know. */
  tokensIn(headers: Headers): string[] {
    const fetched = this.#credentials.filter(({ value }) => typeof value !== 'string')
    return fetched.flatMap(({ name }) => headers[name]?.slice('Bearer '.length) ?? [])
  }

  /** Forgets a token that the server has refused. Returns whether another can be had. */
  discard(call: Requester | undefined, headers: Headers): boolean {
    for (const token of this.tokensIn(headers)) this.#tokens?.discard(call?.caller.identity.token, token)
    return this.#tokens !== undefined
  }
}
