import { LRUCache } from 'lru-cache'
import { remember } from '../../base/lazy.ts'
import type { CallRecord } from '../../core/telemetry.ts'
import type { CallFilter, CallRow, Period, TrafficView } from '../views.ts'
import { isFailure, MOST_LISTED, matcherOf } from './filter.ts'

const KEPT_CALLS = 1000
const KEPT_FAILURES = { callers: 200, each: 100 }
const PERIOD_MS = 5000
const KEPT_PERIODS = 60

interface Entry {
  id: number
  at: number
  call: CallRecord
}

/** The last few entries. A new one takes the place of the oldest. */
class Recent {
  readonly #entries: Entry[] = []
  readonly #size: number
  #count = 0

  constructor(size: number) {
    this.#size = size
  }

  add(entry: Entry): void {
    this.#entries[this.#count++ % this.#size] = entry
  }

  oldestFirst(): Entry[] {
    const oldest = this.#count % this.#size
    return this.#entries.slice(oldest).concat(this.#entries.slice(0, oldest))
  }
}

function newestFirst(a: Entry, b: Entry): number {
  return b.id - a.id
}

function sizeOf(lists: Entry[][]): number {
  return lists.reduce((sum, list) => sum + list.length, 0)
}

function rowOf({ id, at, call }: Entry): CallRow {
  const { caller, server, api, tool, outcome, reason, status, milliseconds } = call
  const consumer = caller?.kind === 'consumer' ? caller.name : caller?.kind === 'subject' ? undefined : caller?.kind
  const person = caller?.subject
  return {
    id: `${id}`,
    at,
    server: server || undefined,
    consumer,
    person,
    api,
    tool,
    outcome,
    reason,
    status,
    milliseconds,
  }
}

/** Each caller's newest, then each one's next, and so on. Each list has its oldest first. */
function inTurns(lists: Entry[][]): Entry[] {
  const taken: Entry[] = []
  for (let turn = 1; turn <= KEPT_FAILURES.each && taken.length < MOST_LISTED; turn += 1) {
    taken.push(...lists.flatMap((list) => list.at(-turn) ?? []).sort(newestFirst))
  }
  return taken
}

/** Recent calls and their totals over time, in a fixed amount of memory. */
export class Traffic {
  /** By API: when a call last failed to reach it, if none has since. */
  readonly unreachableAt = new Map<string | undefined, number>()
  readonly #calls = new Recent(KEPT_CALLS)
  /** By caller, so that neither good calls nor another caller's failures push them out. */
  readonly #failures = new LRUCache<string, Recent>({ max: KEPT_FAILURES.callers })
  readonly #periods: Period[] = []
  #count = 0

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
    const entry = { id: this.#count++, at, call }
    this.#calls.add(entry)
    if (call.reason === 'backend_unreachable') this.unreachableAt.set(call.api, at)
    else if (call.outcome === 'ok' || call.status || call.reason === 'tool_error') this.unreachableAt.delete(call.api)
    if (!isFailure(call.outcome)) return
    period.errors += 1
    const { kind, name, subject } = call.caller ?? {}
    remember(this.#failures, `${kind} ${name} ${subject}`, () => new Recent(KEPT_FAILURES.each)).add(entry)
  }

  view(filter: CallFilter = {}, now = Date.now()): TrafficView {
    const matches = matcherOf(filter)
    const isWanted = (entry: Entry): boolean => matches(rowOf(entry))
    const failures = Array.from(this.#failures.values(), (recent) => recent.oldestFirst())
    const older = failures.map((list) => list.filter(({ id }) => id < this.#count - KEPT_CALLS))
    const kept = [this.#calls.oldestFirst(), ...older]
    const isByCaller = filter.outcome && isFailure(filter.outcome)
    const lists = (isByCaller ? failures : kept).map((list) => list.filter(isWanted))
    const found = isByCaller ? inTurns(lists) : lists.flat().sort(newestFirst)
    return {
      periodMs: PERIOD_MS,
      periods: Array.from({ length: KEPT_PERIODS }, (_, age) => this.#periodAt(now - age * PERIOD_MS)).reverse(),
      calls: found.slice(0, MOST_LISTED).sort(newestFirst).map(rowOf),
      total: sizeOf(lists),
      dropped: this.#count - sizeOf(kept),
    }
  }
}
