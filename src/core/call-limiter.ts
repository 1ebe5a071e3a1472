import type { Caller } from './caller.ts'
import { Refusal } from './refusal.ts'

/** Among several callers, one may hold this many calls for each that is still free: at most three quarters. */
const HELD_PER_FREE = 3

function busy(message: string): Refusal {
  return new Refusal('unavailable', `${message} (max_calls_in_flight).`, { retryAfterSeconds: 1 })
}

/** Counts one API's calls in flight. A call past the limit is refused at once, so that no queue can grow. */
export class CallLimiter {
  limit = Infinity
  /** Whether the gateway has several callers, so that none may take every call. */
  isShared = false
  inFlight = 0
  readonly #byCaller = new Map<string, number>()

  /** Throws a refusal, or counts a call until `leave` is called with what it returns. */
  enter({ identity }: Caller): string | undefined {
    const free = this.limit - this.inFlight
    if (free <= 0) throw busy('This API has too many calls in flight')
    const name = this.isShared && identity.kind !== 'operator' ? (identity.name ?? '') : undefined
    if (name !== undefined) {
      const held = this.#byCaller.get(name) ?? 0
      if (held > 0 && (free === 1 || held >= free * HELD_PER_FREE)) {
        throw busy("You have your share of this API's calls in flight, and the rest is kept for others")
      }
      this.#byCaller.set(name, held + 1)
    }
    this.inFlight += 1
    return name
  }

  leave(name: string | undefined): void {
    this.inFlight -= 1
    if (name === undefined) return
    const held = (this.#byCaller.get(name) as number) - 1
    if (held > 0) this.#byCaller.set(name, held)
    else this.#byCaller.delete(name)
  }
}
