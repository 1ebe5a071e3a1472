// The memory accounting. A budget is one of the config's totals, and each message or answer holds a share of one.
import { parsedSizeOf } from '../json/large.ts'
import { Refusal } from './refusal.ts'
import { errorResult, sizeOfResult, type ToolResult } from './result.ts'

/** This much of each message is not counted, so that small calls go on while large ones are refused. */
const UNCOUNTED = 32 * 1024

/** Bounds the bytes that many messages hold at once. */
export class MemoryBudget {
  held = 0
  readonly limit: () => number

  constructor(limit: () => number) {
    this.limit = limit
  }
}

/** One message's or answer's part of a budget. */
export class MemoryShare {
  /** What it counts against the budget now. */
  held = 0
  readonly #budget: MemoryBudget
  #size = 0

  constructor(budget: MemoryBudget) {
    this.#budget = budget
  }

  /** Whether there was room. The piece that crosses the limit is let in, so that no piece is too large by itself. */
  take(bytes: number): boolean {
    const size = this.#size + bytes
    if (size > UNCOUNTED) {
      if (this.#budget.held >= this.#budget.limit()) return false
      this.#budget.held += size - this.held
      this.held = size
    }
    this.#size = size
    return true
  }

  /** The same for a piece that may be as large as the limit. It must fit, unless nothing else is held. */
  takeWhole(bytes: number): boolean {
    const { held, limit } = this.#budget
    if (this.#size + bytes > UNCOUNTED && held > this.held && held + bytes > limit()) return false
    // Alone, it leaves room for the rest of its own message.
    return this.take(Math.min(bytes, Math.floor(limit() / 2)))
  }

  /** Takes the bytes only if this share is counted already, and the budget stays nearly empty. */
  takeSpare(bytes: number): boolean {
    return this.held > 0 && this.#budget.held + bytes < this.#budget.limit() / 4 && this.take(bytes)
  }

  release(): void {
    this.#budget.held -= this.held
    this.held = 0
    this.#size = 0
  }
}

export const NO_ROOM_FOR_REQUEST = new Refusal(
  'unavailable',
  'Too many large messages are in progress (max_total_request_size).',
  { retryAfterSeconds: 1 },
)

const UNREAD = 'too much is waiting for clients to read it (max_unread_size)'
export const NO_ROOM_FOR_REPLY = new Refusal('unavailable', `The gateway is busy: ${UNREAD}.`, { retryAfterSeconds: 1 })
/** A call that has run gets no refusal, which would invite a repeat. */
const NO_ROOM_FOR_RESULT = `The result was dropped: ${UNREAD}. The request may have been carried out; check before you repeat it.`

/** A smaller message cannot grow to much, and is not measured. */
const LEAST_MEASURED = 8 * 1024
/** How many times its size the densest JSON takes once it is parsed. */
const MOST_GROWTH = 32

/** The memory that one message takes, from its first byte until its reply is written out. */
export class MemoryReservation {
  /** The message as bytes and as parsed, and the backend's request. */
  readonly request: MemoryShare
  readonly reply: MemoryShare

  constructor(requests: MemoryBudget, replies: MemoryBudget) {
    this.request = new MemoryShare(requests)
    this.reply = new MemoryShare(replies)
  }

  /** Whether there is room for the message once it is parsed. */
  takeParsed(json: Buffer): boolean {
    // Measuring costs a pass over the message, so while there is room to spare the worst is assumed instead.
    if (json.length < LEAST_MEASURED || this.request.takeSpare(json.length * MOST_GROWTH)) return true
    return this.request.takeWhole(parsedSizeOf(json))
  }

  /** The result or, if there is no room for it, an error in its place. */
  takeResult(result: ToolResult): ToolResult {
    if (this.reply.take(sizeOfResult(result))) return result
    return { ...errorResult(NO_ROOM_FOR_RESULT, 'limit_exceeded'), status: result.status }
  }

  get isCounted(): boolean {
    return this.request.held + this.reply.held > 0
  }

  release(): void {
    this.request.release()
    this.reply.release()
  }
}

/** The two budgets that all of a transport's messages share. */
export class MemoryPool {
  readonly #requests: MemoryBudget
  readonly #replies: MemoryBudget

  constructor(limits: () => { max_total_request_size: number; max_unread_size: number }) {
    this.#requests = new MemoryBudget(() => limits().max_total_request_size)
    this.#replies = new MemoryBudget(() => limits().max_unread_size)
  }

  reserve(): MemoryReservation {
    return new MemoryReservation(this.#requests, this.#replies)
  }
}
