import { Cancellation } from '../base/cancellation.ts'
import { headerOf, type ReceivedHeaders } from '../base/http.ts'
import type { ToolResult } from '../core/catalog.ts'
import { Refusal } from '../core/refusal.ts'
import { joined, type Spliced, splice, splicedToBytes } from '../json/splice.ts'
import { isObject, type JsonObject, objectOf, stringOf } from '../json/value.ts'
import { toWire } from '../json/wire.ts'
import type { CallContext } from '../sources/openapi/tool.ts'
import type { Pending } from './in-flight.ts'
import type { Line } from './line.ts'
import type { Request } from './message.ts'
import { hasAudio, MODERN } from './revisions.ts'
import type { CallRecord, TraceParent } from './telemetry.ts'

const NO_HEADERS: ReceivedHeaders = {}

/** The message's own trace context comes before that of the HTTP request around it. */
function traceParentOf(params: JsonObject, headers: ReceivedHeaders): TraceParent {
  const { traceparent, tracestate } = objectOf(params._meta)
  if (typeof traceparent === 'string') return { traceparent, tracestate: stringOf(tracestate) }
  return { traceparent: headerOf(headers, 'traceparent'), tracestate: headerOf(headers, 'tracestate') }
}

/** A client from before audio blocks would refuse the whole result. It gets the same bytes as a resource. */
function withoutAudio(result: ToolResult): ToolResult {
  if (!joined(result.content).includes('{"type":"audio"')) return result
  const blocks = JSON.parse(splicedToBytes(result.content).toString()).map((block: JsonObject) => {
    const resource = { uri: 'ferrule:response-body', mimeType: block.mimeType, blob: block.data }
    return block.type === 'audio' ? { type: 'resource', resource } : block
  })
  return { ...result, content: toWire(blocks) }
}

export function resultMembers({ content, structured, isError }: ToolResult): Spliced {
  if (structured) return splice`"content":${content},"structuredContent":${structured}`
  return isError ? splice`"content":${content},"isError":true` : splice`"content":${content}`
}

/** The members of the call's result, or nothing if it was cancelled. Only the name and the arguments go further. */
export async function callTool({ id, params }: Request, line: Line, revision: string): Promise<Spliced | undefined> {
  const { name } = params
  const args = params.arguments ?? {}
  if (typeof name !== 'string') throw new Refusal('invalid_params', '"name" must be the name of a tool.')
  if (!isObject(args)) throw new Refusal('invalid_params', '"arguments" must be an object.')

  const { server, caller, inFlight, headers = NO_HEADERS, holding, observer } = line
  const startedAt = performance.now()
  const span = server.telemetry.startSpan?.({ parent: traceParentOf(params, headers), id, isStdio: !line.headers })
  const cancellation = new Cancellation()
  const call: CallContext & Pending = {
    id,
    line,
    cancellation,
    headers,
    holding,
    observer,
    permit: caller,
    callerToken: caller.identity.token,
    traceRequest: span?.traceRequest,
    toolName: undefined,
  }
  // Before the stateless revision, a lost connection does not mean that the call is unwanted.
  if (revision === MODERN) line.cancelOnHangUp?.(cancellation)
  inFlight.add(call)
  let outcome: CallRecord['outcome'] = 'cancelled'
  let status: number | undefined
  try {
    const result = await server.catalog.call(name, args, call)
    status = result.status
    if (cancellation.isCancelled) return undefined
    outcome = result.isError ? 'error' : 'ok'
    return resultMembers(hasAudio(revision) ? result : withoutAudio(result))
  } catch (error) {
    if (cancellation.isCancelled && error instanceof Refusal) return undefined
    outcome = error instanceof Refusal ? error.kind : 'internal'
    throw error
  } finally {
    inFlight.delete(call)
    const milliseconds = performance.now() - startedAt
    const record = { server: server.name, caller: caller.label, tool: call.toolName, outcome, status, milliseconds }
    server.telemetry.record(record)
    span?.end(record)
  }
}
