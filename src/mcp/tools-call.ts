import { Cancellation } from '../base/cancellation.ts'
import { headerOf, type ReceivedHeaders } from '../base/http.ts'
import { callTool } from '../core/call.ts'
import type { Client } from '../core/input.ts'
import { Refusal } from '../core/refusal.ts'
import { errorResult, resultMembers, type ToolResult } from '../core/result.ts'
import type { SpanStart } from '../core/telemetry.ts'
import type { CallContext } from '../core/tool.ts'
import { joined, splicedToBytes } from '../json/splice.ts'
import { isObject, type JsonObject, objectOf, stringOf } from '../json/value.ts'
import { toWire, wire } from '../json/wire.ts'
import type { RequestContext } from './context.ts'
import { runWithInput } from './input.ts'
import { type CheckedRequest, readId } from './message.ts'
import type { Answer } from './methods.ts'
import { hasAudio, isLegacy, MODERN } from './revisions.ts'

const NO_HEADERS: ReceivedHeaders = {}

/** The message's own trace context comes before that of the HTTP request around it. */
function spanStartOf({ id, params }: CheckedRequest, { headers }: RequestContext): SpanStart {
  const meta = objectOf(params._meta)
  const read = (name: string): string | undefined =>
    typeof meta.traceparent === 'string' ? stringOf(meta[name]) : headerOf(headers ?? NO_HEADERS, name)
  return { parent: { traceparent: read('traceparent'), tracestate: read('tracestate') }, id, isStdio: !headers }
}

function progressOf({ params }: CheckedRequest, context: RequestContext): CallContext['progress'] {
  const { progressToken } = objectOf(params._meta)
  if (readId(progressToken) === undefined) return undefined
  return (update) => {
    const params = toWire({ ...update, progressToken })
    context.notify(wire`{"jsonrpc":"2.0","method":"notifications/progress","params":${params}}`)
  }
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

/**
 * The result that stands in for a refused call, if one should. An HTTP error ends the whole session of some clients
 * with a handshake, so they get one only where it leads somewhere: to a sign-in that could give the scopes.
 */
export function resultFor(
  { kind, message, details }: Refusal,
  { revision, caller }: Pick<RequestContext, 'revision' | 'caller'>,
): Answer | undefined {
  const isFinal = kind === 'insufficient_scope' && !caller.mayObtain(details.scopes ?? [])
  if (!isLegacy(revision) || !(isFinal || kind === 'rate_limited' || kind === 'unavailable')) return undefined
  return { members: resultMembers(errorResult(`${message} The call was not carried out.`)) }
}

function callOf(
  request: CheckedRequest,
  context: RequestContext,
  client: Client,
  cancellation: Cancellation,
): CallContext {
  const { server, caller, headers = NO_HEADERS, memory, observer } = context
  return {
    server,
    caller,
    client,
    message: context.message,
    cancellation,
    headers,
    memory,
    isBulky: request.isBatched || Boolean(memory?.request.held),
    observer,
    trace: server.telemetry.startSpan && spanStartOf(request, context),
    progress: progressOf(request, context),
    tool: undefined,
    prepared: undefined,
    shaping: undefined,
    span: undefined,
  }
}

/** Only the name and the arguments go further, so no other part of the message can reach a backend. */
export async function toolsCall(request: CheckedRequest, context: RequestContext): Promise<Answer> {
  const { id, params, revision } = request
  const { name } = params
  const args = params.arguments ?? {}
  if (typeof name !== 'string') throw new Refusal('invalid_params', '"name" must be the name of a tool.')
  if (!isObject(args)) throw new Refusal('invalid_params', '"arguments" must be an object.')

  const { inFlight } = context
  const cancellation = new Cancellation()
  // Before the stateless revision, a lost connection does not mean that the call is unwanted.
  if (revision === MODERN) context.cancelOnHangUp?.(cancellation)
  const pending = { id, context, cancellation }
  inFlight.add(pending)
  try {
    return await runWithInput(request, context, {
      run: (client, current) => callTool(name, args, callOf(request, current, client, cancellation)),
      finish: (result) => ({ members: resultMembers(hasAudio(revision) ? result : withoutAudio(result)) }),
      cancellation,
    })
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    const answer: Answer | undefined = cancellation.isCancelled ? { kind: 'cancelled' } : resultFor(error, context)
    if (answer) return answer
    throw error
  } finally {
    inFlight.delete(pending)
  }
}
