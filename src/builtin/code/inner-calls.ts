import { Cancellation } from '../../base/cancellation.ts'
import { FerruleError } from '../../base/error.ts'
import { clip } from '../../base/text.ts'
import { callTool } from '../../core/call.ts'
import { waitForTimeSlice } from '../../core/caller.ts'
import { InputRequired } from '../../core/input.ts'
import { Refusal } from '../../core/refusal.ts'
import type { ToolResult } from '../../core/result.ts'
import type { ApiTool } from '../../core/source.ts'
import { asRefusal } from '../../core/telemetry.ts'
import type { Admission, CallContext } from '../../core/tool.ts'
import { MASK } from '../../credentials/mask.ts'
import { joined, splicedToBytes } from '../../json/splice.ts'
import { isObject, type JsonObject, mapValues, parseJson, printJson } from '../../json/value.ts'
import { RUN_CODE } from '../definitions.ts'
import type { InnerCall, InnerReply } from './protocol.ts'

/** Arguments longer than this wait for a time slice. */
const BULKY = 8 * 1024
const LONGEST_ARGUMENT = 100
const LONGEST_REASON = 300

const CUT_OFF = 'The script stopped while this was under way, so it may have taken effect.'
const WRITES_MASK = `An earlier answer had "${MASK}" in place of a secret, and these arguments would write it back. Nothing was sent.`

/** One that has no `error` was done. */
export interface Write {
  tool: string
  arguments: JsonObject
  status?: number
  error?: string
}

/** Enough of an argument to tell one write from another. */
function brief(value: unknown): unknown {
  const text = typeof value === 'string' ? value : printJson(value)
  return text.length <= LONGEST_ARGUMENT ? value : clip(text, LONGEST_ARGUMENT)
}

export function textOf({ content }: ToolResult): string {
  return JSON.parse(splicedToBytes(content).toString())[0]?.text ?? ''
}

/** A script cannot be paused for an approval, or for a question to the client. */
function isWaiting(result: ToolResult): boolean {
  return Boolean(result.reason?.startsWith('approval_')) || result instanceof InputRequired
}

function problemOf(result: ToolResult): string | undefined {
  if (!result.isError || (result.status !== undefined && result.status < 300)) return undefined
  return result.envelope ? 'It was answered with an error.' : clip(textOf(result), LONGEST_REASON)
}

/** The calls of one script. Each takes the whole call path, with the rights that its caller has at that moment. */
export class InnerCalls {
  readonly tools = new Set<ApiTool>()
  readonly writes = new Set<Write>()
  readonly #outer: CallContext
  readonly #maxJsonDepth: number
  readonly #stopScript: (reason: string) => void
  readonly #running = new Map<Cancellation, { isReadOnly: boolean; result: Promise<unknown> }>()
  #count = 0
  #isClosed = false
  #hasSeenMask = false

  constructor(outer: CallContext, maxJsonDepth: number, stopScript: (reason: string) => void) {
    this.#outer = outer
    this.#maxJsonDepth = maxJsonDepth
    this.#stopScript = stopScript
  }

  /** It never rejects. What the script must not go on from stops it. */
  async make(call: InnerCall): Promise<InnerReply> {
    const outer = this.#outer
    const step = (now: Admission): Promise<InnerReply> => this.#makeAs(now, call).catch(refusalOf)
    try {
      if (call.args.length > BULKY) await waitForTimeSlice(outer)
      return await (outer.request ? outer.request.withCurrent(step) : step(outer))
    } catch (error) {
      return this.#stop(`The script stopped at ${call.name}: ${asRefusal(error, outer.server.telemetry).message}`)
    }
  }

  /** Makes no more calls. Reads are cancelled, and writes awaited, so that their outcome is known. */
  async close(): Promise<void> {
    this.#isClosed = true
    const writes: Promise<unknown>[] = []
    for (const [cancellation, { isReadOnly, result }] of this.#running) {
      if (isReadOnly) cancellation.cancel()
      else writes.push(result)
    }
    await Promise.allSettled(writes)
  }

  cancel(): void {
    this.#isClosed = true
    for (const cancellation of this.#running.keys()) cancellation.cancel()
  }

  #stop(reason: string): InnerReply {
    this.#isClosed = true
    this.#stopScript(reason)
    return { refusal: reason }
  }

  async #makeAs(now: Admission, { name, args: json }: InnerCall): Promise<InnerReply> {
    const { server, caller } = now
    const runCode = server.catalog.builtinFor(RUN_CODE, caller)
    const wasReadOnly = this.#outer.tool?.isReadOnly
    if (
      !runCode ||
      !caller.may(runCode) ||
      (runCode.isReadOnly && !wasReadOnly) ||
      caller.owner !== this.#outer.caller.owner
    ) {
      return this.#stop(`The script stopped at ${name}: a change of the config has taken away the right to run it.`)
    }
    const args = parseJson(Buffer.from(json), this.#maxJsonDepth)
    if (!isObject(args)) return { refusal: 'The arguments must be one object, as in {id: 7}.' }
    const parent = this.#outer
    const { headers, trace } = parent
    const cancellation = new Cancellation()
    const call = { server, caller, parent, cancellation, headers, trace, isBulky: json.length > BULKY, shaping: {} }
    const { tools, forCaller } = server.catalog
    const tool = tools.get(name) ?? (await forCaller?.(call))?.tools.get(name)
    const isReadOnly = tool?.isReadOnly ?? true
    if (this.#isClosed) return { refusal: 'The script has stopped.' }
    if (!isReadOnly && this.#hasSeenMask && json.includes(MASK)) return { refusal: WRITES_MASK }

    const result = this.#run(name, args, call, isReadOnly)
    this.#running.set(cancellation, { isReadOnly, result })
    const ended = await result.finally(() => this.#running.delete(cancellation))
    if (isWaiting(ended)) {
      return this.#stop(
        `The script stopped at ${name}, since it cannot wait for an answer. Make that call by itself. ${textOf(ended)}`,
      )
    }
    if (tool) this.tools.add(tool)
    const { content, structured, status, isError, envelope } = ended
    this.#hasSeenMask ||= envelope?.isMasked === true || ended.isMasked === true
    return { content: joined(content), structured, status, isError, envelope }
  }

  /** Makes a call, and records it for whoever watches and in the list of writes. */
  async #run(name: string, args: JsonObject, call: CallContext, isReadOnly: boolean): Promise<ToolResult> {
    const observer = this.#outer.observer?.innerCall?.(name, args)
    const write: Write = { tool: name, arguments: isReadOnly ? {} : mapValues(args, brief), error: CUT_OFF }
    if (!isReadOnly) this.writes.add(write)
    try {
      const result = await callTool(name, args, { ...call, observer })
      if (isWaiting(result)) this.writes.delete(write)
      else if (!isReadOnly && !call.cancellation.isCancelled)
        Object.assign(write, { status: result.status, error: problemOf(result) })
      observer?.end(result)
      return result
    } catch (error) {
      if (error instanceof Refusal) this.writes.delete(write)
      observer?.end(error instanceof Refusal ? error : undefined)
      throw error
    } finally {
      this.#count += 1
      this.#outer.progress?.({ progress: this.#count, message: name })
    }
  }
}

/** A script may catch a refusal, and wait where it says so. */
function refusalOf(error: unknown): InnerReply {
  if (error instanceof Refusal) return { refusal: error.message, retryAfterSeconds: error.details.retryAfterSeconds }
  if (error instanceof FerruleError) return { refusal: error.message }
  throw error
}
