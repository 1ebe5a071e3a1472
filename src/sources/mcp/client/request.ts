import type { InputRequest } from '../../../core/input.ts'
import type { Reason } from '../../../core/reason.ts'
import type { Member } from '../../../json/members.ts'
import type { JsonObject } from '../../../json/value.ts'
import { type UpstreamFailure, unanswered } from './failure.ts'
import type { Pending } from './transport.ts'

/** A result stays as the bytes that came. */
export type Response =
  { result: readonly Member[]; isMasked?: boolean; error?: undefined } | { result?: undefined; error: JsonObject }

/** Takes what a server sends while it works on a request. */
export interface Listener {
  /** Whose request it is. Where the server does not say which request a message is for, it must be one owner's. */
  readonly owner: unknown
  onProgress(params: JsonObject): void
  onLog(params: JsonObject): void
  /** Resolves with the `result` or the `error` to answer with. `key` names the question until then. */
  onQuestion(key: string, request: InputRequest): Promise<JsonObject>
  onQuestionWithdrawn(key: string): void
}

/** Progress keeps a request alive, but not for ever. */
const LONGEST_MS = 3_600_000

/** A request to a server, from its sending to its response. */
export class Request implements Pending {
  readonly id: number
  readonly listener: Listener | undefined
  readonly response: Promise<Response>
  isSettled = false
  onSettled: ((isAnswered: boolean) => void) | undefined
  /** While the server waits for answers, its own time does not run. */
  openQuestions = 0
  readonly #timeout: number
  readonly #timer: NodeJS.Timeout | undefined
  readonly #startedAt = performance.now()
  readonly #onEnd: (request: Request, isGivenUp: boolean) => void
  #resolve!: (response: Response) => void
  #reject!: (failure: UpstreamFailure) => void

  constructor(
    id: number,
    timeout: number,
    listener: Listener | undefined,
    onEnd: (request: Request, isGivenUp: boolean) => void,
  ) {
    this.id = id
    this.listener = listener
    this.#timeout = timeout
    this.#onEnd = onEnd
    this.response = new Promise((resolve, reject) => {
      this.#resolve = resolve
      this.#reject = reject
    })
    this.#timer = timeout === Infinity ? undefined : setTimeout(() => this.#expire(), timeout)
  }

  #expire(): void {
    if (this.openQuestions > 0) this.#timer?.refresh()
    else this.giveUp(`did not answer within ${Math.ceil(this.#timeout) / 1000} s (timeout)`, 'backend_timeout')
  }

  /** Starts its time anew. */
  extend(): void {
    if (!this.isSettled && performance.now() - this.#startedAt < LONGEST_MS) this.#timer?.refresh()
  }

  #settle(isAnswered: boolean, isGivenUp = false): boolean {
    if (this.isSettled) return false
    this.isSettled = true
    clearTimeout(this.#timer)
    this.onSettled?.(isAnswered)
    this.#onEnd(this, isGivenUp)
    return true
  }

  answer(response: Response): void {
    if (this.#settle(true)) this.#resolve(response)
  }

  fail(failure: UpstreamFailure): void {
    if (this.#settle(false)) this.#reject(failure)
  }

  /** Fails, and tells the server to stop. */
  giveUp(what = 'was not waited for, as the call was cancelled', reason: Reason = 'cancelled'): void {
    if (this.#settle(false, true)) this.#reject(unanswered(what, reason))
  }
}
