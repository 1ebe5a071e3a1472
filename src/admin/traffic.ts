import type { CallRecord } from '../core/telemetry.ts'
import type { CallRow, Period, TrafficView } from './views.ts'

const KEPT_CALLS = 200
const PERIOD_MS = 5000
const KEPT_PERIODS = 60

/** The last few calls. A new one takes the place of the oldest. */
class Recent {
  readonly #calls: { id: number; at: number; call: CallRecord }[] = []
  #count = 0

  add(call: CallRecord, at: number): void {
    const id = this.#count++
    this.#calls[id % KEPT_CALLS] = { id, at, call }
  }

  rows(): CallRow[] {
    return this.#calls
      .toSorted((a, b) => b.id - a.id)
      .map(({ id, at, call }) => ({ ...call, id, at, caller: call.caller?.name ?? call.caller?.kind }))
  }
}

/** Recent calls and their totals over time, in a fixed amount of memory. */
export class Traffic {
  readonly #calls = new Recent()
  /** Kept apart, so that a flood of good calls does not push them out. */
  readonly #failures = new Recent()
  readonly #periods: Period[] = []

  #periodAt(time: number): Period {
    const index = Math.floor(time / PERIOD_MS)
    const start = index * PERIOD_MS
    let period = this.#periods[index % KEPT_PERIODS]
    if (period?.start !== start) {
      period = { start, calls: 0, errors: 0, totalMs: 0, slowestMs: 0 }
      this.#periods[index % KEPT_PERIODS] = period
    }
    return period
  }

  record(call: CallRecord, at = Date.now()): void {
    const period = this.#periodAt(at)
    period.calls += 1
    period.totalMs += call.milliseconds
    period.slowestMs = Math.max(period.slowestMs, call.milliseconds)
    this.#calls.add(call, at)
    if (call.outcome === 'ok' || call.outcome === 'waiting') return
    period.errors += 1
    this.#failures.add(call, at)
  }

  view(now = Date.now()): TrafficView {
    const periods = Array.from({ length: KEPT_PERIODS }, (_, age) => this.#periodAt(now - age * PERIOD_MS)).reverse()
    return { periodMs: PERIOD_MS, periods, calls: this.#calls.rows(), failures: this.#failures.rows() }
  }
}
