import { type HostFunction, JSException, type JSValueHandle, type QuickJS, type QuickJSOptions } from 'quickjs-wasi'
import { clip } from '../../base/text.ts'
import type { ScriptLimits } from '../../config/scripts.ts'
import { objectOf, stringOf } from '../../json/value.ts'
import { answerTo } from './answer.ts'
import { type Guest, type Host, installGuest } from './guest.ts'
import { type Failure, type FromThread, type InnerReply, type Outcome, overLimit } from './protocol.ts'

/** More calls than these wait their turn, so that `Promise.all` over a long list floods no backend. */
const MAX_PARALLEL_CALLS = 8
const MAX_LOG_LENGTH = 16_000
const LONGEST_ERROR = 2000
const LONGEST_NAME = 200
const FILE = 'script'
const SCRIPT_LINE = new RegExp(`[ (]${FILE}:(\\d+)`)

const NEVER_ENDS = 'The script waits for a promise that nothing can settle.'

interface PendingCall {
  id: number
  name: string
  /** They stay in the sandbox until they are sent, so that a long queue counts against its memory. */
  args: JSValueHandle
  size: number
  isRaw: boolean
}

function lineOf(stack: string | undefined): number | undefined {
  return Number(SCRIPT_LINE.exec(stack ?? '')?.[1]) || undefined
}

/** One script in one QuickJS instance, with its event loop. Like a Node program, it ends when nothing is pending. */
export class Execution {
  readonly #limits: ScriptLimits
  readonly #post: (message: FromThread) => void
  #vm!: QuickJS
  #guest!: JSValueHandle
  #outcome: Outcome | undefined
  #isOver = false
  #lastId = 0
  #callCount = 0
  #logRoom = MAX_LOG_LENGTH
  #cpuLeft: number
  #deadline = Infinity
  readonly #queued: PendingCall[] = []
  readonly #sent = new Map<number, PendingCall>()
  readonly #timers = new Map<number, NodeJS.Timeout>()
  /** Rejected promises that have no handler yet, by address. Each is held, so that no other gets its address. */
  readonly #unhandled = new Map<number, [promise: JSValueHandle, reason: JSValueHandle]>()

  constructor(limits: ScriptLimits, post: (message: FromThread) => void) {
    this.#limits = limits
    this.#post = post
    this.#cpuLeft = limits.max_cpu_time
  }

  async start(source: string, create: (options: Omit<QuickJSOptions, 'wasm'>) => Promise<QuickJS>): Promise<void> {
    const vm = await create({
      memoryLimit: this.#limits.max_memory,
      timezoneOffset: 0,
      interruptHandler: () => this.#hasFailed(),
      onUnhandledRejection: (promise, reason, isHandled) => {
        for (const held of this.#unhandled.get(promise.identity) ?? []) held.dispose()
        if (isHandled) this.#unhandled.delete(promise.identity)
        else this.#unhandled.set(promise.identity, [promise.dup(), reason.dup()])
      },
    })
    this.#vm = vm
    const host = vm.newObject()
    for (const [name, method] of Object.entries(this.#host())) host.setProp(name, vm.newFunction(name, method))
    this.#guest = vm.callFunction(vm.evalCode(`(${installGuest})`), vm.undefined, host)
    this.#turn(() => this.#callGuest('run', vm.evalCode(source, FILE)))
  }

  receive(id: number, reply: InnerReply): void {
    const call = this.#sent.get(id)
    if (!call) return
    this.#sent.delete(id)
    this.#settle(id, answerTo(call.name, reply, call.isRaw))
  }

  #host(): Record<keyof Host, HostFunction> {
    const vm = this.#vm
    const method = (act: (...args: JSValueHandle[]) => unknown): HostFunction => {
      return (...args) => {
        const id = this.#hasFailed() ? undefined : act(...args)
        return typeof id === 'number' ? vm.newNumber(id) : vm.undefined
      }
    }
    return {
      call: method((name, args, isRaw) => this.#enqueue(clip(name.toString(), LONGEST_NAME), args, isRaw.toBoolean())),
      startTimer: method((milliseconds) => this.#startTimer(milliseconds.toNumber())),
      stopTimer: method((id) => {
        clearTimeout(this.#timers.get(id.toNumber()))
        this.#timers.delete(id.toNumber())
      }),
      log: method((text) => this.#logRoom > 0 && this.#log(text.toString())),
      finish: method((result) => {
        const json = result.isUndefined ? undefined : result.toString()
        if (this.#fits(Buffer.byteLength(json ?? ''))) this.#outcome = { json }
      }),
      fail: method((description) => this.#failWith(objectOf(JSON.parse(description.toString())))),
    }
  }

  #enqueue(name: string, args: JSValueHandle, isRaw: boolean): number {
    const size = Buffer.byteLength(args.toString())
    this.#lastId += 1
    this.#callCount += 1
    if (this.#callCount > this.#limits.max_calls) this.#fail(overLimit('max_calls', this.#limits))
    else if (this.#fits(size)) this.#queued.push({ id: this.#lastId, name, args: args.dup(), size, isRaw })
    return this.#lastId
  }

  #startTimer(milliseconds: number): number {
    this.#lastId += 1
    const id = this.#lastId
    const fire = (): void => {
      this.#timers.delete(id)
      this.#settle(id, '{}')
    }
    if (this.#timers.size >= this.#limits.max_calls) this.#fail(overLimit('max_calls', this.#limits))
    this.#timers.set(id, setTimeout(fire, Math.max(0, Math.min(milliseconds, this.#limits.timeout + 1000))))
    return id
  }

  #log(line: string): void {
    const isLast = line.length + 1 >= this.#logRoom
    const text = isLast ? `${clip(line, this.#logRoom)}\n(The log ends at ${MAX_LOG_LENGTH} characters.)` : line
    this.#logRoom -= line.length + 1
    this.#post({ kind: 'log', text })
  }

  #fits(size: number): boolean {
    if (size > this.#limits.max_output_size) this.#fail(overLimit('max_output_size', this.#limits))
    return size <= this.#limits.max_output_size
  }

  /** The first failure stands. It also replaces a result, since work that the script left running may still fail. */
  #fail(failure: Failure): void {
    if (!this.#outcome || !('error' in this.#outcome)) this.#outcome = failure
  }

  #failWith({ error, stack, status, data }: Record<string, unknown>): void {
    const line = lineOf(stringOf(stack))
    const message = clip(String(error), LONGEST_ERROR)
    const json = stringOf(data)
    if (/^(InternalError: out of memory|RangeError: string too long)/.test(message)) {
      this.#fail({ ...overLimit('max_memory', this.#limits), line })
    } else if (message === 'RangeError: Maximum call stack size exceeded') {
      this.#fail({ error: `${message}. The limit on the stack allows about 1,000 nested calls.`, line })
    } else {
      this.#fail({
        error: message,
        line,
        status: typeof status === 'number' ? status : undefined,
        data: json && json.length <= this.#limits.max_output_size ? json : undefined,
      })
    }
  }

  /** A promise's executor can swallow an interrupt, so the failure is kept out here. */
  #hasFailed(): boolean {
    if (performance.now() > this.#deadline) this.#fail(overLimit('max_cpu_time', this.#limits))
    return this.#outcome !== undefined && 'error' in this.#outcome
  }

  #callGuest(method: keyof Guest, ...args: JSValueHandle[]): void {
    this.#guest
      .getProp(method)
      .consume((callee) => this.#vm.callFunction(callee, this.#vm.undefined, ...args).dispose())
    for (const arg of args) arg.dispose()
  }

  #settle(id: number, json: string): void {
    const vm = this.#vm
    if (json.length > this.#limits.max_memory / 2) this.#fail(overLimit('max_memory', this.#limits))
    // Digits inside a string may match too, which only costs time.
    const hasLongNumbers = /[:,[]\s*-?\d{16}/.test(json)
    this.#turn(() =>
      this.#callGuest('settle', vm.newNumber(id), vm.newString(json), hasLongNumbers ? vm.true : vm.false),
    )
  }

  /** Runs the guest until it waits, then sends its calls or ends it. */
  #turn(enter: () => void): void {
    this.#deadline = performance.now() + this.#cpuLeft
    try {
      if (!this.#hasFailed()) enter()
      while (!this.#hasFailed() && this.#vm.hasPendingJob()) this.#vm.executePendingJob()
    } catch (error) {
      if (!(error instanceof JSException)) throw error
      this.#failWith({ error: `${error.name}: ${error.message}`, stack: error.stack })
    }
    if (!this.#hasFailed()) this.#sendCalls()
    const isIdle = this.#sent.size === 0 && this.#timers.size === 0
    if (isIdle && !this.#hasFailed()) this.#failIfUnhandled()
    this.#cpuLeft = this.#deadline - performance.now()
    if (isIdle || this.#hasFailed()) this.#end()
  }

  /** This waits for the end, since a script may start several calls and only then await each. */
  #failIfUnhandled(): void {
    const [[, reason] = []] = this.#unhandled.values()
    this.#unhandled.clear()
    if (reason) this.#turn(() => this.#callGuest('fail', reason))
  }

  #sendCalls(): void {
    while (this.#sent.size < MAX_PARALLEL_CALLS) {
      const call = this.#queued[0]
      const sentSize = [...this.#sent.values()].reduce((sum, { size }) => sum + size, 0)
      if (!call || sentSize + call.size > this.#limits.max_output_size) return
      this.#queued.shift()
      this.#sent.set(call.id, call)
      this.#post({ kind: 'call', id: call.id, call: { name: call.name, args: call.args.consume(String) } })
    }
  }

  #end(): void {
    if (this.#isOver) return
    this.#isOver = true
    for (const timer of this.#timers.values()) clearTimeout(timer)
    this.#sent.clear()
    this.#post({ kind: 'end', outcome: this.#outcome ?? { error: NEVER_ENDS } })
    this.#vm.dispose()
  }
}
