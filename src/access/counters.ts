import type { Log } from '../base/log.ts'
import type { Allowance, Excess } from './allowance.ts'
import type { SharedCounters } from './shared-counters.ts'

interface Window {
  calls: number
  endsAt: number
}

/** Calls in fixed windows, each opened by its first call: in Redis while it answers, otherwise in this process. */
export class Counters {
  readonly #log: Log
  readonly #windows = new Map<string, Window>()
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
    this.#shared = new SharedCounters(url, this.#log)
    await this.#shared.connect()
  }

  /** Counts a call against all of the allowances or, if one is used up, against none. */
  async take(allowances: readonly Allowance[]): Promise<Excess | undefined> {
    let excess: Excess | undefined
    try {
      excess = this.#shared ? await this.#shared.take(allowances) : this.#excessOf(allowances)
    } catch {
      excess = this.#excessOf(allowances)
    }
    // Calls that Redis admits are counted here too, so that losing it gives nobody a fresh allowance.
    if (!excess) for (const allowance of allowances) this.#count(allowance)
    return excess
  }

  #excessOf(allowances: readonly Allowance[]): Excess | undefined {
    for (const allowance of allowances) {
      const { calls = 0, endsAt = 0 } = this.#windows.get(allowance.key) ?? {}
      const milliseconds = endsAt - performance.now()
      if (calls >= allowance.calls && milliseconds > 0) return { allowance, milliseconds }
    }
    return undefined
  }

  #count({ key, seconds }: Allowance): void {
    const now = performance.now()
    const open = this.#windows.get(key)
    if (open && now < open.endsAt) {
      open.calls += 1
      return
    }
    const window = { calls: 1, endsAt: now + seconds * 1000 }
    this.#windows.set(key, window)
    setTimeout(() => {
      if (this.#windows.get(key) === window) this.#windows.delete(key)
    }, seconds * 1000).unref()
  }

  close(): void {
    this.#shared?.close()
    this.#shared = undefined
  }
}
