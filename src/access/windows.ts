import { randomUUID } from 'node:crypto'
import type { Allowance, Excess } from './allowance.ts'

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
