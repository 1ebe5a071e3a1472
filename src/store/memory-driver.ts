import { remember } from '../base/lazy.ts'
import type { Driver, Row } from './driver.ts'

const SWEEP_EVERY_MS = 60_000

/** Keeps records for as long as the process runs. */
export class MemoryDriver implements Driver {
  readonly place = 'memory'
  readonly cacheTime = 60_000
  readonly #tables = new Map<string, Map<string, Row>>()
  #sweptAt = Date.now()

  async get(table: string, key: string): Promise<Row | undefined> {
    return this.#read(table, key)
  }

  async compareAndSet(table: string, key: string, expected: string | undefined, next?: Row): Promise<boolean> {
    if (Date.now() - this.#sweptAt > SWEEP_EVERY_MS) this.#sweep()
    if (this.#read(table, key)?.value !== expected) return false
    if (next) remember(this.#tables, table, () => new Map()).set(key, next)
    else this.#tables.get(table)?.delete(key)
    return true
  }

  async list(table: string): Promise<Map<string, string>> {
    const rows = [...(this.#tables.get(table) ?? [])].filter(([, row]) => row.expiresAt > Date.now())
    return new Map(rows.map(([key, { value }]) => [key, value]))
  }

  async count(table: string): Promise<number> {
    return (await this.list(table)).size
  }

  close(): void {
    this.#tables.clear()
  }

  #read(table: string, key: string): Row | undefined {
    const row = this.#tables.get(table)?.get(key)
    return row && row.expiresAt > Date.now() ? row : undefined
  }

  #sweep(): void {
    this.#sweptAt = Date.now()
    for (const [table, rows] of this.#tables) {
      for (const [key, { expiresAt }] of rows) if (expiresAt <= this.#sweptAt) rows.delete(key)
      if (rows.size === 0) this.#tables.delete(table)
    }
  }
}
