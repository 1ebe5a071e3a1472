import type { HttpRequest } from '../base/http.ts'
import type { Wire } from '../json/wire.ts'
import type { Caller } from './caller.ts'
import type { Reason } from './reason.ts'
import { Refusal, type RefusalKind } from './refusal.ts'

/** What is kept of a call: never its arguments, its result or a secret. */
export interface CallRecord {
  server: string
  /** Absent when the caller was not admitted. */
  caller: Caller['label'] | undefined
  /** Absent unless it is one of the server's, so that a caller cannot make up labels. */
  tool: string | undefined
  api: string | undefined
  /** A call that is `waiting` needs an approval or an answer. One that is `denied` was stopped by a rule. */
  outcome: 'ok' | 'error' | 'waiting' | 'denied' | 'cancelled' | RefusalKind
  /** Present unless it is `ok`. */
  reason: Reason | undefined
  /** The backend's, where it answered. */
  status: number | undefined
  milliseconds: number
}

/** W3C Trace Context, as a caller gave it. */
export type TraceParent = Record<'traceparent' | 'tracestate', string | undefined>

export interface SpanStart {
  parent: TraceParent
  id: Wire
  isStdio: boolean
}

/** Ends a request's span, given the reply's status or the kind of failure. */
export type EndRequest = (outcome: number | string) => void

export interface Span {
  /** Starts a child span for a request that is about to go out, and adds the trace's headers to it. */
  traceRequest(request: HttpRequest & { origin: string }): EndRequest
  end(call: CallRecord): void
}

export interface Telemetry {
  record(call: CallRecord): void
  /** Present while tracing is on. */
  startSpan?: (start: SpanStart) => Span
  /** Present while the console counts the requests that never become calls. They stay out of the log and the audit. */
  onMalformed?: (request: CallRecord) => void
  reportBug(error: unknown): void
}

const MALFORMED: Partial<Record<RefusalKind, Reason>> = {
  parse_error: 'invalid_json',
  invalid_request: 'invalid_request',
  invalid_params: 'invalid_request',
  missing_meta: 'invalid_request',
  header_mismatch: 'invalid_request',
  unsupported_media_type: 'invalid_request',
  unsupported_version: 'unsupported_version',
  too_large: 'request_too_large',
  not_found: 'wrong_path',
}

/** Counts a refusal if it is of a request that could not be read, or went to a wrong path, and so has no server. */
export function countIfMalformed({ kind }: Refusal, telemetry: Telemetry, server = '', caller?: Caller): void {
  const reason = MALFORMED[kind]
  const uncalled = { tool: undefined, api: undefined, status: undefined, milliseconds: 0 }
  if (reason) telemetry.onMalformed?.({ server, caller: caller?.label, outcome: kind, reason, ...uncalled })
}

/** Anything but a refusal is a bug of ours, which is logged and masked. */
export function asRefusal(error: unknown, telemetry: Telemetry): Refusal {
  if (error instanceof Refusal) return error
  telemetry.reportBug(error)
  return new Refusal('internal', 'The gateway failed; its log has the cause. The request may have been carried out.')
}
