import type { OutgoingHttpHeaders, ServerResponse } from 'node:http'
import { JSON_TYPE } from '../base/media-type.ts'
import type { Holding } from '../core/memory.ts'
import type { Refusal, RefusalKind } from '../core/refusal.ts'
import { type Spliced, sizeOf } from '../json/splice.ts'
import type { Stream } from '../mcp/listeners.ts'
import type { Reply } from '../mcp/respond.ts'

/** Clients show a JSON-RPC error to the model only if it comes with 200, so that is used wherever the protocol lets it. */
const STATUSES: Record<RefusalKind, number> = {
  invalid_params: 200,
  unknown_legacy_method: 200,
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

export function sendJson(response: ServerResponse, status: number, json: Spliced): void {
  response.writeHead(status, ['content-type', JSON_TYPE, 'content-length', `${sizeOf(json)}`])
  if (typeof json === 'string') response.end(json, 'latin1')
  else {
    for (const piece of json) response.write(piece, 'latin1')
    response.end()
  }
}

export function sendRefusal(response: ServerResponse, { kind, details }: Refusal, json: Spliced): void {
  if (details.retryAfterSeconds) response.setHeader('retry-after', details.retryAfterSeconds)
  if (kind === 'method_not_allowed') response.setHeader('allow', 'POST')
  sendJson(response, STATUSES[kind], json)
}

/** A client that reads nothing for `patience` milliseconds is cut off. Node checks once per period, so it may be two. */
export function releaseOnceRead(response: ServerResponse, holding: Holding, patience: number): void {
  const { socket } = response.req
  if (socket.destroyed) holding.release()
  else {
    response.setTimeout(patience, () => socket.destroy()).once('close', () => holding.release())
    response.prependOnceListener('finish', () => socket.setTimeout(0))
  }
}

const STREAM_HEADERS: OutgoingHttpHeaders = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache',
  'x-accel-buffering': 'no',
}

/** Begins a stream of server-sent events. */
export function openEvents(response: ServerResponse): Pick<Stream, 'send' | 'end'> {
  response.writeHead(200, STREAM_HEADERS).flushHeaders()
  const keepAlive = setInterval(() => response.write(':\n\n'), KEEP_ALIVE_MS).unref()
  response.on('close', () => clearInterval(keepAlive))
  return {
    send: (message) => response.write(`data: ${message}\n\n`, 'latin1'),
    end: () => {
      clearInterval(keepAlive)
      response.end()
    },
  }
}

export function sendReply(response: ServerResponse, reply: Reply): void {
  if (reply.kind === 'response') {
    if (reply.refusal) sendRefusal(response, reply.refusal, reply.json)
    else sendJson(response, 200, reply.json)
  }
  if (reply.kind === 'accepted') response.writeHead(202, { 'content-length': 0 }).end()
  // A cancelled request gets no response, but its POST must end: a stream with no event does both.
  if (reply.kind === 'cancelled') response.writeHead(200, STREAM_HEADERS).end()
}
