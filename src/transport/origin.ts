import type { IncomingMessage, ServerResponse } from 'node:http'
import { isLoopback } from '../base/http.ts'
import { Refusal } from '../core/refusal.ts'
import type { Snapshot } from './snapshot.ts'

export function hostnameOf(host = ''): string {
  return host.replace(/:\d*$/, '').toLowerCase()
}

export function isLocalAddress(address = ''): boolean {
  return isLoopback(address.replace(/^::ffff:/, ''))
}

function isOwnOrigin(origin: string, { socket }: IncomingMessage, { public_url }: Snapshot['listen']): boolean {
  const url = URL.parse(origin)
  if (!url) return false
  if (public_url && url.origin === new URL(public_url).origin) return true
  return isLoopback(url.hostname) && Number(url.port || 80) === socket.localPort
}

/** A page whose name was made to resolve to this machine still sends that name as the host. */
function checkHost(
  { headers, socket }: IncomingMessage,
  { host, public_url, allowed_origins }: Snapshot['listen'],
): void {
  const hostname = hostnameOf(headers.host)
  if (isLoopback(hostname) || !isLoopback(host) || !isLocalAddress(socket.localAddress)) return
  if ([public_url ?? '', ...allowed_origins].some((known) => URL.parse(known)?.hostname === hostname)) return
  throw new Refusal('forbidden', 'This Host is not allowed. Behind a proxy, set listen.public_url.')
}

/** Keeps web pages from calling through their visitors' browsers, but for those in `allowed_origins`. */
export function checkOrigin(request: IncomingMessage, response: ServerResponse, listen: Snapshot['listen']): void {
  checkHost(request, listen)
  const { origin } = request.headers
  if (origin === undefined || isOwnOrigin(origin, request, listen)) return
  if (!listen.allowed_origins.includes(origin)) {
    throw new Refusal('forbidden', 'This Origin is not in listen.allowed_origins.')
  }
  response.setHeader('access-control-allow-origin', origin)
  response.setHeader('access-control-expose-headers', 'www-authenticate, retry-after, mcp-session-id')
  response.setHeader('vary', 'origin')
}

/** Answers the question that a browser asks before a page's request. */
export function answerPreflight({ headers }: IncomingMessage, response: ServerResponse): void {
  response.writeHead(204, {
    'access-control-allow-methods': 'GET, POST',
    'access-control-allow-headers': headers['access-control-request-headers'] ?? '',
    'access-control-max-age': '600',
  })
  response.end()
}
