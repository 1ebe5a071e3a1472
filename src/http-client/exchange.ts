import type { Dispatcher } from 'undici'
import { ByteBuffer } from '../base/byte-buffer.ts'
import type { Cancellation } from '../base/cancellation.ts'
import { causeCodeOf } from '../base/error.ts'
import type { HttpReply, HttpRequest, ReceivedHeaders } from '../base/http.ts'
import type { MemoryShare } from '../core/memory.ts'
import { decodeInTurn, decodeSmall, decodeStart } from './content-coding.ts'
import { Stream } from './events.ts'
import { ExchangeFailure, type FailureKind } from './failure.ts'

/** A request with its whole path, ready for the wire. */
export interface Outgoing extends HttpRequest {
  origin: string
}

export interface Bounds {
  /** On the clock of `performance.now()`. */
  deadline: number
  maxSize: number
  share?: MemoryShare
  cancellation?: Cancellation
  /** Whether a stream that reaches the deadline or the size gives its whole events so far, instead of a failure. */
  keepsEvents?: boolean
  /** Told the number of a stream's events, as it grows. */
  onEvents?: (count: number) => void
}

/** A stream's events are counted no more often than this. */
const COUNTING_MS = 50

/** Collects one reply. It is a class because undici calls it several times for each call, on the hot path. */
class Collector implements Dispatcher.DispatchHandler {
  readonly #resolve: (reply: HttpReply) => void
  readonly #reject: (failure: ExchangeFailure) => void
  readonly #dispatcher: Dispatcher
  readonly #outgoing: Outgoing
  readonly #bounds: Bounds
  readonly #timer: NodeJS.Timeout
  readonly #unsubscribe: (() => void) | undefined
  readonly #body = new ByteBuffer()
  #controller: Dispatcher.DispatchController | undefined
  #failure: ExchangeFailure | undefined
  #status: number | undefined
  #statusText = ''
  #headers: ReceivedHeaders = {}
  #hasEnded = false
  /** Null once the reply is known to be no stream. */
  #stream: Stream | null | undefined
  #countingTimer: NodeJS.Timeout | undefined
  #eventsTold = 0

  constructor(
    dispatcher: Dispatcher,
    outgoing: Outgoing,
    bounds: Bounds,
    resolve: (reply: HttpReply) => void,
    reject: (failure: ExchangeFailure) => void,
  ) {
    this.#dispatcher = dispatcher
    this.#outgoing = outgoing
    this.#bounds = bounds
    this.#resolve = resolve
    this.#reject = reject
    this.#timer = setTimeout(() => this.#fail('timeout'), Math.ceil(bounds.deadline - performance.now()))
    this.#unsubscribe = bounds.cancellation?.subscribe(() => this.#fail('cancelled'))
  }

  #settle(): void {
    clearTimeout(this.#timer)
    clearTimeout(this.#countingTimer)
    this.#bounds.share?.release()
    this.#unsubscribe?.()
  }

  #fail(kind: FailureKind, code?: string): void {
    if (this.#failure) return
    this.#failure = new ExchangeFailure(kind, { code, wasSent: this.#controller !== undefined, status: this.#status })
    this.#settle()
    const isAtLimit = kind === 'too_large' || (kind === 'timeout' && !this.#hasEnded)
    const stream = isAtLimit && this.#asStream()
    if (stream) this.#keepEvents(stream, this.#failure).catch(() => this.#reject(this.#failure as ExchangeFailure))
    else this.#reject(this.#failure)
    if (kind !== 'broken') this.#controller?.abort(this.#failure)
  }

  /** Few replies are streams, so this is asked only at a limit, or where someone waits for a count. */
  #asStream(): Stream | null {
    if (!this.#bounds.keepsEvents || this.#status === undefined || this.#status >= 300) return null
    if (this.#stream === undefined) this.#stream = Stream.of(this.#outgoing.path, this.#headers) ?? null
    return this.#stream
  }

  async #keepEvents(stream: Stream, failure: ExchangeFailure): Promise<void> {
    const coded = this.#body.take()
    const isCoded = this.#headers['content-encoding'] !== undefined
    const body = isCoded ? await decodeStart(this.#dispatcher, coded, this.#headers, this.#bounds.maxSize) : coded
    const events = stream.cut(body, failure.kind === 'timeout')
    if (events) this.#resolve({ ...this.#replyWith(events.body), cutOff: events.note })
    else this.#reject(failure)
  }

  #tellCount(): void {
    this.#countingTimer = undefined
    const count = this.#headers['content-encoding'] ? 0 : (this.#asStream()?.countIn(this.#body.bytes) ?? 0)
    if (count > this.#eventsTold) this.#bounds.onEvents?.(count)
    this.#eventsTold = count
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
    const hasBody = this.#outgoing.method !== 'HEAD' && status !== 204 && status !== 304
    const isTooLarge = hasBody && Number(headers['content-length']) > this.#bounds.maxSize
    if (isTooLarge && !this.#asStream()) this.#fail('too_large')
  }

  onResponseData(_: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.#failure) return
    const { maxSize, share, onEvents } = this.#bounds
    const room = maxSize - this.#body.size
    if (chunk.length > room) {
      if (this.#asStream()) this.#body.add(chunk.subarray(0, room))
      this.#fail('too_large')
    } else if (share?.take(chunk.length) === false) this.#fail('no_room')
    else {
      this.#body.add(chunk)
      if (onEvents) this.#countingTimer ??= setTimeout(() => this.#tellCount(), COUNTING_MS)
    }
  }

  onResponseEnd(): void {
    if (this.#failure) return
    this.#hasEnded = true
    clearTimeout(this.#countingTimer)
    if (this.#bounds.onEvents && (this.#eventsTold > 0 || this.#asStream()?.isDeclared)) this.#tellCount()
    const coded = this.#body.bytes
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

  #replyWith(body: Buffer): HttpReply {
    const { accept } = this.#outgoing.headers
    return { status: this.#status as number, statusText: this.#statusText, headers: this.#headers, body, accept }
  }

  #finish(body: Buffer): void {
    this.#settle()
    this.#resolve(this.#replyWith(body))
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
      const collector = new Collector(dispatcher, outgoing, bounds, resolve, reject)
      dispatcher.dispatch(outgoing as Dispatcher.DispatchOptions, collector)
    }
  })
}
