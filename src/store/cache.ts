import { LRUCache } from 'lru-cache'
import type { Store } from './store.ts'

const MAX_ENTRIES = 20_000

/** Keeps what each call would read from the store. Another process's change shows after the store's `cacheTime`. */
export class Cache<T> {
  readonly #store: Store
  readonly #entries = new LRUCache<string, { value: T; until: number }>({ max: MAX_ENTRIES })
  #changes = 0

  constructor(store: Store) {
    this.#store = store
  }

  get(key: string): T | undefined {
    const entry = this.#entries.get(key)
    return entry && Date.now() < entry.until ? entry.value : undefined
  }

  /** Keeps what `read` gives, unless something was forgotten meanwhile: then it may be out of date already. */
  async fill(key: string, read: () => Promise<T | undefined>): Promise<T | undefined> {
    const changes = this.#changes
    const value = await read()
    if (value === undefined) this.#entries.delete(key)
    else if (changes === this.#changes) this.#entries.set(key, { value, until: Date.now() + this.#store.cacheTime })
    return value
  }

  /** Call this, or `deleteWhere`, after a write. */
  delete(key: string): void {
    this.#changes += 1
    this.#entries.delete(key)
  }

  deleteWhere(isOutdated: (value: T) => boolean): void {
    this.#changes += 1
    for (const [key, { value }] of [...this.#entries]) if (isOutdated(value)) this.#entries.delete(key)
  }
}
