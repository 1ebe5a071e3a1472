/** A record as it is kept: its value is already encrypted. */
export interface Row {
  value: string
  /** In milliseconds since the epoch. `Infinity` for a record that stays. */
  expiresAt: number
}

/** Where the store's records are kept. A driver never returns a record that has expired. */
export interface Driver {
  /** Names the place in messages. It holds no password. */
  readonly place: string
  /** How long a process may reuse what it read, in milliseconds, though another may have changed it. */
  readonly cacheTime: number
  get(table: string, key: string): Promise<Row | undefined>
  /** In one step: if the record's value is `expected`, replaces it with `next`. `undefined` stands for no record. */
  compareAndSet(table: string, key: string, expected: string | undefined, next: Row | undefined): Promise<boolean>
  list(table: string): Promise<Map<string, string>>
  count(table: string): Promise<number>
  close(): void
}
