// The one call path. MCP, the command line, the console and the gateway's own tools all go through it:
// find ▶ authorize ▶ rate limit ▶ prepare ▶ rules ▶ approval ▶ audit ▶ run ▶ record
// A step with nothing to wait for returns no promise, since each `await` adds to the cost of every call.
import { FerruleError } from '../base/error.ts'
import type { JsonObject } from '../json/value.ts'
import { type Restrictions, waitForTimeSlice } from './caller.ts'
import { answersTo } from './input.ts'
import { type Ending, endingOfError, endingOfResult, failureResult, record } from './outcome.ts'
import { Refusal } from './refusal.ts'
import type { ToolResult } from './result.ts'
import { APPROVAL_ASKER, type Verdict } from './rules.ts'
import { ApiTool } from './source.ts'
import type { CallContext, PreparedCall, Preview, Tool } from './tool.ts'

const UNFINISHED: Ending = { outcome: 'internal', reason: 'internal', status: undefined }

/**
 * Finds a tool, runs it and records the call. A failure that an agent can act on is a result with `isError`. It rejects
 * with a `Refusal` if the call is not taken up, and with any other error for a bug of ours.
 */
export async function callTool(name: string, args: JsonObject, call: CallContext): Promise<ToolResult> {
  const startedAt = performance.now()
  let ending = UNFINISHED
  call.span = call.trace && call.server.telemetry.startSpan?.(call.trace)
  try {
    if (call.isBulky) await waitForTimeSlice(call)
    const finding = find(name, call)
    const tool = finding instanceof Promise ? await finding : finding
    const whole = await runWithinSize(tool, args, call)
    const result = call.memory?.takeResult(whole) ?? whole
    ending = endingOfResult(result, call.client)
    return result
  } catch (error) {
    ending = endingOfError(error)
    throw error
  } finally {
    record(call, ending, performance.now() - startedAt)
  }
}

/** The steps between finding and recording. A tool that hands its call on, such as `call_write_tool`, comes here again. */
export async function runTool(tool: Tool, args: JsonObject, call: CallContext): Promise<ToolResult> {
  authorize(tool, call)
  const entry = tool.api?.calls.enter(call.caller)
  try {
    const limiting = rateLimit(tool, call)
    if (limiting) await limiting

    const preparing = tool.prepare(args)
    const prepared = preparing instanceof Promise ? await preparing : preparing
    call.prepared = prepared

    if (tool.rules && call.isBulky) await waitForTimeSlice(call)
    const verdict = tool.rules?.check(prepared, call)
    if (verdict?.holds.length) return await runOnceApproved(verdict, prepared, call)
    assertNoApprovalWasAsked(tool, call)
    if (verdict && tool.rules?.isChargedLate) await charge(verdict.restrictions, call)

    return await auditAndRun(tool, prepared, call)
  } catch (error) {
    return failureResult(error)
  } finally {
    tool.api?.calls.leave(entry)
  }
}

/** The request that `runTool` would send, before any rule. Nothing is sent, counted or recorded, and a failure is thrown. */
export async function previewTool(tool: Tool, args: JsonObject, call: CallContext): Promise<Preview | undefined> {
  authorize(tool, call)
  call.prepared = await tool.prepare(args)
  return call.prepared.preview(call)
}

/** Where a source is listed for each caller, a name that the server lacks is looked for in the caller's own catalog. */
function find(name: string, call: CallContext): Tool | Promise<Tool> {
  const { server, caller } = call
  // A script can call only the tools of APIs.
  const hasBuiltins = !call.parent
  if (!server.catalog.forCaller || server.catalog.tools.has(name)) return server.catalog.find(name, caller, hasBuiltins)
  return server.catalog.forCaller(call).then((catalog) => {
    call.server = { ...server, catalog }
    return catalog.find(name, caller, hasBuiltins)
  })
}

/** `runTool`, with the result held to `max_result_size` where that applies: to an agent's call of an API's tool. */
function runWithinSize(tool: Tool, args: JsonObject, call: CallContext): Promise<ToolResult> {
  const { runShortened } = call.server.catalog
  return runShortened && call.client && tool instanceof ApiTool
    ? runShortened(tool, args, call)
    : runTool(tool, args, call)
}

/** Makes it the call's tool. Throws a refusal if the caller, or the script that calls, may not use it. */
export function authorize(tool: Tool, call: CallContext): void {
  call.tool = tool
  call.prepared = undefined
  call.caller = call.caller.authorize(tool)
  if (call.parent?.tool?.isReadOnly && !tool.isReadOnly) {
    throw new Refusal('forbidden', 'Scripts on this server may only read (code: read), and this tool may change data.')
  }
}

/** The gateway's own tools reach no backend, and are not counted. A call that rules may hold is counted after them. */
function rateLimit(tool: Tool, call: CallContext): Promise<void> | undefined {
  if (!tool.api || tool.rules?.isChargedLate) return undefined
  const charging = charge(tool, call)
  return call.isBulky ? charging?.then(() => waitForTimeSlice(call)) : charging
}

/** Counts a call against its rate limits, unless it comes back with answers and so was counted when it asked. */
export function charge(tool: Restrictions, { caller, client }: CallContext): Promise<void> | undefined {
  return client?.answers?.isFirst ? undefined : caller.charge(tool)
}

/** Goes on to `auditAndRun` if the call has been approved, and otherwise gives the result that asks for approval. */
function runOnceApproved(verdict: Verdict, prepared: PreparedCall, call: CallContext): Promise<ToolResult> {
  return call.server.approve({
    verdict,
    prepared,
    call,
    charge: () => call.caller.charge(verdict.restrictions),
    send: () => auditAndRun(verdict.tool, prepared, call),
  })
}

/** A reload may have removed the rule that asked for approval, but the answer that the call brings may be no. */
function assertNoApprovalWasAsked(tool: Tool, { client }: CallContext): void {
  if (!tool.api || !answersTo(APPROVAL_ASKER, client)) return
  const message = 'The rules changed while this call waited for approval, so nothing was sent.'
  throw new FerruleError('invalid_usage', message, { reason: 'approval_invalid' })
}

/** A write is sent only once its line in the audit is on disk. */
function auditAndRun(tool: Tool, prepared: PreparedCall, call: CallContext): Promise<ToolResult> {
  const { audit } = call.server
  return audit && tool.api && !tool.isReadOnly ? audit.begin(call).then(() => prepared.run(call)) : prepared.run(call)
}
