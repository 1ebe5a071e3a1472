import * as oauth from 'openid-client'
import { messageOf } from '../base/error.ts'
import { basicAuthorization, isHeaderValue } from '../base/http.ts'
import type { Fetch } from '../http-client/fetch.ts'
import { type JsonObject, objectOf } from '../json/value.ts'

/** The gateway, as an authorization server knows it. */
export interface Application {
  client_id: string
  client_secret?: string
  client_auth: 'basic' | 'post'
}

/** An authorization server, and what to ask of it. */
export interface Authority {
  /** Its `issuer` is empty where the endpoints were given one by one. */
  metadata: oauth.ServerMetadata
  scopes: readonly string[]
  /** Added to the authorization request. */
  params?: Record<string, string>
  /** RFC 8707. */
  resource?: string
}

export interface Tokens {
  access: string
  refresh?: string
  /** When to refresh, in milliseconds since the epoch. */
  renewAt?: number
  /** Those of the ID token that came with them. */
  claims?: JsonObject
  /** Whose they are, where the server's metadata was read. */
  issuer?: string
  /** Present if the gateway registered itself to get them. */
  application?: Application
}

/** What must be kept from the start of an authorization until its callback. */
export interface PendingAuthorization {
  state: string
  verifier: string
  redirectUri: string
  application?: Application
}

interface FlowOptions {
  fetch: Fetch
  /** Asked at first use, and again after a failure. */
  discover(): Promise<Authority>
  /** Without one, the gateway registers itself. */
  application?: Application
  /** Whether ID tokens are checked and read. Otherwise they are ignored. */
  isOpenId?: boolean
}

/** A failure at an authorization server. Its message completes a sentence that starts with that server's role. */
export class OAuthFailure extends Error {
  /** Whether the server refused the person's token, so that trying again is of no use. */
  readonly isFinal: boolean
  /** The server's `error`. */
  readonly code: string | undefined

  constructor(message: string, isFinal = false, code?: string) {
    super(message)
    this.isFinal = isFinal
    this.code = code
  }
}

const RENEWAL_MARGIN_SECONDS = 30
/** These say that the gateway or the server is at fault, and not the person's token. */
const NOT_FINAL = /^(invalid_client|incorrect_client_credentials|temporarily_unavailable|server_error|slow_down)$/

/** Only an error's code is repeated; its free text could quote a secret. */
export function asOAuthFailure(error: unknown): OAuthFailure {
  if (error instanceof OAuthFailure) return error
  if (error instanceof oauth.ResponseBodyError || error instanceof oauth.AuthorizationResponseError) {
    const code = /^[a-z_]{1,40}$/.test(error.error) ? error.error : 'an error'
    // Keycloak says this of a wrong client secret. Gitea says it, with 400, of a token that has ended.
    if (code === 'unauthorized_client' && 'status' in error && error.status === 401) {
      return new OAuthFailure("refused the gateway's client", false, 'invalid_client')
    }
    const isBusy = 'status' in error && error.status === 429
    return new OAuthFailure(`answered with ${code}`, !isBusy && !NOT_FINAL.test(code), code)
  }
  if (error instanceof oauth.WWWAuthenticateChallengeError) return new OAuthFailure("refused the gateway's client")
  if (!(error instanceof oauth.ClientError)) return new OAuthFailure(messageOf(error))
  if (error.cause instanceof Response) return new OAuthFailure(`answered ${error.cause.status}, and not as OAuth does`)
  // The library wraps a failure of our own `fetch`, and gives it no code.
  if (!error.code) return asOAuthFailure(error.cause)
  return new OAuthFailure(
    `gave an answer that is not valid (${messageOf(error.cause instanceof Error ? error.cause : error)})`,
  )
}

function authenticationOf({ client_id, client_secret, client_auth }: Application): oauth.ClientAuth {
  if (client_secret === undefined) return oauth.None()
  if (client_auth === 'post') return oauth.ClientSecretPost(client_secret)
  // The library's own also escapes "-" and "_", which many servers do not undo.
  const authorization = basicAuthorization(`${encodeURIComponent(client_id)}:${encodeURIComponent(client_secret)}`)
  return (_server, _client, _body, headers) => headers.set('authorization', authorization)
}

/** GitHub and Slack send errors with 200, and many leave out `token_type` or have one of their own. */
async function asStandardReply(response: Response, isOpenId: boolean): Promise<Response> {
  const body = objectOf(
    await response
      .clone()
      .json()
      .catch(() => undefined),
  )
  if (typeof body.error === 'string') return Response.json(body, { status: Math.max(response.status, 400) })
  if (response.status !== 200 || body.access_token === undefined) return response
  const { access_token, expires_in, refresh_token, id_token } = body
  return Response.json({
    access_token,
    token_type: 'bearer',
    expires_in: expires_in || undefined,
    refresh_token: refresh_token || undefined,
    id_token: (isOpenId && id_token) || undefined,
  })
}

function tokensOf(reply: oauth.TokenEndpointResponse & oauth.TokenEndpointResponseHelpers): Tokens {
  const { access_token: access, refresh_token: refresh, expires_in: seconds } = reply
  if (!isHeaderValue(access)) throw new OAuthFailure('gave a token that no header can carry')
  const renewAt = seconds && Date.now() + Math.max(seconds - RENEWAL_MARGIN_SECONDS, seconds / 2) * 1000
  return { access, refresh, renewAt, claims: reply.claims() }
}

/** OAuth's authorization code flow with PKCE, at one server. Each method rejects with an `OAuthFailure`. */
export class CodeFlow {
  readonly #options: FlowOptions
  #authority: Promise<Authority> | undefined

  constructor(options: FlowOptions) {
    this.#options = options
  }

  authority(): Promise<Authority> {
    this.#authority ??= this.#options.discover().catch((error) => {
      this.#authority = undefined
      throw new OAuthFailure(asOAuthFailure(error).message)
    })
    return this.#authority
  }

  /** Gives the URL to send the browser to. */
  async begin(redirectUri: string): Promise<{ url: string; pending: PendingAuthorization }> {
    const { scopes, params, resource } = await this.authority()
    const application = this.#options.application ? undefined : await this.#register(redirectUri)
    const pending = { state: oauth.randomState(), verifier: oauth.randomPKCECodeVerifier(), redirectUri, application }
    const query = {
      ...params,
      ...(scopes.length > 0 && { scope: scopes.join(' ') }),
      ...(resource && { resource }),
      redirect_uri: redirectUri,
      state: pending.state,
      code_challenge: await oauth.calculatePKCECodeChallenge(pending.verifier),
      code_challenge_method: 'S256',
    }
    return this.#with(application, async (client) => ({
      url: oauth.buildAuthorizationUrl(client, query).href,
      pending,
    }))
  }

  /** `query` is that of the callback. */
  finish({ state, verifier, redirectUri, application }: PendingAuthorization, query: URLSearchParams): Promise<Tokens> {
    return this.#with(application, async (client, parameters) => {
      const url = new URL(`${redirectUri}?${query}`)
      const { issuer } = (await this.authority()).metadata
      // With no issuer to compare it with, what prevents a mix-up is that each server has its own redirect URI.
      if (!issuer) url.searchParams.delete('iss')
      const checks = { expectedState: state, pkceCodeVerifier: verifier, idTokenExpected: this.#options.isOpenId }
      return { ...tokensOf(await oauth.authorizationCodeGrant(client, url, checks, parameters)), issuer, application }
    })
  }

  async refresh({ refresh, issuer, application }: Tokens): Promise<Tokens> {
    if (!refresh) throw new OAuthFailure('gave no refresh token', true)
    // An MCP server may come to name another issuer, which must not get the tokens of the last.
    if (issuer !== (await this.authority()).metadata.issuer) throw new OAuthFailure('is another than before', true)
    return this.#with(application, async (client, parameters) => {
      const tokens = tokensOf(await oauth.refreshTokenGrant(client, refresh, parameters))
      return { ...tokens, refresh: tokens.refresh ?? refresh, issuer, application }
    })
  }

  async #with<T>(
    registered: Application | undefined,
    use: (client: oauth.Configuration, parameters: Record<string, string>) => Promise<T>,
  ): Promise<T> {
    const { metadata, resource } = await this.authority()
    const { fetch, isOpenId = false } = this.#options
    const application = registered ?? this.#options.application
    if (!application) throw new OAuthFailure('gave this token to a client that is no longer in the config', true)
    try {
      const server = { ...metadata, issuer: metadata.issuer || 'unknown' }
      const client = new oauth.Configuration(server, application.client_id, undefined, authenticationOf(application))
      // Whether plain HTTP will do was decided where the URLs were read.
      oauth.allowInsecureRequests(client)
      client[oauth.customFetch] = async (url, init) => asStandardReply(await fetch(url, init), isOpenId)
      return await use(client, resource ? { resource } : {})
    } catch (error) {
      const failure = asOAuthFailure(error)
      // A server may forget a client that registered itself, and a new connection registers anew.
      throw registered && failure.code === 'invalid_client' ? new OAuthFailure(failure.message, true) : failure
    }
  }

  /** RFC 7591. Each connection has a registration of its own, which is kept with its tokens. */
  async #register(redirectUri: string): Promise<Application> {
    const { registration_endpoint: endpoint } = (await this.authority()).metadata
    if (!endpoint) throw new OAuthFailure('does not register clients. Set "client_id" for this credential')
    const body = JSON.stringify({
      client_name: 'Ferrule',
      redirect_uris: [redirectUri],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
      application_type: redirectUri.startsWith('https:') ? 'web' : 'native',
    })
    const response = await this.#options
      .fetch(endpoint, { method: 'POST', headers: { 'content-type': 'application/json' }, body })
      .catch((error) => Promise.reject(asOAuthFailure(error)))
    const { client_id, client_secret, token_endpoint_auth_method } = objectOf(await response.json().catch(() => {}))
    if (!response.ok || typeof client_id !== 'string') {
      throw new OAuthFailure(`did not register the gateway (${response.status}). Set "client_id" for this credential`)
    }
    const hasSecret = typeof client_secret === 'string' && client_secret !== '' && token_endpoint_auth_method !== 'none'
    const client_auth = token_endpoint_auth_method === 'client_secret_post' ? 'post' : 'basic'
    return { client_id, client_secret: hasSecret ? client_secret : undefined, client_auth }
  }
}
