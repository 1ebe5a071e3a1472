// Reads the reply to one HTTP request: one message, a stream of them, or a refusal.
import { createParser, type EventSourceMessage, type EventSourceParser } from 'eventsource-parser'
import type { Dispatcher } from 'undici'
import { ByteBuffer } from '../../../base/byte-buffer.ts'
import { causeCodeOf } from '../../../base/error.ts'
import { headerOf, type ReceivedHeaders } from '../../../base/http.ts'
import { formatSize } from '../../../base/text.ts'
import { MemoryShare } from '../../../core/memory.ts'
import { ExchangeFailure } from '../../../http-client/failure.ts'
import { UpstreamFailure, unanswered } from './failure.ts'
import { pauseReading } from './throttle.ts'
import type { MessageLimits, Pending, Receiver } from './transport.ts'

/** Of a reply that is not 2xx, no more is kept. */
const LONGEST_REFUSAL = 64 * 1024
const EVENT_STREAM = /^text\/event-stream/i
const ABORTED = new Error('The reply is no longer wanted.')

export function tooLarge(maxSize: number): UpstreamFailure {
  return unanswered(`sent a message larger than ${formatSize(maxSize)} (max_response_size)`, 'answer_too_large')
}

export interface ReplyHandlers {
  onStart?(reply: Reply): void
  /** An event with a name other than `message`. */
  onEvent?(name: string, data: string): void
  /** Called once, unless the reply is aborted first. */
  onEnd(reply: Reply, failure?: UpstreamFailure): void
}

/** It is a class because undici calls it several times for each call, on the hot path. */
export class Reply implements Dispatcher.DispatchHandler {
  status = 0
  headers: ReceivedHeaders = {}
  isStream = false
  isOver = false
  /** Whether it passed one of our limits. */
  isCutOff = false
  /** Where a stream can be taken up again, and how long the server asks a client to wait first. */
  lastEventId: string | undefined
  retryMs: number | undefined
  readonly #limits: MessageLimits
  readonly #receiver: Receiver
  readonly #handlers: ReplyHandlers
  readonly #pending: Pending | undefined
  readonly #body = new ByteBuffer()
  readonly #share: MemoryShare
  #controller: Dispatcher.DispatchController | undefined
  #events: EventSourceParser | undefined
  #timer: NodeJS.Timeout | undefined

  constructor(limits: MessageLimits, receiver: Receiver, handlers: ReplyHandlers, pending?: Pending) {
    this.#limits = limits
    this.#receiver = receiver
    this.#handlers = handlers
    this.#pending = pending
    this.#share = new MemoryShare(limits.budget)
  }

  /** What came, unless it was a stream. */
  get body(): Buffer {
    return this.#body.bytes
  }

  get isSuccess(): boolean {
    return this.status >= 200 && this.status < 300
  }

  abort(): void {
    if (this.#finish()) this.#controller?.abort(ABORTED)
  }

  abortAfter(milliseconds: number): void {
    if (!this.isOver) this.#timer = setTimeout(() => this.abort(), milliseconds).unref()
  }

  /** Returns false if it was over already. */
  #finish(): boolean {
    if (this.isOver) return false
    this.isOver = true
    this.#share.release()
    clearTimeout(this.#timer)
    return true
  }

  #fail(failure: UpstreamFailure): void {
    if (this.isOver) return
    this.isCutOff = true
    this.abort()
    this.#handlers.onEnd(this, failure)
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    // A connection that opens too late must not carry a request that was given up.
    if (this.isOver) controller.abort(ABORTED)
    this.#controller = controller
  }

  onResponseStart(_: Dispatcher.DispatchController, status: number, headers: ReceivedHeaders): void {
    if (status < 200) return
    this.status = status
    this.headers = headers
    this.isStream = this.isSuccess && EVENT_STREAM.test(headerOf(headers, 'content-type') ?? '')
    if (this.isStream) {
      this.#events = createParser({
        maxBufferSize: this.#limits.maxSize,
        onEvent: (event) => this.#onEvent(event),
        onRetry: (milliseconds) => {
          this.retryMs = milliseconds
        },
        onError: ({ type }) => type === 'max-buffer-size-exceeded' && this.#fail(tooLarge(this.#limits.maxSize)),
      })
    }
    this.#handlers.onStart?.(this)
  }

  #onEvent({ id, event = 'message', data }: EventSourceMessage): void {
    if (this.isOver) return
    this.#share.release()
    this.lastEventId = id ?? this.lastEventId
    if (data.length > this.#limits.maxSize) this.#fail(tooLarge(this.#limits.maxSize))
    else if (event !== 'message') this.#handlers.onEvent?.(event, data)
    else if (data !== '') this.#receiver.receive(Buffer.from(data, 'latin1'), this.#pending)
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.isOver) return
    if (!this.#share.take(chunk.length)) {
      this.#fail(unanswered('answered while too many large answers were arriving (max_total_response_size)'))
    } else if (this.#events) {
      // A byte to a character, so that the JSON is never decoded.
      this.#events.feed(chunk.toString('latin1'))
      if (!this.isOver) pauseReading(controller, this.#receiver.pauseAfter(chunk.length))
    } else if (this.#body.size + chunk.length <= (this.isSuccess ? this.#limits.maxSize : LONGEST_REFUSAL)) {
      this.#body.add(chunk)
    } else this.#fail(this.isSuccess ? tooLarge(this.#limits.maxSize) : refusalOf(this))
  }

  onResponseEnd(): void {
    this.#end()
  }

  onResponseError(_: Dispatcher.DispatchController, error: Error): void {
    const progress = {
      code: causeCodeOf(error),
      wasSent: this.#controller !== undefined,
      status: this.status || undefined,
    }
    const broken = new ExchangeFailure('broken', progress)
    const remedy = broken.isStaleConnection ? 'reconnect' : undefined
    const what = broken.describe({ timeout: 0, maxSize: 0, sizeSetting: '' })
    this.#end(new UpstreamFailure(what, { wasSent: progress.wasSent, remedy }))
  }

  #end(failure?: UpstreamFailure): void {
    if (this.#finish()) this.#handlers.onEnd(this, failure)
  }
}

/** Why a reply that holds no response is of no use. A 4xx says that the request was not carried out. */
export function refusalOf({ status, isSuccess }: Reply, remedy?: 'reopen'): UpstreamFailure {
  if (isSuccess) return new UpstreamFailure(`answered ${status} without an MCP response`, { wasSent: true, status })
  const hint = status === 401 || status === 403 ? ": it does not accept the gateway's credentials" : ''
  return new UpstreamFailure(`answered ${status}${hint}`, { wasSent: status >= 500, status, remedy })
}
