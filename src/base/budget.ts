/** This much of each message is not counted, so that small calls go on while large ones are refused. */
const UNCOUNTED = 32 * 1024

/** Bounds the bytes that many messages hold at once. */
export class Budget {
  held = 0
  readonly limit: () => number

  constructor(limit: () => number) {
    this.limit = limit
  }
}

/** One message's part of a budget. */
export class Share {
  /** What it counts against the budget now. */
  held = 0
  readonly #budget: Budget
  #size = 0

  constructor(budget: Budget) {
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

  release(): void {
    this.#budget.held -= this.held
    this.held = 0
    this.#size = 0
  }
}
