// The one call path. MCP, the command line, the console and the gateway's own tools all go through it.
import { FerruleError } from '../base/error.ts'
import { waitForSlice } from '../base/pace.ts'
import type { JsonObject } from '../json/value.ts'
import { canAnswerAll, InputRequired } from './input.ts'
import { NO_ROOM_FOR_RESULT } from './memory.ts'
import { Refusal } from './refusal.ts'
import { errorResult, sizeOfResult, type ToolResult } from './result.ts'
import type { CallRecord } from './telemetry.ts'
import type { CallContext, Preview, Tool } from './tool.ts'

/**
 * Finds a tool, runs it and records the call. A failure that an agent can act on is a result with `isError`. It rejects
 * with a `Refusal` if the call is not taken up, and with any other error for a bug of ours.
 */
export async function callTool(name: string, args: JsonObject, call: CallContext): Promise<ToolResult> {
  const { server, caller, cancellation, memory } = call
  const startedAt = performance.now()
  let outcome: CallRecord['outcome'] = 'internal'
  let status: number | undefined
  call.span = call.trace && server.telemetry.startSpan?.(call.trace)
  try {
    if (call.isBulky) await waitForTimeSlice(call)
    const result = await runTool(server.catalog.find(name, caller), args, call)
    const isKept = memory?.reply.take(sizeOfResult(result)) ?? true
    status = result.status
    outcome = result.isError || !isKept ? 'error' : 'ok'
    if (result instanceof InputRequired && canAnswerAll(call.client, result.question)) outcome = 'waiting'
    return isKept ? result : errorResult(NO_ROOM_FOR_RESULT)
  } catch (error) {
    if (error instanceof Refusal) outcome = error.kind
    throw error
  } finally {
    if (cancellation.isCancelled && outcome !== 'internal') outcome = 'cancelled'
    const milliseconds = performance.now() - startedAt
    const record = {
      server: server.name,
      caller: call.caller.label,
      tool: call.tool?.name,
      outcome,
      status,
      milliseconds,
    }
    server.telemetry.record(record)
    call.span?.end(record)
  }
}

/** The steps of a call: authorize, limit, prepare, run. A tool that hands its call on to another comes here again. */
export async function runTool(tool: Tool, args: JsonObject, call: CallContext): Promise<ToolResult> {
  authorize(tool, call)
  // The gateway's own tools reach no backend, so they count against no limit.
  const limiter = tool.api?.calls
  const entry = limiter?.enter(call.caller)
  try {
    // A call that comes back with its answers was charged when it asked.
    const charging = limiter && !call.client?.answers?.isFirst && call.caller.charge(tool)
    if (charging) await charging
    if (charging && call.isBulky) await waitForTimeSlice(call)
    const preparing = tool.prepare(args)
    const prepared = preparing instanceof Promise ? await preparing : preparing
    return await prepared.run(call)
  } catch (error) {
    return failureResult(error)
  } finally {
    limiter?.leave(entry)
  }
}

/** The request that `runTool` would send. Nothing is sent, counted or recorded, and a failure is thrown. */
export async function previewTool(tool: Tool, args: JsonObject, call: CallContext): Promise<Preview | undefined> {
  authorize(tool, call)
  return (await tool.prepare(args)).preview(call)
}

export function authorize(tool: Tool, call: CallContext): void {
  call.tool = tool
  call.caller = call.caller.authorize(tool)
}

/** Await this before a step of a call that may take long. Callers take turns; an anonymous one is its message. */
export function waitForTimeSlice({ caller, memory }: Pick<CallContext, 'caller' | 'memory'>): Promise<void> {
  return waitForSlice(caller.identity.name ?? memory)
}

function failureResult(error: unknown): ToolResult {
  if (!(error instanceof FerruleError)) throw error
  const isInvalid = error.code === 'invalid_arguments'
  return errorResult(isInvalid ? `Invalid arguments, so nothing was sent: ${error.message}` : error.message)
}
