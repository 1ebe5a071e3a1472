// How the gateway finds an authorization server: that of `sign_in`, of a document's scheme, or of an MCP server.
import type { ServerMetadata } from 'openid-client'
import { isLoopback } from '../base/http.ts'
import type { PersonalConfig } from '../config/credentials.ts'
import type { SignInConfig } from '../config/sign-in.ts'
import type { Fetch } from '../http-client/fetch.ts'
import { arrayOf, type JsonObject, objectOf, stringOf } from '../json/value.ts'
import { type Authority, CodeFlow } from './code-flow.ts'

const ENDPOINTS = ['authorization_endpoint', 'token_endpoint', 'userinfo_endpoint', 'registration_endpoint']

/** The first of these URLs that gives a JSON object. */
async function firstDocument(urls: string[], fetch: Fetch): Promise<JsonObject | undefined> {
  for (const url of new Set(urls)) {
    const response = await fetch(url, { headers: { accept: 'application/json' } })
    if (response.status >= 500) throw new Error(`answered ${response.status}`)
    const document = response.ok && (await response.json().catch(() => undefined))
    if (document) return objectOf(document)
  }
  return undefined
}

/** What was found over TLS must not lead to plain HTTP, nor what another machine says to this one. */
function assertMayFollow(found: unknown, from: string): void {
  const [url, source] = [URL.parse(String(found)), new URL(from)]
  const isSecure = url?.protocol === 'https:' || (url?.protocol === 'http:' && source.protocol === 'http:')
  if (!isSecure || (isLoopback(url.hostname) && !isLoopback(source.hostname))) {
    throw new Error('names a URL in its metadata that is not HTTPS, or is on this machine')
  }
}

async function readMetadata(urls: [string, ...string[]], fetch: Fetch): Promise<ServerMetadata> {
  const metadata = await firstDocument(urls, fetch)
  if (!metadata?.authorization_endpoint || !metadata.token_endpoint) throw new Error(`has no metadata at ${urls[0]}`)
  for (const name of ENDPOINTS) if (metadata[name]) assertMayFollow(metadata[name], urls[0])
  return { ...metadata, issuer: stringOf(metadata.issuer) ?? '' } as ServerMetadata
}

function withoutSlash(url: string): string {
  return url.replace(/\/+$/, '')
}

async function metadataOf(issuer: string, urls: [string, ...string[]], fetch: Fetch): Promise<ServerMetadata> {
  const metadata = await readMetadata(urls, fetch)
  if (withoutSlash(metadata.issuer) === withoutSlash(issuer)) return metadata
  throw new Error(`says that its issuer is ${metadata.issuer}, not ${issuer}`)
}

/** The flow at the company's identity provider. */
export function signInFlow(config: SignInConfig, fetch: Fetch): CodeFlow {
  const { issuer, authorize_url, token_url, user_url, scopes, authorize_params: params } = config
  async function discover(): Promise<Authority> {
    if (authorize_url) {
      const endpoints = {
        authorization_endpoint: authorize_url,
        token_endpoint: token_url,
        userinfo_endpoint: user_url,
      }
      return { metadata: { issuer: '', ...endpoints }, scopes: scopes ?? [], params }
    }
    const metadata = await metadataOf(issuer, [`${withoutSlash(issuer)}/.well-known/openid-configuration`], fetch)
    const offered = metadata.scopes_supported ?? ['email', 'profile']
    const usual = ['email', 'profile', 'groups', 'offline_access'].filter((scope) => offered.includes(scope))
    return { metadata, scopes: [...new Set(['openid', ...(scopes ?? usual)])], params }
  }
  return new CodeFlow({ fetch, discover, application: config, isOpenId: !authorize_url })
}

/** What a backend says of its authorization server. The config's own URLs and scopes come first. */
export type BackendHints =
  { authorizeUrl?: string; tokenUrl?: string; metadataUrl?: string; scopes: string[] } | { mcpUrl: string }

/** MCP's "Authorization Server Discovery": the resource's metadata (RFC 9728), then its first issuer's (RFC 8414). */
async function authorityOfMcpServer(mcpUrl: string, fetch: Fetch): Promise<Authority> {
  const { origin, pathname } = new URL(mcpUrl)
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' }
  const probe = await fetch(mcpUrl, { method: 'POST', headers, body: '{"jsonrpc":"2.0","id":0,"method":"ping"}' })
  const challenge = probe.headers.get('www-authenticate') ?? ''
  const named = /\bresource_metadata="?([^",\s]+)/.exec(challenge)?.[1]
  if (named) assertMayFollow(named, mcpUrl)
  const wellKnown = `${origin}/.well-known/oauth-protected-resource`
  const described = await firstDocument(named ? [named] : [wellKnown + withoutSlash(pathname), wellKnown], fetch)
  const resource = stringOf(described?.resource) ?? origin + pathname
  // Otherwise a server could have people's tokens for another one sent to itself.
  if (!`${withoutSlash(origin + pathname)}/`.startsWith(`${withoutSlash(resource)}/`)) {
    throw new Error('is described by the metadata of another server')
  }
  // Before 2025-06-18, a server was its own issuer.
  const issuer = stringOf(arrayOf(described?.authorization_servers)[0]) ?? origin
  assertMayFollow(issuer, mcpUrl)
  const [host, path] = [new URL(issuer).origin, withoutSlash(new URL(issuer).pathname)]
  const metadata = await metadataOf(
    issuer,
    [
      `${host}/.well-known/oauth-authorization-server${path}`,
      `${host}/.well-known/openid-configuration${path}`,
      `${host}${path}/.well-known/openid-configuration`,
    ],
    fetch,
  )
  const scopes =
    /\bscope="([^"]+)"/.exec(challenge)?.[1]?.split(' ') ?? arrayOf(described?.scopes_supported).map(String)
  if (metadata.scopes_supported?.includes('offline_access')) scopes.push('offline_access')
  return { metadata, scopes: [...new Set(scopes)], resource }
}

/** The flow of a `personal: oauth` credential. */
export function backendFlow(config: PersonalConfig, hints: BackendHints, fetch: Fetch): CodeFlow {
  const { client_id, client_secret, client_auth, authorize_url, token_url, authorize_params: params } = config
  async function find(): Promise<Authority> {
    if ('mcpUrl' in hints && !(authorize_url && token_url)) return authorityOfMcpServer(hints.mcpUrl, fetch)
    const known = 'mcpUrl' in hints ? { scopes: [] } : hints
    const metadata = known.metadataUrl
      ? await readMetadata([known.metadataUrl], fetch)
      : { issuer: '', authorization_endpoint: known.authorizeUrl, token_endpoint: known.tokenUrl }
    return { metadata, scopes: known.scopes }
  }
  async function discover(): Promise<Authority> {
    const { metadata, scopes, resource } = await find()
    const { authorization_endpoint, token_endpoint } = metadata
    return {
      metadata: {
        ...metadata,
        authorization_endpoint: authorize_url ?? authorization_endpoint,
        token_endpoint: token_url ?? token_endpoint,
      },
      scopes: config.scopes ?? scopes,
      resource: config.resource ?? resource,
      params,
    }
  }
  return new CodeFlow({
    fetch,
    discover,
    application: client_id ? { client_id, client_secret, client_auth } : undefined,
  })
}
