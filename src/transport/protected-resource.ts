import type { IncomingMessage } from 'node:http'
import { isLoopback } from '../base/http.ts'
import type { Refusal } from '../core/refusal.ts'
import { hostnameOf } from './origin.ts'
import type { Endpoint, Site } from './site.ts'

const WELL_KNOWN = '/.well-known/oauth-protected-resource'

/** A server's own URL. A caller may pick among the names of loopback, and has no other say in it. */
export function resourceOf({ headers, socket }: IncomingMessage, { listen }: Site, { path }: Endpoint): string {
  if (listen.public_url) return listen.public_url + path
  const hostname = hostnameOf(headers.host)
  return `http://${isLoopback(hostname) && hostname !== '::1' ? hostname : '127.0.0.1'}:${socket.localPort}${path}`
}

/** The RFC 9728 metadata that lives at this path, if any. A proxy may or may not pass on the path of `public_url`. */
export function metadataAt(path: string, request: IncomingMessage, site: Site): object | undefined {
  for (const endpoint of site.endpoints.values()) {
    const { issuer } = endpoint.gate
    const resource = resourceOf(request, site, endpoint)
    if (!issuer || ![endpoint.path, new URL(resource).pathname].some((own) => path === WELL_KNOWN + own)) continue
    const scopes = endpoint.scopes.length > 0 ? endpoint.scopes : undefined
    return { resource, authorization_servers: [issuer], scopes_supported: scopes, bearer_methods_supported: ['header'] }
  }
  return undefined
}

/** The `WWW-Authenticate` header (RFC 6750, section 3; RFC 9728, section 5.1), for a refusal that takes one. */
export function challengeOf(
  { kind, details }: Refusal,
  request: IncomingMessage,
  site: Site,
  endpoint: Endpoint,
): string | undefined {
  if (kind !== 'unauthenticated' && kind !== 'invalid_token' && kind !== 'insufficient_scope') return undefined
  const { origin, pathname } = new URL(resourceOf(request, site, endpoint))
  const { issuer } = endpoint.gate
  const fields = {
    realm: 'ferrule',
    error: kind !== 'unauthenticated' && kind,
    // An agent is not shown the tools that it lacks the scopes for, so it is told to ask for all from the start.
    scope: (details.scopes ?? (issuer ? endpoint.scopes : [])).join(' '),
    resource_metadata: issuer && origin + WELL_KNOWN + pathname,
  }
  const stated = Object.entries(fields).flatMap(([name, value]) => (value ? [`${name}="${value}"`] : []))
  return `Bearer ${stated.join(', ')}`
}
