import type { Dispatcher } from 'undici'
import type { Cancellation } from '../base/cancellation.ts'
import { causeCodeOf } from '../base/error.ts'
import type { HttpReply, HttpRequest, ReceivedHeaders } from '../base/http.ts'
import { decodeContent } from './content-coding.ts'
import { ExchangeFailure, type FailureKind } from './failure.ts'

/** A request with its whole path, ready for the wire. */
export interface Outgoing extends HttpRequest {
  origin: string
}

export interface Bounds {
  /** On the clock of `performance.now()`. */
  deadline: number
  maxSize: number
  cancellation?: Cancellation
}

/** Collects one reply. It is a class because undici calls it several times for each call, on the hot path. */
class Collector implements Dispatcher.DispatchHandler {
  readonly #resolve: (reply: HttpReply) => void
  readonly #reject: (failure: ExchangeFailure) => void
  readonly #bounds: Bounds
  readonly #timer: NodeJS.Timeout
  readonly #chunks: Buffer[] = []
  #controller: Dispatcher.DispatchController | undefined
  #failure: ExchangeFailure | undefined
  #status: number | undefined
  #statusText = ''
  #headers: ReceivedHeaders = {}
  #size = 0

  constructor(bounds: Bounds, resolve: (reply: HttpReply) => void, reject: (failure: ExchangeFailure) => void) {
    this.#bounds = bounds
    this.#resolve = resolve
    this.#reject = reject
    this.#timer = setTimeout(() => this.#fail('timeout'), Math.ceil(bounds.deadline - performance.now()))
    if (bounds.cancellation) bounds.cancellation.onCancel = () => this.#fail('cancelled')
  }

  #settle(): void {
    clearTimeout(this.#timer)
    if (this.#bounds.cancellation) this.#bounds.cancellation.onCancel = undefined
  }

  #fail(kind: FailureKind, code?: string): void {
    if (this.#failure) return
    this.#failure = new ExchangeFailure(kind, { code, wasSent: this.#controller !== undefined, status: this.#status })
    this.#settle()
    this.#reject(this.#failure)
    if (kind !== 'broken') this.#controller?.abort(this.#failure)
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    // A connection that opens too late must not carry a request that was reported as unsent.
    if (this.#failure) controller.abort(this.#failure)
    this.#controller = controller
  }

  onResponseStart(_: Dispatcher.DispatchController, status: number, headers: ReceivedHeaders, statusText = ''): void {
    if (status < 200) return
    this.#status = status
    this.#statusText = statusText
    this.#headers = headers
  }

  onResponseData(_: Dispatcher.DispatchController, chunk: Buffer): void {
    this.#size += chunk.length
    this.#chunks.push(chunk)
    const { maxSize } = this.#bounds
    if (this.#size > maxSize || Number(this.#headers['content-length']) > maxSize) this.#fail('too_large')
  }

  onResponseEnd(): void {
    if (this.#failure) return
    this.#settle()
    const headers = this.#headers
    const coded = this.#chunks.length === 1 ? (this.#chunks[0] as Buffer) : Buffer.concat(this.#chunks, this.#size)
    try {
      const body = decodeContent(coded, headers, this.#bounds.maxSize)
      this.#resolve({ status: this.#status as number, statusText: this.#statusText, headers, body })
    } catch (error) {
      const kind = causeCodeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? 'too_large' : 'undecodable'
      this.#reject(new ExchangeFailure(kind, { wasSent: true, status: this.#status }))
    }
  }

  onResponseError(_: Dispatcher.DispatchController, error: Error): void {
    this.#fail('broken', causeCodeOf(error))
  }
}

/** Sends one request, once, and gives its whole reply. It rejects with an `ExchangeFailure`. */
export function exchange(dispatcher: Dispatcher, outgoing: Outgoing, bounds: Bounds): Promise<HttpReply> {
  return new Promise((resolve, reject) => {
    if (bounds.cancellation?.isCancelled) reject(new ExchangeFailure('cancelled', { wasSent: false }))
    else if (bounds.deadline <= performance.now()) reject(new ExchangeFailure('timeout', { wasSent: false }))
    else dispatcher.dispatch(outgoing as Dispatcher.DispatchOptions, new Collector(bounds, resolve, reject))
  })
}
