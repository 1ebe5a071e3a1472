import type { Store } from './store.ts'

/** A record's next value, and how long it is kept. */
export interface Change<T> {
  /** `undefined` removes the record. */
  value: T | undefined
  /** In milliseconds from now. Default: until the record would have expired, and for a new one, for ever. */
  ttl?: number
}

/** Records of one kind. Each method is atomic across processes, and rejects with a refusal if the store is away. */
export class Table<T> {
  readonly #name: string
  readonly #store: Store

  constructor(name: string, store: Store) {
    this.#name = name
    this.#store = store
  }

  async get(key: string): Promise<T | undefined> {
    return this.update(key, () => undefined)
  }

  /** Without `ttl`, in milliseconds, the record stays for ever. */
  async set(key: string, value: T, ttl = Infinity): Promise<void> {
    await this.update(key, () => ({ value, ttl }))
  }

  /** Sets a record unless it exists, and gives whether it did. */
  async add(key: string, value: T, ttl = Infinity): Promise<boolean> {
    return (await this.update(key, (old) => (old === undefined ? { value, ttl } : undefined))) === undefined
  }

  /** Removes a record and gives it. Of several that try at once, one gets it. */
  take(key: string): Promise<T | undefined> {
    return this.update(key, () => ({ value: undefined }))
  }

  /**
   * Changes a record, and gives the value that it had. `decide` returns nothing to leave it alone, and is asked again
   * if someone else changed the record meanwhile.
   */
  update(key: string, decide: (old: T | undefined) => Change<T> | undefined): Promise<T | undefined> {
    return this.#store.use(async (driver, dataKey) => {
      const [table, name] = [dataKey.digest(this.#name), dataKey.digest(this.#name, key)]
      for (;;) {
        const row = await driver.get(table, name)
        const old = row && dataKey.decrypt<[string, T]>(row.value, name)?.[1]
        const change = decide(old)
        if (!change) return old
        const expiresAt = change.ttl === undefined ? (row?.expiresAt ?? Infinity) : Date.now() + change.ttl
        const next =
          change.value === undefined ? undefined : { value: dataKey.encrypt([key, change.value], name), expiresAt }
        if (await driver.compareAndSet(table, name, row?.value, next)) return old
      }
    })
  }

  /** Every record by its key, in no order. */
  list(): Promise<Map<string, T>> {
    return this.#store.use(async (driver, dataKey) => {
      const rows = await driver.list(dataKey.digest(this.#name))
      const entries = Array.from(rows, ([name, value]) => dataKey.decrypt<[string, T]>(value, name))
      return new Map(entries.filter((entry) => entry !== undefined))
    })
  }

  count(): Promise<number> {
    return this.#store.use((driver, dataKey) => driver.count(dataKey.digest(this.#name)))
  }
}
