import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http'
import { Readable } from 'node:stream'
import { JSON_TYPE } from '../base/media-type.ts'
import { endOfTurn } from '../base/pace.ts'
import type { MemoryReservation } from '../core/memory.ts'
import type { Refusal, RefusalKind } from '../core/refusal.ts'
import { asRefusal, type Telemetry } from '../core/telemetry.ts'
import { type Spliced, sizeOf, splice } from '../json/splice.ts'
import { type Wire, wireToBytes } from '../json/wire.ts'
import { MAX_NOTIFICATION_BACKLOG } from '../mcp/context.ts'
import type { Stream } from '../mcp/listeners.ts'
import type { Reply } from '../mcp/respond.ts'

/** Clients show a JSON-RPC error to the model only if it comes with 200, so that is used wherever the protocol lets it. */
const STATUSES: Record<RefusalKind, number> = {
  invalid_params: 200,
  unknown_legacy_method: 200,
  upstream_error: 200,
  missing_capability: 400,
  parse_error: 400,
  invalid_request: 400,
  missing_meta: 400,
  header_mismatch: 400,
  unsupported_version: 400,
  bad_target: 400,
  unauthenticated: 401,
  invalid_token: 401,
  forbidden: 403,
  insufficient_scope: 403,
  unknown_method: 404,
  not_found: 404,
  method_not_allowed: 405,
  too_large: 413,
  unsupported_media_type: 415,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
}

const KEEP_ALIVE_MS = 25_000

/** A body of more pieces is written as the client reads it, since Node copies all that it is given at once. */
const MOST_PIECES_AT_ONCE = 16

function endWith(response: ServerResponse, body: Spliced): void {
  if (typeof body === 'string') response.end(body, 'latin1')
  else if (body.length > MOST_PIECES_AT_ONCE) Readable.from(bytesOf(body), { objectMode: false }).pipe(response)
  else {
    for (const piece of body) response.write(piece, 'latin1')
    response.end()
  }
}

async function* bytesOf(pieces: readonly Wire[]): AsyncGenerator<Buffer> {
  for (const piece of pieces) {
    yield wireToBytes(piece)
    // A client that reads as fast as we write would otherwise never let the event loop turn.
    await endOfTurn()
  }
}

export function sendJson(response: ServerResponse, status: number, json: Spliced): void {
  response.writeHead(status, ['content-type', JSON_TYPE, 'content-length', `${sizeOf(json)}`])
  endWith(response, json)
}

export function sendRefusal(response: ServerResponse, { kind, details }: Refusal, json: Spliced): void {
  if (details.retryAfterSeconds) response.setHeader('retry-after', details.retryAfterSeconds)
  if (kind === 'method_not_allowed') response.setHeader('allow', 'POST')
  sendJson(response, STATUSES[kind], json)
}

/** The error boundary of both listeners: whatever a handler throws ends its request, and nothing else. */
export function sendFailure(
  response: ServerResponse,
  error: unknown,
  telemetry: Telemetry,
  toJson: (refusal: Refusal) => Spliced,
): void {
  const refusal = asRefusal(error, telemetry)
  if (response.headersSent) response.destroy()
  else sendRefusal(response, refusal, toJson(refusal))
}

/** A client that reads nothing for `timeout` milliseconds is cut off. Node checks once per period, so it may be two. */
export function releaseOnceRead(response: ServerResponse, memory: MemoryReservation, timeout: number): void {
  const { socket } = response.req
  if (socket.destroyed) memory.release()
  else {
    response.setTimeout(timeout, () => socket.destroy()).once('close', () => memory.release())
    response.prependOnceListener('finish', () => socket.setTimeout(0))
  }
}

const STREAM_HEADERS: OutgoingHttpHeaders = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache',
  'x-accel-buffering': 'no',
}

export function acceptsEvents({ headers }: IncomingMessage): boolean {
  return headers.accept?.includes('text/event-stream') ?? false
}

/** The responses that are event streams, and may still take an event. */
const openStreams = new WeakSet<ServerResponse>()

/** Begins a stream of server-sent events. */
export function openEvents(response: ServerResponse): Pick<Stream, 'send' | 'end'> {
  response.writeHead(200, STREAM_HEADERS).flushHeaders()
  openStreams.add(response)
  const keepAlive = setInterval(() => openStreams.has(response) && response.write(':\n\n'), KEEP_ALIVE_MS).unref()
  response.on('close', () => clearInterval(keepAlive))
  return { send: (message) => sendEvent(response, message), end: () => endEvents(response) }
}

function endEvents(response: ServerResponse, last?: Spliced): void {
  openStreams.delete(response)
  endWith(response, last ? splice`data: ${last}\n\n` : splice``)
}

function sendEvent(response: ServerResponse, message: Wire): void {
  response.write(`data: ${message}\n\n`, 'latin1')
}

/** Sends a message ahead of the reply, which thereby turns into an event stream. Returns whether it could. */
export function sendAhead(response: ServerResponse, message: Wire): boolean {
  if (!response.headersSent && !response.destroyed && acceptsEvents(response.req)) openEvents(response)
  if (!openStreams.has(response) || response.destroyed || response.writableLength > MAX_NOTIFICATION_BACKLOG)
    return false
  sendEvent(response, message)
  return true
}

export function sendReply(response: ServerResponse, reply: Reply): void {
  if (reply.kind === 'listening') return
  if (response.headersSent) endEvents(response, reply.kind === 'response' ? reply.json : undefined)
  else if (reply.kind === 'response') {
    if (reply.refusal) sendRefusal(response, reply.refusal, reply.json)
    else sendJson(response, 200, reply.json)
  } else if (reply.kind === 'accepted') response.writeHead(202, { 'content-length': 0 }).end()
  // A cancelled request gets no response, but its POST must end: a stream with no event does both.
  else response.writeHead(200, STREAM_HEADERS).end()
}
