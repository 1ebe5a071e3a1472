// Rate limits: what is allowed, and the counts of calls so far.

import { randomUUID } from 'node:crypto'
import type { Log } from '../base/log.ts'
import type { RateLimit } from '../core/caller.ts'
import type { SharedCounters } from './shared-counters.ts'

/** A limit, and the name of the counter that it applies to. */
export interface Allowance extends RateLimit {
  key: string
  /** Whose limit it is, as a refusal says it. */
  owner: string
}

/** An allowance that is used up, and how long until its window ends. */
export interface Excess {
  allowance: Allowance
  milliseconds: number
}

/** The number of calls is no part of the key, so that a count outlives a change of the limit. */
export function allowanceOf(counter: string, owner: string, { calls, seconds }: RateLimit): Allowance {
  return { key: `${counter}:${seconds}`, owner, calls, seconds }
}

/** The calls that this replica has admitted, in fixed windows, each opened by its first call. */
export class Windows {
  /** Tells this replica's counts from the others' in Redis. */
  readonly id = randomUUID()
  readonly #open = new Map<string, { calls: number; endsAt: number }>()

  keys(): string[] {
    return [...this.#open.keys()]
  }

  /** The calls so far, and the time that is left. Both are 0 where no window is open. */
  get(key: string): { calls: number; milliseconds: number } {
    const { calls = 0, endsAt = 0 } = this.#open.get(key) ?? {}
    const milliseconds = endsAt - performance.now()
    return milliseconds > 0 ? { calls, milliseconds } : { calls: 0, milliseconds: 0 }
  }

  set(key: string, calls: number, endsAt: number): void {
    const isNew = !this.#open.has(key)
    this.#open.set(key, { calls, endsAt })
    if (isNew) this.#dropWhenOver(key)
  }

  #dropWhenOver(key: string): void {
    const { milliseconds } = this.get(key)
    if (milliseconds > 0) setTimeout(() => this.#dropWhenOver(key), milliseconds).unref()
    else this.#open.delete(key)
  }

  /** Counts a call against all of the allowances or, if one is used up, against none. */
  take(allowances: readonly Allowance[]): Excess | undefined {
    for (const allowance of allowances) {
      const { calls, milliseconds } = this.get(allowance.key)
      if (calls >= allowance.calls) return { allowance, milliseconds }
    }
    const now = performance.now()
    for (const { key, seconds } of allowances) {
      const window = this.#open.get(key)
      if (window && now < window.endsAt) window.calls += 1
      else this.set(key, 1, now + seconds * 1000)
    }
    return undefined
  }
}

/** Counts calls against rate limits: in Redis while it answers, otherwise in this process. */
export class Counters {
  readonly #log: Log
  readonly #windows = new Windows()
  #shared: SharedCounters | undefined

  constructor(log: Log) {
    this.#log = log
  }

  /** Settles once Redis has answered or failed, so that a replica's first calls are counted with the others'. */
  async share(url: string | undefined): Promise<void> {
    if (url === this.#shared?.url) return
    this.close()
    if (url === undefined) return
    const { SharedCounters } = await import('./shared-counters.ts')
    this.#shared = new SharedCounters(url, this.#windows, this.#log)
    await this.#shared.connect()
  }

  /** Counts a call against all of the allowances or, if one is used up, against none. */
  async take(allowances: readonly Allowance[]): Promise<Excess | undefined> {
    if (!this.#shared) return this.#windows.take(allowances)
    return this.#shared.take(allowances).catch(() => this.#windows.take(allowances))
  }

  close(): void {
    this.#shared?.close()
    this.#shared = undefined
  }
}
