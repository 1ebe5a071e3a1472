import { createServer, type RequestListener, type Server, type ServerResponse, STATUS_CODES } from 'node:http'
import type { Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import { causeCodeOf } from '../base/error.ts'
import { JSON_TYPE } from '../base/media-type.ts'
import { Refusal } from '../core/refusal.ts'
import { errorResponse } from '../mcp/response.ts'
import { sendRefusal } from './http-reply.ts'
import type { Snapshot } from './snapshot.ts'

/** Longer than the idle time of the usual load balancers, so that they close first. */
const KEEP_ALIVE_MS = 72_000
/** Connections past `max_connections` that stay open long enough to be told so. Any more are dropped. */
const SURPLUS = { count: 512, milliseconds: 2000 }

const TOO_MANY = new Refusal('unavailable', 'Too many connections are open (max_connections).', {
  retryAfterSeconds: 1,
})

/** By Node's error code. */
const MALFORMED: Record<string, [status: number, message: string]> = {
  ERR_HTTP_REQUEST_TIMEOUT: [408, 'The request did not arrive in time (request_timeout).'],
  HPE_HEADER_OVERFLOW: [431, "The headers are too large (Node's --max-http-header-size)."],
}

/** Node's own answers have no body, so they do not say what was wrong. */
function refuseMalformed(error: Error, socket: Duplex): void {
  const [status, message] = MALFORMED[causeCodeOf(error) ?? ''] ?? [400, 'This is not an HTTP/1.1 request.']
  const json = errorResponse(undefined, new Refusal('invalid_request', message))
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\ncontent-type: ${JSON_TYPE}`
  if (socket.writable && socket.writableLength === 0) {
    socket.write(`${head}\r\ncontent-length: ${json.length}\r\n\r\n${json}`)
  }
  socket.destroy()
}

/** A server that keeps to the limits on connections. Each new connection brings a reload's limits into force. */
export function createLimitedServer(snapshot: () => Snapshot, handle: RequestListener): Server {
  const surplus = new Set<Socket>()
  let admitted = 0
  const options = { keepAliveTimeout: KEEP_ALIVE_MS, connectionsCheckingInterval: 1000 }
  const server = createServer(options, (request, response) => {
    if (surplus.size === 0 || !surplus.has(request.socket)) return handle(request, response)
    response.shouldKeepAlive = false
    sendRefusal(response, TOO_MANY, errorResponse(undefined, TOO_MANY))
  })
  return server.on('clientError', refuseMalformed).on('connection', (socket) => {
    const { max_connections, request_timeout } = snapshot().limits
    server.requestTimeout = request_timeout
    server.headersTimeout = request_timeout
    if (admitted < max_connections) {
      admitted += 1
      socket.once('close', () => admitted--)
    } else if (surplus.size < SURPLUS.count) {
      const closing = setTimeout(() => socket.destroy(), SURPLUS.milliseconds)
      surplus.add(socket)
      socket.once('close', () => {
        surplus.delete(socket)
        clearTimeout(closing)
      })
    } else socket.destroy()
  })
}

const MAX_PIPELINED = 128
const TOO_MANY_PIPELINED = new Refusal(
  'unavailable',
  `More than ${MAX_PIPELINED} requests are pipelined on this connection.`,
  { retryAfterSeconds: 1 },
)

const pipelined = new WeakMap<Socket, number>()

/**
 * Holds a pipelined request back until the replies before it are written. Node would start them all at once, keep each
 * reply in memory, and never tell those behind the first that their connection closed.
 */
export async function waitForPipeline(response: ServerResponse): Promise<void> {
  const { socket } = response.req
  const ahead = pipelined.get(socket) ?? 0
  if (ahead >= MAX_PIPELINED) throw TOO_MANY_PIPELINED
  pipelined.set(socket, ahead + 1)
  await new Promise((resolve) => response.once('socket', resolve))
  pipelined.set(socket, (pipelined.get(socket) as number) - 1)
}
