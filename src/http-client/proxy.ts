import type { Socket } from 'node:net'
import { unescape as percentDecode } from 'node:querystring'
import type * as Undici from 'undici'
import { basicAuthorization } from '../base/http.ts'
import { lazyModule } from '../base/lazy.ts'
import { hostAndPortOf } from './proxy-variables.ts'

type Connector = Undici.buildConnector.connector

const undici = lazyModule<typeof Undici>('undici')

/** The time that undici gives a direct connection. */
const TUNNEL_TIMEOUT_MS = 10_000

function loginHeadersOf({ username, password }: URL): Record<string, string> {
  return username ? { 'proxy-authorization': basicAuthorization(percentDecode(`${username}:${password}`)) } : {}
}

/** undici takes the TLS server name from the Host header, which here names the origin and not the proxy. */
function proxyConnector(): Connector {
  const connect = undici().buildConnector({})
  return (options, callback) => connect({ ...options, servername: undefined }, callback)
}

async function openHttpTunnel(proxy: URL, origin: URL): Promise<Socket> {
  const client = new (undici().Client)(proxy.origin, { connect: proxyConnector(), headersTimeout: TUNNEL_TIMEOUT_MS })
  const path = `${origin.hostname}:${hostAndPortOf(origin).port}`
  const request = { origin: proxy.origin, path, headers: { host: path, ...loginHeadersOf(proxy) } }
  const { socket, statusCode } = await client.connect(request).finally(() => client.close())
  if (statusCode < 300) return socket as Socket
  socket.on('error', () => {}).destroy()
  throw Object.assign(new Error('The proxy refused a tunnel.'), { code: `PROXY_${statusCode}` })
}

/** The proxy resolves the origin's name, whichever of the SOCKS schemes names it. */
async function openSocksTunnel(proxy: URL, origin: URL): Promise<Socket> {
  const { SocksClient } = await import('socks')
  const type = proxy.protocol.startsWith('socks4') ? 4 : 5
  const login = { userId: percentDecode(proxy.username), password: percentDecode(proxy.password) }
  const { socket } = await SocksClient.createConnection({
    command: 'connect',
    proxy: { ...hostAndPortOf(proxy), ...login, type },
    destination: hostAndPortOf(origin),
    timeout: TUNNEL_TIMEOUT_MS,
    set_tcp_nodelay: true,
  })
  return socket
}

/** An HTTP proxy is sent a plain request with its whole URL (RFC 9112, section 3.2.2). */
function forwardingPool(proxy: URL, origin: URL, options: Undici.Pool.Options): Undici.Dispatcher {
  const added = { host: origin.host, ...loginHeadersOf(proxy) }
  return new (undici().Pool)(proxy.origin, { ...options, connect: proxyConnector() }).compose(
    (dispatch) => (request, handler) =>
      dispatch({ ...request, path: origin.origin + request.path, headers: { ...added, ...request.headers } }, handler),
  )
}

/**
 * Connections to one origin through a proxy. undici's proxy agents never report that their connections have closed,
 * so an origin would count for `max_origins` for ever.
 */
export function proxiedPool(
  proxy: URL,
  origin: URL,
  options: Undici.Pool.Options,
  connectTls: Connector,
): Undici.Dispatcher {
  const isSocks = proxy.protocol.startsWith('socks')
  if (!isSocks && origin.protocol === 'http:') return forwardingPool(proxy, origin, options)
  const openTunnel = isSocks ? openSocksTunnel : openHttpTunnel
  const connect: Connector = (target, callback) => {
    openTunnel(proxy, origin)
      .then((socket) => {
        if (origin.protocol === 'http:') callback(null, socket)
        else connectTls({ ...target, httpSocket: socket }, callback)
      })
      // Given one of its own socket errors, undici would try again without end.
      .catch((cause) => callback(Object.assign(new Error('No tunnel.', { cause }), { code: 'PROXY_FAILED' }), null))
  }
  return new (undici().Pool)(origin.origin, { ...options, connect })
}
