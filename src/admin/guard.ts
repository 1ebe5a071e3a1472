import { hash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { isIP } from 'node:net'
import { isLoopback } from '../base/http.ts'
import { Refusal } from '../core/refusal.ts'
import { hostnameOf, isLocalAddress } from '../transport/origin.ts'

/** Digests have one length, so the comparison takes the same time whatever was sent. */
function bears({ headers }: IncomingMessage, token: string): boolean {
  const given = /^bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1] ?? ''
  return timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', token, 'buffer'))
}

/** Keeps other sites' pages out. Their owners can point a name at this machine, but not an address. */
export function checkBrowser({ headers: { host, origin } }: IncomingMessage, ownHost: string): void {
  const hostname = hostnameOf(host)
  if (!isLoopback(hostname) && !isIP(hostname.replace(/^\[|\]$/g, '')) && hostname !== ownHost.toLowerCase()) {
    throw new Refusal('forbidden', 'This Host is not allowed. Use localhost, an IP address or admin.host.')
  }
  if (origin !== undefined && origin !== `http://${host}`) throw new Refusal('forbidden', 'This Origin is not allowed.')
}

export function checkConsoleToken(request: IncomingMessage, token: string): void {
  if (bears(request, token)) return
  throw new Refusal('unauthenticated', 'Open the link that the gateway printed when it started. It holds the token.')
}

/** With a token, whoever bears it may read the metrics. Without one, this machine alone may. */
export function checkScraper(request: IncomingMessage, ownHost: string, token: string | undefined): void {
  if (token !== undefined) {
    if (!bears(request, token)) throw new Refusal('unauthenticated', 'Send admin.metrics_token as a bearer token.')
  } else if (isLocalAddress(request.socket.remoteAddress)) checkBrowser(request, ownHost)
  else throw new Refusal('forbidden', 'To read the metrics from another machine, set admin.metrics_token.')
}
