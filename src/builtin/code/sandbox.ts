import { Worker } from 'node:worker_threads'
import { packagePath } from '../../base/package.ts'
import {
  type FromThread,
  type InnerCall,
  type InnerReply,
  type Outcome,
  overLimit,
  type Script,
  type ToThread,
} from './protocol.ts'

const IDLE_MS = 60_000
const WATCH_MS = 250
/** QuickJS stops a script by itself, but not within one long native step. After this much more, the thread is ended. */
const CPU_GRACE_MS = 1000

/** Threads that wait for a script, each with the timer that ends it. */
const idle = new Map<Worker, NodeJS.Timeout>()

function takeThread(): Worker {
  const thread = [...idle.keys()].at(-1)
  if (!thread) return new Worker(packagePath('dist/builtin/code/worker.js'), { execArgv: [], env: {} })
  clearTimeout(idle.get(thread))
  idle.delete(thread)
  thread.ref()
  return thread
}

function giveBack(thread: Worker): void {
  const end = (): void => {
    idle.delete(thread)
    void thread.terminate()
  }
  thread.unref()
  idle.set(thread, setTimeout(end, IDLE_MS).unref())
}

/** One script on a thread of its own. It can reach nothing but `call`. */
export class Sandbox {
  readonly logs: string[] = []
  /** It rejects only for a bug of ours. */
  readonly outcome: Promise<Outcome>
  readonly #thread = takeThread()
  #settle: { resolve(outcome: Outcome): void; reject(error: unknown): void } | undefined
  #watch: NodeJS.Timeout | undefined

  constructor(script: Script, call: (call: InnerCall) => Promise<InnerReply>) {
    this.outcome = new Promise((resolve, reject) => {
      this.#settle = { resolve, reject }
    })
    this.#thread.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'ERR_WORKER_OUT_OF_MEMORY') this.stop(overLimit('max_memory', script.limits))
      else this.#close(false)?.reject(error)
    })
    this.#thread.on('message', (message: FromThread) => {
      if (message.kind === 'started') this.#watchCpu(script)
      else if (message.kind === 'log') this.logs.push(message.text)
      else if (message.kind === 'end') this.#close(true)?.resolve(message.outcome)
      else void call(message.call).then((reply) => this.#post({ kind: 'reply', id: message.id, reply }))
    })
    this.#post({ kind: 'run', ...script })
  }

  /** Ends the script now, unless it has ended. */
  stop(outcome: Outcome): void {
    this.#close(false)?.resolve(outcome)
  }

  #post(message: ToThread): void {
    if (this.#settle) this.#thread.postMessage(message)
  }

  #watchCpu({ limits }: Script): void {
    const { eventLoopUtilization } = this.#thread.performance
    const start = eventLoopUtilization()
    this.#watch = setInterval(() => {
      if (eventLoopUtilization(start).active > limits.max_cpu_time + CPU_GRACE_MS) {
        this.stop(overLimit('max_cpu_time', limits))
      }
    }, WATCH_MS)
  }

  #close(isReusable: boolean): { resolve(outcome: Outcome): void; reject(error: unknown): void } | undefined {
    const settle = this.#settle
    if (!settle) return undefined
    this.#settle = undefined
    clearInterval(this.#watch)
    this.#thread.removeAllListeners('message')
    if (isReusable) giveBack(this.#thread.removeAllListeners('error'))
    else void this.#thread.terminate()
    return settle
  }
}
