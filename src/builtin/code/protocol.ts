// The messages between the main thread and the thread that runs a script.
import { formatSize, plural } from '../../base/text.ts'
import type { ScriptLimits } from '../../config/scripts.ts'
import type { EnvelopeFacts } from '../../core/result.ts'
import type { Wire } from '../../json/wire.ts'

export interface Script {
  code: string
  limits: ScriptLimits
}

/** A call that a script makes. */
export interface InnerCall {
  name: string
  /** As JSON. */
  args: string
}

/** What a call comes to: a tool's result, or the reason why it was not made. */
export type InnerReply =
  | { content: Wire; structured?: Wire; status?: number; isError: boolean; envelope?: EnvelopeFacts }
  | { refusal: string; retryAfterSeconds?: number }

export interface Failure {
  error: string
  line?: number
  /** Those of a failed call that the script did not catch, the data as JSON. */
  status?: number
  data?: string
}

/** `json` is absent if the script returned nothing. */
export type Outcome = { json?: string } | Failure

export type ToThread = ({ kind: 'run' } & Script) | { kind: 'reply'; id: number; reply: InnerReply }

export type FromThread =
  | { kind: 'started' }
  | { kind: 'call'; id: number; call: InnerCall }
  | { kind: 'log'; text: string }
  | { kind: 'end'; outcome: Outcome }

const LIMIT_MESSAGES: Record<Exclude<keyof ScriptLimits, 'max_running'>, (limit: number) => string> = {
  timeout: (limit) => `The script ran for more than ${limit / 1000} s`,
  max_cpu_time: (limit) => `The script computed for more than ${limit / 1000} s`,
  max_memory: (limit) => `The script needed more than ${formatSize(limit)} of memory`,
  max_calls: (limit) => `The script asked for more than ${plural(limit, 'call')}`,
  max_output_size: (limit) => `The script's result, or a call's arguments, came to more than ${formatSize(limit)}`,
}

export function overLimit(name: keyof typeof LIMIT_MESSAGES, limits: ScriptLimits): Failure {
  return { error: `${LIMIT_MESSAGES[name](limits[name])} (limits.scripts.${name}).` }
}
