import { once } from 'node:events'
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

/** What the worker is sent, with each select as its expression. It gives nothing back if its heap is too small. */
export interface Job {
  reply: HttpReply
  options: ResultOptions
  shaping?: Omit<Shaping, 'select' | 'fixedSelect'> & { select?: string; fixedSelect?: string }
}

/** Each of these takes some tens of milliseconds at the worst. */
const MAIN_THREAD: WorkLimit = { size: 256 * 1024, steps: 150_000 }
const LARGEST_COPIED = 2 ** 20
const IDLE_MS = 10_000

const workerTurns = new Queue()
const turnsOfTools = new WeakMap<ResultOptions, Queue>()
let worker: Worker | undefined
let idleTimer: NodeJS.Timeout | undefined

function stopWorker(): void {
  void worker?.terminate()
  worker = undefined
}

/** The worker starts when it is first needed, and ends once it is idle, which gives its memory back. */
async function runInWorker(job: Job): Promise<ToolResult | undefined> {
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

/** Each tool has one job at a time in the worker's queue, so that a flood of one tool's jobs lets the others' pass. */
async function offThread(reply: HttpReply, options: ResultOptions, shaping?: Shaping): Promise<ToolResult> {
  const { select, fixedSelect } = shaping ?? {}
  const portable = shaping && { ...shaping, select: select?.expression, fixedSelect: fixedSelect?.expression }
  const turns = remember(turnsOfTools, options, () => new Queue())
  const result = await turns.run(() => workerTurns.run(() => runInWorker({ reply, options, shaping: portable })))
  if (result) return result
  const note = answeredNote(reply, options, 'The body is left out: the gateway has too little memory to read it.')
  return envelopeResult(reply, { data: NULL, note }, true, options.outputSchema && !options.isStrict && !shaping)
}

/** A reply's result. One that would hold up other calls is made on another thread. */
export function toResult(
  reply: HttpReply,
  options: ResultOptions,
  shaping?: Shaping,
): ToolResult | Promise<ToolResult> {
  try {
    if (reply.body.length <= LARGEST_COPIED) return resultOf(reply, options, shaping, MAIN_THREAD)
  } catch (error) {
    if (!(error instanceof TooHeavy)) throw error
  }
  return offThread(reply, options, shaping)
}
