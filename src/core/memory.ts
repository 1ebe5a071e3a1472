import { Budget, Share } from '../base/budget.ts'
import { parsedSizeOf } from '../json/large.ts'
import { Refusal } from './refusal.ts'

export const NO_ROOM_FOR_REQUEST = new Refusal(
  'unavailable',
  'Too many large messages are in progress (max_total_request_size).',
  { retryAfterSeconds: 1 },
)

const UNREAD = 'too much is waiting for clients to read it (max_unread_size)'
export const NO_ROOM_FOR_REPLY = new Refusal('unavailable', `The gateway is busy: ${UNREAD}.`, { retryAfterSeconds: 1 })
/** A call that has run gets no refusal, which would invite a repeat. */
export const NO_ROOM_FOR_RESULT = `The result was dropped: ${UNREAD}. The request may have been carried out; check before you repeat it.`

/** A smaller message cannot grow to much, and is not measured. */
const LEAST_MEASURED = 8 * 1024

/** The memory that one message takes, from its first byte until its reply is written out. */
export class MemoryReservation {
  /** The message as bytes and as parsed, and the backend's request. */
  readonly request: Share
  readonly reply: Share

  constructor(requests: Budget, replies: Budget) {
    this.request = new Share(requests)
    this.reply = new Share(replies)
  }

  /** Whether there is room for the message once it is parsed. */
  takeParsed(json: Buffer): boolean {
    return json.length < LEAST_MEASURED || this.request.takeWhole(parsedSizeOf(json))
  }

  get isCounted(): boolean {
    return this.request.held + this.reply.held > 0
  }

  release(): void {
    this.request.release()
    this.reply.release()
  }
}

/** The two totals that all of a transport's messages draw on. */
export class MemoryPool {
  readonly #requests: Budget
  readonly #replies: Budget

  constructor(limits: () => { max_total_request_size: number; max_unread_size: number }) {
    this.#requests = new Budget(() => limits().max_total_request_size)
    this.#replies = new Budget(() => limits().max_unread_size)
  }

  reserve(): MemoryReservation {
    return new MemoryReservation(this.#requests, this.#replies)
  }
}
