// The one call path. MCP, the command line, the console and the gateway's own tools all go through it.
import { waitForSlice } from '../base/pace.ts'
import type { JsonObject } from '../json/value.ts'
import type { Restrictions } from './caller.ts'
import { answersTo } from './input.ts'
import { NO_ROOM_FOR_RESULT } from './memory.ts'
import { type Ending, endingOfError, endingOfResult, failureResult } from './outcome.ts'
import { Refusal } from './refusal.ts'
import { errorResult, sizeOfResult, type ToolResult } from './result.ts'
import { APPROVAL_ASKER } from './rules.ts'
import { ApiTool } from './source.ts'
import type { CallRecord } from './telemetry.ts'
import type { CallContext, PreparedCall, Preview, Tool } from './tool.ts'

const UNFINISHED: Ending = { outcome: 'internal', reason: 'internal', status: undefined }
const CANCELLED: Ending = { outcome: 'cancelled', reason: 'cancelled', status: undefined }
const RULES_CHANGED = 'The rules changed while this call waited for approval, so nothing was sent.'

/**
 * Finds a tool, runs it and records the call. A failure that an agent can act on is a result with `isError`. It rejects
 * with a `Refusal` if the call is not taken up, and with any other error for a bug of ours.
 */
export async function callTool(name: string, args: JsonObject, call: CallContext): Promise<ToolResult> {
  const { server, caller, memory } = call
  const startedAt = performance.now()
  let ending = UNFINISHED
  call.span = call.trace && server.telemetry.startSpan?.(call.trace)
  try {
    if (call.isBulky) await waitForTimeSlice(call)
    if (server.catalog.forCaller && !server.catalog.tools.has(name)) {
      call.server = { ...server, catalog: await server.catalog.forCaller(call) }
    }
    const { catalog } = call.server
    const tool = catalog.find(name, caller, !call.parent)
    const result = await (catalog.runDirect && call.client && tool instanceof ApiTool
      ? catalog.runDirect(tool, args, call)
      : runTool(tool, args, call))
    const isKept = memory?.reply.take(sizeOfResult(result)) ?? true
    const kept = isKept ? result : { ...errorResult(NO_ROOM_FOR_RESULT, 'limit_exceeded'), status: result.status }
    ending = endingOfResult(kept, call.client)
    return kept
  } catch (error) {
    ending = endingOfError(error)
    throw error
  } finally {
    record(call, ending, performance.now() - startedAt)
  }
}

/**
 * The steps of a call: authorize, limit, prepare, rules, approval, audit, run. A tool that hands its call on to another
 * comes here again.
 */
export async function runTool(tool: Tool, args: JsonObject, call: CallContext): Promise<ToolResult> {
  authorize(tool, call)
  // The gateway's own tools reach no backend, so they count against no limit.
  const limiter = tool.api?.calls
  const entry = limiter?.enter(call.caller)
  try {
    const charging = limiter && !tool.rules?.isChargedLate && charge(tool, call)
    if (charging) await charging
    if (charging && call.isBulky) await waitForTimeSlice(call)
    const preparing = tool.prepare(args)
    const prepared = preparing instanceof Promise ? await preparing : preparing
    call.prepared = prepared
    if (tool.rules && call.isBulky) await waitForTimeSlice(call)
    const verdict = tool.rules?.check(prepared, call)
    if (verdict?.holds.length) {
      const steps = { charge: () => call.caller.charge(verdict.restrictions), send: () => send(tool, prepared, call) }
      return await call.server.approve({ verdict, prepared, call, ...steps })
    }
    // The rule that asked has gone, but the answer may have been no.
    if (limiter && answersTo(APPROVAL_ASKER, call.client)) return errorResult(RULES_CHANGED, 'approval_invalid')
    if (verdict && tool.rules?.isChargedLate) await charge(verdict.restrictions, call)
    return await send(tool, prepared, call)
  } catch (error) {
    return failureResult(error)
  } finally {
    limiter?.leave(entry)
  }
}

/** A call that comes back with its answers was charged when it asked. */
export function charge(tool: Restrictions, { caller, client }: CallContext): Promise<void> | undefined {
  return client?.answers?.isFirst ? undefined : caller.charge(tool)
}

function send(tool: Tool, prepared: PreparedCall, call: CallContext): Promise<ToolResult> {
  const { audit } = call.server
  return audit && tool.api && !tool.isReadOnly ? audit.begin(call).then(() => prepared.run(call)) : prepared.run(call)
}

export function record(call: CallContext, ending: Ending, milliseconds: number): void {
  const { server, caller, tool, cancellation } = call
  const { outcome, reason } = cancellation.isCancelled && ending.outcome !== 'internal' ? CANCELLED : ending
  const record: CallRecord = {
    server: server.name,
    caller: caller.label,
    tool: tool?.name,
    api: tool?.api?.name,
    outcome,
    reason,
    status: ending.status,
    milliseconds,
  }
  server.telemetry.record(record)
  server.audit?.end(record, call)
  call.span?.end(record)
}

/** The request that `runTool` would send, before any rule. Nothing is sent, counted or recorded, and a failure is thrown. */
export async function previewTool(tool: Tool, args: JsonObject, call: CallContext): Promise<Preview | undefined> {
  authorize(tool, call)
  call.prepared = await tool.prepare(args)
  return call.prepared.preview(call)
}

export function authorize(tool: Tool, call: CallContext): void {
  call.tool = tool
  call.prepared = undefined
  call.caller = call.caller.authorize(tool)
  if (call.parent?.tool?.isReadOnly && !tool.isReadOnly) {
    throw new Refusal(
      'insufficient_scope',
      'Scripts on this server may only read (code: read), and this tool may change data.',
    )
  }
}

/** Await this before a step of a call that may take long. Callers take turns; an anonymous one is its message. */
export function waitForTimeSlice({ caller, memory }: Pick<CallContext, 'caller' | 'memory'>): Promise<void> {
  return waitForSlice(caller.identity.name ?? memory)
}
