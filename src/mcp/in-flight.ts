import type { Cancellation } from '../base/cancellation.ts'
import type { Wire } from '../base/wire.ts'

export interface Pending {
  id: Wire
  line: { readonly sender: string }
  cancellation: Cancellation
}

/** The requests that `notifications/cancelled` can name. */
export class InFlight extends Set<Pending> {
  /** Two clients that look alike may use one id. Then neither call is cancelled, rather than the wrong one. */
  cancel(id: Wire | undefined, sender: string): void {
    const named = [...this].filter((pending) => pending.id === id && pending.line.sender === sender)
    if (named.length === 1) named[0]?.cancellation.cancel()
  }
}
