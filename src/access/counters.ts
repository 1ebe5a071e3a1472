import type { Log } from '../base/log.ts'
import type { Allowance, Excess } from './allowance.ts'
import type { SharedCounters } from './shared-counters.ts'
import { Windows } from './windows.ts'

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
