// Turns a request that may reach a backend into a call, which its client can follow, answer and cancel.
import { Cancellation } from '../base/cancellation.ts'
import { headerOf } from '../base/http.ts'
import type { Client, InputRequired } from '../core/input.ts'
import { Refusal } from '../core/refusal.ts'
import type { SpanStart } from '../core/telemetry.ts'
import type { CallContext } from '../core/tool.ts'
import { objectOf, stringOf } from '../json/value.ts'
import { toWire, wire } from '../json/wire.ts'
import { NO_HEADERS, type RequestContext } from './context.ts'
import { runWithInput } from './input.ts'
import { type CheckedRequest, readId } from './message.ts'
import type { Answer } from './methods.ts'
import { MODERN } from './revisions.ts'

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
    request: context,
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

/** `run` is called again for each round of questions. `refuse` may give an answer in the place of a refusal. */
export async function runCall<Result>(
  request: CheckedRequest,
  context: RequestContext,
  run: (call: CallContext) => Promise<Result | InputRequired>,
  finish: (result: Result | InputRequired) => Answer,
  refuse?: (refusal: Refusal, context: RequestContext) => Answer | undefined,
): Promise<Answer> {
  const { inFlight } = context
  const cancellation = new Cancellation()
  // Before the stateless revision, a lost connection does not mean that the call is unwanted.
  if (request.revision === MODERN) context.cancelOnHangUp?.(cancellation)
  const pending = { id: request.id, context, cancellation }
  inFlight.add(pending)
  try {
    return await runWithInput(request, context, {
      run: (client, current) => run(callOf(request, current, client, cancellation)),
      finish,
      cancellation,
    })
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    const answer: Answer | undefined = cancellation.isCancelled ? { kind: 'cancelled' } : refuse?.(error, context)
    if (answer) return answer
    throw error
  } finally {
    inFlight.delete(pending)
  }
}
