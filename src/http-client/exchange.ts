import type { Dispatcher } from 'undici'
import type { Share } from '../base/budget.ts'
import { ByteBuffer } from '../base/byte-buffer.ts'
import type { Cancellation } from '../base/cancellation.ts'
import { causeCodeOf } from '../base/error.ts'
import type { HttpReply, HttpRequest, ReceivedHeaders } from '../base/http.ts'
import { decodeInTurn, decodeSmall } from './content-coding.ts'
import { ExchangeFailure, type FailureKind } from './failure.ts'

/** A request with its whole path, ready for the wire. */
export interface Outgoing extends HttpRequest {
  origin: string
}

export interface Bounds {
  /** On the clock of `performance.now()`. */
  deadline: number
  maxSize: number
  share?: Share
  cancellation?: Cancellation
}

/** Collects one reply. It is a class because undici calls it several times for each call, on the hot path. */
class Collector implements Dispatcher.DispatchHandler {
  readonly #resolve: (reply: HttpReply) => void
  readonly #reject: (failure: ExchangeFailure) => void
  readonly #dispatcher: Dispatcher
  readonly #method: string
  readonly #bounds: Bounds
  readonly #timer: NodeJS.Timeout
  readonly #body = new ByteBuffer()
  #controller: Dispatcher.DispatchController | undefined
  #failure: ExchangeFailure | undefined
  #status: number | undefined
  #statusText = ''
  #headers: ReceivedHeaders = {}

  constructor(
    dispatcher: Dispatcher,
    method: string,
    bounds: Bounds,
    resolve: (reply: HttpReply) => void,
    reject: (failure: ExchangeFailure) => void,
  ) {
    this.#dispatcher = dispatcher
    this.#method = method
    this.#bounds = bounds
    this.#resolve = resolve
    this.#reject = reject
    this.#timer = setTimeout(() => this.#fail('timeout'), Math.ceil(bounds.deadline - performance.now()))
    if (bounds.cancellation) bounds.cancellation.onCancel = () => this.#fail('cancelled')
  }

  #settle(): void {
    clearTimeout(this.#timer)
    this.#bounds.share?.release()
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
    const hasBody = this.#method !== 'HEAD' && status !== 204 && status !== 304
    if (hasBody && Number(headers['content-length']) > this.#bounds.maxSize) this.#fail('too_large')
  }

  onResponseData(_: Dispatcher.DispatchController, chunk: Buffer): void {
    const { maxSize, share } = this.#bounds
    if (this.#body.size + chunk.length > maxSize) this.#fail('too_large')
    else if (share?.take(chunk.length) === false) this.#fail('no_room')
    else this.#body.add(chunk)
  }

  onResponseEnd(): void {
    if (this.#failure) return
    const coded = this.#body.take()
    const { maxSize } = this.#bounds
    const body = decodeSmall(coded, this.#headers, maxSize)
    if (body) this.#finish(body)
    else {
      decodeInTurn(this.#dispatcher, coded, this.#headers, maxSize, () => !this.#failure).then(
        (decoded) => this.#finish(decoded),
        (error) => this.#fail(causeCodeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? 'too_large' : 'undecodable'),
      )
    }
  }

  #finish(body: Buffer): void {
    this.#settle()
    this.#resolve({ status: this.#status as number, statusText: this.#statusText, headers: this.#headers, body })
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
    else {
      const collector = new Collector(dispatcher, outgoing.method, bounds, resolve, reject)
      dispatcher.dispatch(outgoing as Dispatcher.DispatchOptions, collector)
    }
  })
}
