// How a call's end is recorded: its outcome and, unless it succeeded, the reason.
import { FerruleError } from '../base/error.ts'
import { type Client, canAnswerAll, InputRequired } from './input.ts'
import { isReason, type Reason } from './reason.ts'
import { Refusal } from './refusal.ts'
import { errorResult, type ToolResult } from './result.ts'
import type { CallRecord } from './telemetry.ts'
import type { CallContext } from './tool.ts'

export type Ending = Pick<CallRecord, 'outcome' | 'reason' | 'status'>

const CANCELLED: Ending = { outcome: 'cancelled', reason: 'cancelled', status: undefined }

const DENIALS: readonly Reason[] = [
  'rule_denied',
  'rule_failed',
  'approval_declined',
  'approval_invalid',
  'approval_impossible',
]

/** The first that is named along the chain of causes. */
function reasonIn(error: unknown): Reason | undefined {
  return error instanceof Error ? ((error as { reason?: Reason }).reason ?? reasonIn(error.cause)) : undefined
}

/** The result for a failure that an agent can act on. Any other is thrown on. */
export function failureResult(error: unknown): ToolResult {
  if (error instanceof InputRequired) return error
  if (!(error instanceof FerruleError)) throw error
  const { code, message } = error
  const text = code === 'invalid_arguments' ? `Invalid arguments, so nothing was sent: ${message}` : message
  return errorResult(text, reasonIn(error) ?? (isReason(code) ? code : 'invalid_usage'))
}

function reasonOfStatus(status: number | undefined): Reason {
  if (status === undefined) return 'tool_error'
  return status < 300 ? 'answer_unexpected' : 'backend_status'
}

export function endingOfResult(result: ToolResult, client: Client | undefined): Ending {
  const { isError, status } = result
  if (!isError) return { outcome: 'ok', reason: undefined, status }
  const reason = result.reason ?? reasonOfStatus(status)
  const isAsking = result instanceof InputRequired && canAnswerAll(client, result.question)
  if (isAsking || reason === 'approval_waiting') return { outcome: 'waiting', reason, status }
  return { outcome: DENIALS.includes(reason) ? 'denied' : 'error', reason, status }
}

export function endingOfError(error: unknown): Ending {
  if (error instanceof Refusal && error.kind === 'upstream_error') {
    return { outcome: 'error', reason: 'tool_error', status: undefined }
  }
  const outcome = error instanceof Refusal ? error.kind : 'internal'
  const named = error instanceof Refusal ? error.details.reason : undefined
  return { outcome, reason: named ?? (isReason(outcome) ? outcome : 'invalid_request'), status: undefined }
}

/** Tells the log, the metrics, the audit and the trace of a call's end. */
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

/** Records a request that is turned away before it reaches the call path, and throws its error on. */
export function recordRefusal(error: unknown, server: CallContext['server'], caller: CallRecord['caller']): never {
  const uncalled = { tool: undefined, api: undefined, milliseconds: 0 }
  const record = { server: server.name, caller, ...endingOfError(error), ...uncalled }
  server.telemetry.record(record)
  server.audit?.end(record)
  throw error
}
