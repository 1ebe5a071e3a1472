import { FerruleError } from '../../base/error.ts'
import { plural } from '../../base/text.ts'
import type { ScriptLimits } from '../../config/scripts.ts'
import { waitForTimeSlice } from '../../core/caller.ts'
import type { ToolResult } from '../../core/result.ts'
import { asRefusal } from '../../core/telemetry.ts'
import type { CallContext } from '../../core/tool.ts'
import type { BuiltinOptions } from '../tool.ts'
import { InnerCalls } from './inner-calls.ts'
import { overLimit } from './protocol.ts'
import { scriptResult } from './result.ts'
import { Sandbox } from './sandbox.ts'

/** The part of `max_running` that one caller may take where there can be others. */
const CALLER_SHARE = 3 / 4

/** The calls whose scripts are running. Threads belong to the process, and so does this. */
const running = new Set<CallContext>()

function assertHasRoom({ caller }: CallContext, { max_running }: ScriptLimits, isAlone: boolean): void {
  const own = [...running].filter((other) => other.caller.owner === caller.owner).length
  const isFull = running.size >= max_running
  if (!isFull && (isAlone || own < Math.ceil(max_running * CALLER_SHARE))) return
  const reason = isFull
    ? `The gateway runs at most ${plural(max_running, 'script')} at once`
    : 'You have your share of the scripts that may run at once'
  const message = `${reason} (limits.scripts.max_running). This one was not started; try again when one has ended.`
  throw new FerruleError('limit_exceeded', message)
}

/** Runs a script to its end, or until a limit or its caller stops it. */
export async function runScript(code: string, call: CallContext, options: BuiltinOptions): Promise<ToolResult> {
  const { scripts: limits, max_json_depth } = options.limits
  const { kind } = call.caller.identity
  if (call.cancellation.isCancelled) throw new FerruleError('invalid_usage', 'The call was cancelled.')
  assertHasRoom(call, limits, kind === 'operator' || (kind === 'anonymous' && !options.isPublic))

  const calls = new InnerCalls(call, max_json_depth, (error) => sandbox.stop({ error }))
  const sandbox: Sandbox = new Sandbox({ code, limits }, (inner) => calls.make(inner))
  running.add(call)
  let abort = (): void => {}
  const aborted = new Promise<void>((resolve) => {
    abort = (): void => {
      sandbox.stop(call.cancellation.isCancelled ? { error: 'The call was cancelled.' } : overLimit('timeout', limits))
      calls.cancel()
      resolve()
    }
  })
  const timer = setTimeout(abort, limits.timeout)
  const unsubscribe = call.cancellation.subscribe(abort)
  try {
    const outcome = await sandbox.outcome.catch((bug) => ({ error: asRefusal(bug, call.server.telemetry).message }))
    await Promise.race([calls.close(), aborted])
    await waitForTimeSlice(call)
    return await scriptResult(outcome, sandbox.logs, calls, call, options)
  } finally {
    clearTimeout(timer)
    unsubscribe()
    running.delete(call)
  }
}
