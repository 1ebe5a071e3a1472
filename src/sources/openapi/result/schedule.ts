import { once } from 'node:events'
import { setImmediate } from 'node:timers/promises'
import type { Worker } from 'node:worker_threads'
import type { HttpReply } from '../../../base/http.ts'
import { remember } from '../../../base/lazy.ts'
import { packagePath } from '../../../base/package.ts'
import { Queue } from '../../../base/queue.ts'
import type { ToolResult } from '../../../core/result.ts'
import { TooHeavy } from '../../../json/select/budget.ts'
import { envelopeResult, NULL } from './envelope.ts'
import type { Shaping } from './reshape.ts'
import { answeredNote, type ResultOptions, resultOf, type WorkLimit } from './result.ts'

/** What the worker is sent. A select crosses as its expression. */
export interface Job {
  reply: HttpReply
  options: ResultOptions
  shaping?: Omit<Shaping, 'select' | 'fixedSelect'> & { select?: string; fixedSelect?: string }
}

/** Copying a body of this size takes about a millisecond. */
const SMALL = 256 * 1024
/** Each of these takes some tens of milliseconds at the worst. */
const MAIN_THREAD: WorkLimit = { size: SMALL, steps: 150_000 }
const LARGEST_COPIED = 2 ** 20
const MOST_BYTES_WAITING = 256 * 2 ** 20
const IDLE_MS = 10_000

const mainTurns = new Queue()
const workerTurns = new Queue()
const turnsOfTools = new WeakMap<ResultOptions, Queue>()
let bytesWaiting = 0
let worker: Worker | undefined
let idleTimer: NodeJS.Timeout | undefined

function stopWorker(): void {
  void worker?.terminate()
  worker = undefined
}

/** The worker starts when it is first needed, and ends once it is idle, which gives its memory back. */
async function runInWorker(job: Job): Promise<ToolResult> {
  clearTimeout(idleTimer)
  const { Worker } = await import('node:worker_threads')
  worker ??= new Worker(packagePath('dist/sources/openapi/result/worker.js'), { execArgv: [] })
  worker.ref()
  try {
    worker.postMessage(job)
    return (await once(worker, 'message'))[0]
  } catch (error) {
    stopWorker()
    throw error
  } finally {
    worker?.unref()
    idleTimer = setTimeout(stopWorker, IDLE_MS).unref()
  }
}

function leftOut(reply: HttpReply, options: ResultOptions, why: string): ToolResult {
  const note = answeredNote(reply, options, `The body is left out: ${why}.`)
  return envelopeResult(reply, { data: NULL, note }, true)
}

/** Each tool has one job at a time in the worker's queue, so that a flood of one tool's jobs lets the others' pass. */
async function offThread(reply: HttpReply, options: ResultOptions, shaping?: Shaping): Promise<ToolResult> {
  const { select, fixedSelect } = shaping ?? {}
  const portable = shaping && { ...shaping, select: select?.expression, fixedSelect: fixedSelect?.expression }
  const turns = remember(turnsOfTools, options, () => new Queue())
  try {
    return await turns.run(() => workerTurns.run(() => runInWorker({ reply, options, shaping: portable })))
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error
    return leftOut(reply, options, 'there is not enough memory to read it')
  }
}

/** One job runs in each turn of the event loop, so that many that come together do not add up to one long wait. */
async function onThisThread(
  reply: HttpReply,
  options: ResultOptions,
  shaping?: Shaping,
): Promise<ToolResult | undefined> {
  await setImmediate()
  try {
    return resultOf(reply, options, shaping, MAIN_THREAD)
  } catch (error) {
    if (error instanceof TooHeavy) return undefined
    throw error
  }
}

async function inTurn(reply: HttpReply, options: ResultOptions, shaping?: Shaping): Promise<ToolResult> {
  const { length } = reply.body
  if (length > SMALL && bytesWaiting > MOST_BYTES_WAITING) {
    return leftOut(reply, options, 'too many large answers are waiting to be read')
  }
  bytesWaiting += length
  try {
    const result = length <= LARGEST_COPIED && (await mainTurns.run(() => onThisThread(reply, options, shaping)))
    return result || (await offThread(reply, options, shaping))
  } finally {
    bytesWaiting -= length
  }
}

/** A reply's result, made so that it holds up no other call: at once, in its turn, or on another thread. */
export function toResult(
  reply: HttpReply,
  options: ResultOptions,
  shaping?: Shaping,
): ToolResult | Promise<ToolResult> {
  const isCopied = !shaping?.select && !shaping?.fixedSelect
  const isQuick = isCopied && reply.body.length <= Math.min(SMALL, shaping?.maxSize ?? SMALL)
  return isQuick ? resultOf(reply, options, shaping, MAIN_THREAD) : inTurn(reply, options, shaping)
}
