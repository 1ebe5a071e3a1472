import { LRUCache } from 'lru-cache'
import { FerruleError, messageOf } from '../base/error.ts'
import { basicAuthorization, isHeaderValue } from '../base/http.ts'
import { type Download, requestOnce } from '../http-client/download.ts'
import { type JsonObject, objectOf, stringOf } from '../json/value.ts'

export interface OAuthClient {
  /** Only the password grant can do without these two. */
  client_id?: string
  client_secret?: string
  client_auth: 'basic' | 'post'
  grant: 'client_credentials' | 'token_exchange' | 'password'
  username?: string
  password?: string
  token_url?: string
  scopes?: string[]
  audience?: string
  resource?: string
}

const MAX_TOKENS = 10_000
const DEFAULT_LIFETIME_SECONDS = 300
const RENEWAL_MARGIN_SECONDS = 30
const ACCESS_TOKEN_TYPE = 'urn:ietf:params:oauth:token-type:access_token'

function parseReply(body: Buffer): JsonObject {
  try {
    return objectOf(JSON.parse(body.toString()))
  } catch {
    return {}
  }
}

/** Access tokens for a backend: the gateway's own (RFC 6749, sections 4.3 and 4.4), or one for each caller (RFC 8693). */
export class TokenSource {
  readonly #client: OAuthClient
  readonly #tokenUrl: () => Promise<URL>
  readonly #download: () => Download
  /** By the caller's token, which is empty for the gateway's own. Calls that wait share one request. */
  readonly #tokens = new LRUCache<string, string>({
    max: MAX_TOKENS,
    ignoreFetchAbort: true,
    fetchMethod: async (subject, _, { options }) => {
      const { token, seconds } = await this.#request(subject)
      options.ttl = Math.max(1, Math.floor(Math.max(seconds - RENEWAL_MARGIN_SECONDS, seconds / 2) * 1000))
      return token
    },
  })

  constructor(client: OAuthClient, tokenUrl: () => Promise<URL>, download: () => Download) {
    this.#client = client
    this.#tokenUrl = tokenUrl
    this.#download = download
  }

  #subjectOf(callerToken: string | undefined): string {
    if (this.#client.grant !== 'token_exchange') return ''
    if (callerToken) return callerToken
    throw new FerruleError(
      'backend_failed',
      "This API acts for a user, so it needs the caller's OAuth token. Nothing was sent.",
    )
  }

  async get(callerToken: string | undefined): Promise<string> {
    const subject = this.#subjectOf(callerToken)
    try {
      return await this.#tokens.forceFetch(subject)
    } catch (cause) {
      const message = `The gateway has no token for the backend: its token endpoint ${messageOf(cause)}. Nothing was sent.`
      throw new FerruleError('backend_failed', message, { cause })
    }
  }

  /** Forgets a token that the backend refused, unless another call has replaced it already. */
  discard(callerToken: string | undefined, token: string): void {
    const subject = this.#subjectOf(callerToken)
    if (this.#tokens.peek(subject) === token) this.#tokens.delete(subject)
  }

  async #request(subject: string): Promise<{ token: string; seconds: number }> {
    const { grant, username, password, client_id, client_secret, client_auth, scopes, audience, resource } =
      this.#client
    const isBasic = client_id !== undefined && client_secret !== undefined && client_auth === 'basic'
    const fields = {
      grant_type: subject ? 'urn:ietf:params:oauth:grant-type:token-exchange' : grant,
      ...(username && { username, password: password ?? '' }),
      ...(subject && { subject_token: subject, subject_token_type: ACCESS_TOKEN_TYPE }),
      ...(scopes?.length && { scope: scopes.join(' ') }),
      ...(audience && { audience }),
      ...(resource && { resource }),
      ...(!isBasic && client_id && { client_id }),
      ...(!isBasic && client_secret && { client_secret }),
    }
    const headersFor = (): Record<string, string> =>
      isBasic ? { authorization: basicAuthorization([client_id, client_secret].map(encodeURIComponent).join(':')) } : {}
    const reply = await requestOnce(
      await this.#tokenUrl(),
      { ...this.#download(), headersFor },
      new URLSearchParams(fields),
    )
    const { access_token, expires_in, error } = parseReply(reply.body)
    const token = stringOf(access_token)
    if (reply.status === 200 && token && isHeaderValue(token)) {
      return { token, seconds: Number(expires_in) > 0 ? Number(expires_in) : DEFAULT_LIFETIME_SECONDS }
    }
    // Only a standard error code is repeated; free text could quote the secret.
    const reason = /^(invalid|unauthorized|unsupported|access)_[a-z_]{1,20}$/.test(String(error))
      ? error
      : 'no usable token'
    throw new Error(`answered ${reply.status} (${reason})`)
  }
}
