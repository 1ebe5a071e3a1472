import type { Log } from '../../base/log.ts'
import { plural } from '../../base/text.ts'

const PERIOD_MS = 10_000
const MOST_IN_PERIOD = 200

/** What an API's servers write beside their messages, passed to the gateway's log at a bounded rate. */
export class ServerLog {
  readonly #log: Log
  readonly #api: string
  readonly #mask: (text: string) => string
  #count = 0

  constructor(log: Log, api: string, mask: (text: string) => string) {
    this.#log = log
    this.#api = api
    this.#mask = mask
  }

  write(level: keyof Log, line: string): void {
    if (this.#count === 0) setTimeout(() => this.#endPeriod(), PERIOD_MS).unref()
    this.#count += 1
    if (this.#count <= MOST_IN_PERIOD) this.#log[level](`${this.#api}: ${this.#mask(line)}`, { api: this.#api })
  }

  #endPeriod(): void {
    const skipped = this.#count - MOST_IN_PERIOD
    this.#count = 0
    if (skipped > 0) this.#log.warn(`${this.#api}: ${plural(skipped, 'more line')} left out.`, { api: this.#api })
  }
}
