import type { Cancellation } from '../base/cancellation.ts'
import type { Wire } from '../json/wire.ts'

export interface Pending {
  id: Wire
  context: { readonly sender: string }
  cancellation: Cancellation
}

/**
 * The requests that `notifications/cancelled` can name. They are not kept in a `Set`, whose discarded tables hold on to
 * their entries until a full collection, and would so carry every call into the old generation.
 */
export class InFlight {
  readonly #pending: Pending[] = []

  get all(): readonly Pending[] {
    return this.#pending
  }

  add(pending: Pending): void {
    this.#pending.push(pending)
  }

  delete(pending: Pending): void {
    const index = this.#pending.indexOf(pending)
    if (index < 0) return
    this.#pending[index] = this.#pending.at(-1) as Pending
    this.#pending.pop()
  }

  /** Two clients that look alike may use one id. Then neither call is cancelled, rather than the wrong one. */
  cancel(id: Wire | undefined, sender: string): void {
    const named = this.#pending.filter((pending) => pending.id === id && pending.context.sender === sender)
    if (named.length === 1) named[0]?.cancellation.cancel()
  }
}
