import type { IncomingMessage } from 'node:http'
import { isLoopback } from '../base/http.ts'
import type { Refusal } from '../core/refusal.ts'
import { toWire } from '../json/wire.ts'
import type { HttpRoute } from './http.ts'
import { sendJson } from './http-reply.ts'
import { answerPreflight, hostnameOf } from './origin.ts'
import type { Endpoint, Snapshot } from './snapshot.ts'

const WELL_KNOWN = '/.well-known/oauth-protected-resource'

/** A server's own URL. A caller may pick among the names of loopback, and has no other say in it. */
export function resourceOf({ headers, socket }: IncomingMessage, { listen }: Snapshot, { path }: Endpoint): string {
  if (listen.public_url) return listen.public_url + path
  const hostname = hostnameOf(headers.host)
  return `http://${isLoopback(hostname) && hostname !== '::1' ? hostname : '127.0.0.1'}:${socket.localPort}${path}`
}

/** A server's RFC 9728 metadata, which any page may read. A proxy may or may not pass on the path of `public_url`. */
export const metadataRoute: HttpRoute = (path, snapshot) => {
  if (!path.startsWith(WELL_KNOWN)) return undefined
  const own = path.slice(WELL_KNOWN.length)
  const prefix = URL.parse(snapshot.listen.public_url ?? '')?.pathname ?? '/'
  const endpoint =
    snapshot.endpoints.get(own) ??
    (own.startsWith(prefix) ? snapshot.endpoints.get(own.slice(prefix.length)) : undefined)
  if (!endpoint?.gate.issuer) return undefined
  return (request, response) => {
    response.setHeader('access-control-allow-origin', '*')
    if (request.method === 'OPTIONS') return answerPreflight(request, response)
    const metadata = {
      resource: resourceOf(request, snapshot, endpoint),
      authorization_servers: [endpoint.gate.issuer],
      scopes_supported: endpoint.scopes.length > 0 ? endpoint.gate.issuerScopes(endpoint.scopes) : undefined,
      bearer_methods_supported: ['header'],
    }
    sendJson(response, 200, toWire(metadata))
  }
}

/** The `WWW-Authenticate` header (RFC 6750, section 3; RFC 9728, section 5.1), for a refusal that takes one. */
export function challengeOf(
  { kind, details }: Refusal,
  request: IncomingMessage,
  snapshot: Snapshot,
  endpoint: Endpoint,
): string | undefined {
  if (kind !== 'unauthenticated' && kind !== 'invalid_token' && kind !== 'insufficient_scope') return undefined
  const { origin, pathname } = new URL(resourceOf(request, snapshot, endpoint))
  const { issuer } = endpoint.gate
  const fields = {
    realm: 'ferrule',
    error: kind !== 'unauthenticated' && kind,
    // An agent is not shown the tools that it lacks the scopes for, so it is told to ask for all from the start.
    scope: endpoint.gate.issuerScopes(details.scopes ?? (issuer ? endpoint.scopes : [])).join(' '),
    resource_metadata: issuer && origin + WELL_KNOWN + pathname,
  }
  const stated = Object.entries(fields).flatMap(([name, value]) => (value ? [`${name}="${value}"`] : []))
  return `Bearer ${stated.join(', ')}`
}
