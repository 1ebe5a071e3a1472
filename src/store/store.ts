import { FerruleError, messageOf } from '../base/error.ts'
import { lazy } from '../base/lazy.ts'
import { Refusal } from '../core/refusal.ts'
import type { Driver } from './driver.ts'
import { DataKey, type WrappedKey } from './encryption.ts'
import { Table } from './table.ts'

const FORMAT_VERSION = 1
/** The one record that is not encrypted. */
const HEADER = ['header', 'header'] as const

interface Header extends WrappedKey {
  version: number
}

export interface Secrets {
  secret: string
  previous_secret?: string
}

/** What the gateway keeps: encrypted records in tables. It opens at its first use. */
export class Store {
  /** Without one, whoever can read the store can decrypt it, so it must hold no token. */
  readonly hasSecret: boolean
  readonly #driver: () => Promise<Driver>
  readonly #secrets: Secrets
  #opened: Driver | undefined
  #key: DataKey | undefined
  #check: { key: Promise<DataKey>; until: number } | undefined

  constructor(connect: () => Promise<Driver>, secrets: Secrets | undefined) {
    this.hasSecret = secrets !== undefined
    this.#secrets = secrets ?? { secret: 'none' }
    this.#driver = lazy(async () => {
      this.#opened = await connect()
      return this.#opened
    })
  }

  /** How long what was read may be reused, in milliseconds, though another process may have changed it. */
  get cacheTime(): number {
    return this.#opened?.cacheTime ?? 0
  }

  /** Values go through JSON. The name may hold anything, such as a caller's `owner`. */
  table<T>(name: string): Table<T> {
    return new Table(name, this)
  }

  /** Rejects with a `FerruleError` for a wrong path or secret. A Redis that is away is no mistake of the config's. */
  async open(): Promise<void> {
    await this.use(async () => {}).catch((error) => {
      if (!(error instanceof Refusal)) throw error
    })
  }

  /** A secret for one purpose, the same on every replica and after a change of the store's own. */
  secretFor(purpose: string): Promise<string> {
    return this.use(async (_, key) => key.digest('secret', purpose, ''))
  }

  /** For `Table`. Rejects with a refusal if the driver fails. */
  async use<T>(action: (driver: Driver, key: DataKey) => Promise<T>): Promise<T> {
    const driver = await this.#driver()
    try {
      return await action(driver, await this.#checkedKey(driver))
    } catch (error) {
      if (error instanceof FerruleError || error instanceof Refusal) throw error
      this.#check = undefined
      const message = `The gateway's store is out of reach (${messageOf(error)}).`
      throw new Refusal('unavailable', message, { retryAfterSeconds: 1 })
    }
  }

  close(): void {
    this.#opened?.close()
  }

  /** The header is read again now and then: a Redis that lost its data may have been given a new key. */
  #checkedKey(driver: Driver): Promise<DataKey> {
    if (!this.#check || this.#check.until < Date.now()) {
      this.#check = { key: this.#readKey(driver), until: Date.now() + driver.cacheTime }
    }
    return this.#check.key
  }

  async #readKey(driver: Driver): Promise<DataKey> {
    for (;;) {
      const written = (await driver.get(...HEADER))?.value
      const { key, isWrapped } = written
        ? await this.#unwrap(JSON.parse(written), driver.place)
        : { key: this.#key ?? new DataKey(), isWrapped: false }
      if (!isWrapped) {
        const header: Header = { version: FORMAT_VERSION, ...(await key.wrap(this.#secrets.secret)) }
        const row = { value: JSON.stringify(header), expiresAt: Infinity }
        if (!(await driver.compareAndSet(...HEADER, written, row))) continue
      }
      this.#key = key
      return key
    }
  }

  async #unwrap(header: Header, place: string): Promise<{ key: DataKey; isWrapped: boolean }> {
    const fail = (reason: string): FerruleError => new FerruleError('invalid_config', `The store in ${place} ${reason}`)
    if (header.version !== FORMAT_VERSION) {
      throw fail(`has format ${header.version}, and this version of Ferrule reads format ${FORMAT_VERSION}.`)
    }
    const { secret, previous_secret } = this.#secrets
    const current = this.#key?.id === header.id ? this.#key : await DataKey.unwrap(header, secret)
    const key = current ?? (previous_secret ? await DataKey.unwrap(header, previous_secret) : undefined)
    if (key) return { key, isWrapped: current !== undefined }
    throw fail(
      'was written with another secret, and is left as it is. To change store.secret, put the old one in store.previous_secret.',
    )
  }
}
