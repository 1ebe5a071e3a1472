// The OAuth server that MCP clients talk to. The protocol is oidc-provider's; this file holds our choices.
import { generateKeyPairSync } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import Provider, { type ClientMetadata, type Configuration, errors, type JWK } from 'oidc-provider'
import providerContext from 'oidc-provider/lib/helpers/als.js'
import { lazy } from '../base/lazy.ts'
import type { Log } from '../base/log.ts'
import { Refusal } from '../core/refusal.ts'
import { OAuthFailure } from '../credentials/code-flow.ts'
import type { Fetch } from '../http-client/fetch.ts'
import { arrayOf } from '../json/value.ts'
import type { Store } from '../store/store.ts'
import type { Endpoint } from '../transport/snapshot.ts'
import { type Accounts, SIGN_IN_LIFETIME_MS } from './accounts.ts'
import type { Grants } from './grants.ts'
import { html, PAGE_HEADERS, renderPage } from './page.ts'

export const ROUTES = {
  authorization: '/authorize',
  token: '/token',
  registration: '/register',
  revocation: '/revoke',
  jwks: '/jwks',
}

/** How long a person has to consent and sign in. */
export const INTERACTION_SECONDS = 15 * 60

const LONGEST_ASSERTION_SECONDS = 2 * 3600

interface Parts {
  /** The gateway's public URL. */
  url: string
  store: Store
  accounts: Accounts
  grants: Grants
  /** For the URLs that clients name. */
  fetch: Fetch
  log: Log
  /** Counts a request of some kind, and throws a refusal past the limit. */
  count(kind: string): void
  endpoints(): ReadonlyMap<string, Endpoint>
}

/** MCP clients describe themselves loosely. All get the code flow with refresh tokens, whatever else they ask for. */
function normalizeClient(metadata: ClientMetadata): void {
  const isWeb = arrayOf(metadata.redirect_uris).every((uri) => String(uri).startsWith('https:'))
  Object.assign(metadata, {
    // A native client may use a scheme of its own, or any port of loopback, and no other plain HTTP.
    application_type: isWeb ? 'web' : 'native',
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    id_token_signed_response_alg: 'ES256',
    scope: undefined,
    sector_identifier_uri: undefined,
  })
}

/** The server that a resource indicator names. */
export function endpointAt(resource: unknown, { url, endpoints }: Pick<Parts, 'url' | 'endpoints'>): Endpoint {
  const given = URL.parse(String(resource))?.href.replace(/\/?(\?.*)?$/, '')
  const endpoint = given?.startsWith(url) && endpoints().get(given.slice(url.length))
  if (endpoint) return endpoint
  throw new errors.InvalidTarget(`"resource" must be the URL of one MCP server below ${url}`)
}

function configurationOf(parts: Parts, cookieKey: string, signingKey: JWK): Configuration {
  const { url, accounts, grants, endpoints } = parts
  return {
    adapter: grants.adapterFor,
    routes: ROUTES,
    // It signs only the ID tokens of clients that ask for `openid`. Access tokens are random, and kept as digests.
    jwks: { keys: [signingKey] },
    cookies: {
      keys: [cookieKey],
      names: { session: 'ferrule-oauth', interaction: 'ferrule-consent', resume: 'ferrule-resume' },
    },
    responseTypes: ['code'],
    pkce: { required: () => true },
    allowOmittingSingleRegisteredRedirectUri: false,
    clientAuthMethods: ['none', 'client_secret_basic', 'client_secret_post', 'private_key_jwt'],
    clientDefaults: { id_token_signed_response_alg: 'ES256' },
    clientBasedCORS: () => true,
    // The hook runs once for each property that is listed, and may change any.
    extraClientMetadata: {
      properties: ['software_id'],
      validator: (_, _key, _value, metadata) => normalizeClient(metadata),
    },
    fetch: (target, init) => parts.fetch(String(target), init),
    fetchResponseBodyLimits: { 'client_id metadata document': 16_384, jwks_uri: 65_536, sector_identifier_uri: 0 },
    interactions: { url: (_, { uid }) => `${url}/consent/${uid}` },
    expiresWithSession: () => false,
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    ttl: {
      AccessToken: 3600,
      IdToken: 3600,
      RefreshToken: 30 * 86_400,
      Grant: SIGN_IN_LIFETIME_MS / 1000,
      Interaction: INTERACTION_SECONDS,
      Session: 1,
    },
    async findAccount({ oidc }, id) {
      const isRefresh = oidc.params?.grant_type === 'refresh_token'
      if (isRefresh) parts.count(`refresh ${id}`)
      const account = await (isRefresh ? accounts.refresh(id) : accounts.find(id))
      return account && { accountId: id, claims: () => ({ sub: id }) }
    },
    // Each assertion is stored until it expires, to refuse a replay.
    assertJwtClientAuthClaimsAndHeader(_, { exp }) {
      parts.count('assertion')
      if (Number(exp) > Date.now() / 1000 + LONGEST_ASSERTION_SECONDS)
        throw new errors.InvalidClientAuth('exp is too late')
    },
    renderError(context, { error, error_description = error }) {
      context.set(PAGE_HEADERS)
      const body = html`<p>The request to sign in is not valid: ${error_description}.</p><p>Start again from your client.</p>`
      context.body = renderPage({ title: 'Cannot sign in', body })
    },
    features: {
      devInteractions: { enabled: false },
      dPoP: { enabled: false },
      pushedAuthorizationRequests: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      userinfo: { enabled: false },
      clientIdMetadataDocument: { enabled: true, ack: 'draft-03' },
      registration: { enabled: true, issueRegistrationAccessToken: false },
      revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
      resourceIndicators: {
        // Before 2025-06-18 clients named no resource, which will do where there is just one.
        defaultResource: () => url + (endpoints().size === 1 ? [...endpoints().keys()][0] : ''),
        useGrantedResource: () => true,
        getResourceServerInfo(_, resource) {
          const { path, scopes } = endpointAt(resource, parts)
          return { audience: path, scope: scopes.join(' '), accessTokenFormat: 'opaque' }
        },
      },
    },
  }
}

function createProvider(parts: Parts, cookieKey: string, signingKey: JWK): Provider {
  const provider = new Provider(parts.url, configurationOf(parts, cookieKey, signingKey))
  provider.proxy = true
  provider.on('server_error', (context, error) => {
    const isPassing = error instanceof OAuthFailure || error instanceof Refusal
    const reason = error instanceof OAuthFailure ? `The identity provider ${error.message}.` : error.message
    const isFlood = error instanceof Refusal && error.kind === 'rate_limited'
    if (!isFlood) parts.log.error(`A sign-in failed. ${reason}`, isPassing ? {} : { stack: error.stack })
    if (isPassing && context.oidc.route === 'token') {
      // On `server_error`, clients drop their tokens and ask their user to sign in again.
      Object.assign(context, { status: 503, body: { error: 'temporarily_unavailable', error_description: reason } })
    }
  })
  // Koa would print each broken connection.
  provider.silent = true
  provider.use(async (context, next) => {
    await next()
    // Clients ask for what is listed here, and have no use for an ID token.
    if (context.oidc?.route === 'discovery')
      Object.assign(context.body as object, { scopes_supported: ['offline_access'] })
  })
  return provider
}

/** OpenID Connect gives refresh tokens only for these two, which also ensure that some scope is granted. */
function withOfflineAccess(query: URLSearchParams): URLSearchParams {
  query.set('scope', `${query.get('scope') ?? ''} offline_access`.trim())
  if (query.get('prompt') !== 'none') query.set('prompt', 'consent')
  return query
}

/** Of all the gateways in this process, since they share `providerContext`. */
let requestsInProgress = 0

export class AuthorizationServer {
  readonly #parts: Parts
  #current: { cookieKey: string; provider: Provider; handle: ReturnType<Provider['callback']> } | undefined

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** `path` is one of `ROUTES`, or below one, or that of the metadata. */
  async serve(path: string, query: URLSearchParams, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { handle } = await this.#ready()
    const url = `${path}?${path === ROUTES.authorization ? withOfflineAccess(query) : query}`
    requestsInProgress += 1
    await handle(Object.assign(this.#asPublic(request), { url }), response).finally(() => {
      requestsInProgress -= 1
      // Before Node 24, an AsyncLocalStorage that is left on slows every promise of the process.
      if (requestsInProgress === 0) providerContext.disable()
    })
  }

  /** For a page that continues an authorization. */
  async providerFor(request: IncomingMessage): Promise<Provider> {
    this.#asPublic(request)
    return (await this.#ready()).provider
  }

  /** The provider makes its URLs and cookies from the request, in which a caller must have no say. */
  #asPublic(request: IncomingMessage): IncomingMessage {
    const { protocol, host, pathname } = new URL(this.#parts.url)
    Object.assign(request.headers, { 'x-forwarded-proto': protocol.slice(0, -1), 'x-forwarded-host': host })
    return Object.assign(request, { originalUrl: undefined, baseUrl: pathname.replace(/\/$/, '') })
  }

  /** Its keys come from the store, so that replicas share them. They change only if the store loses its data. */
  async #ready(): Promise<{ provider: Provider; handle: ReturnType<Provider['callback']> }> {
    const { store } = this.#parts
    const cookieKey = await store.secretFor('cookies')
    if (this.#current?.cookieKey === cookieKey) return this.#current
    const fresh = lazy(() => generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ format: 'jwk' }))
    const kept = await store.table<JWK>('keys').update('signing', (old) => (old ? undefined : { value: fresh() }))
    const provider = createProvider(this.#parts, cookieKey, kept ?? fresh())
    this.#current = { cookieKey, provider, handle: provider.callback() }
    return this.#current
  }
}
