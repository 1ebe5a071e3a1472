import { setTimeout as sleep } from 'node:timers/promises'
import { remember } from '../base/lazy.ts'
import { OAUTH_TIMEOUT_MS } from '../http-client/fetch.ts'
import { Cache } from '../store/cache.ts'
import type { Store } from '../store/store.ts'
import type { Table } from '../store/table.ts'
import type { CodeFlow, OAuthFailure, Tokens } from './code-flow.ts'

/** One person's credential for one backend, or their tokens from the identity provider. */
export interface Connection extends Tokens {
  /** The API's name. Absent for the identity provider. */
  api?: string
  connectedAt: number
  /** Until then, some process is refreshing it. */
  lockedUntil?: number
}

const LOCK_MS = OAUTH_TIMEOUT_MS + 4000
const POLL_MS = 50
/** Counted from the last refresh. */
const KEPT_MS = 400 * 86_400_000

/** People's own credentials, by owner and key. */
export class Connections {
  readonly #store: Store
  readonly #onChange: () => void
  readonly #cache: Cache<Connection>
  readonly #refreshing = new Map<string, Promise<Connection | undefined>>()

  /** `onChange` is called when a person has connected an API, or removed one. */
  constructor(store: Store, onChange: () => void = () => {}) {
    this.#onChange = onChange
    this.#store = store
    this.#cache = new Cache(store)
  }

  /** From memory, if it was read a moment ago. */
  recall(owner: string, key: string): Connection | undefined {
    return this.#cache.get(owner + key)
  }

  read(owner: string, key: string): Promise<Connection | undefined> {
    return this.#cache.fill(owner + key, () => this.#table(owner).get(key))
  }

  /** As `read`, once no refresh of it is under way. */
  async readSettled(owner: string, key: string): Promise<Connection | undefined> {
    for (;;) {
      const connection = await this.read(owner, key)
      if ((connection?.lockedUntil ?? 0) < Date.now()) return connection
      await sleep(POLL_MS)
    }
  }

  list(owner: string): Promise<Map<string, Connection>> {
    return this.#table(owner).list()
  }

  async save(owner: string, key: string, tokens: Tokens, api?: string): Promise<void> {
    await this.#table(owner).set(key, { ...tokens, api, connectedAt: Date.now() }, KEPT_MS)
    this.#cache.delete(owner + key)
    if (api) this.#onChange()
  }

  async remove(owner: string, key: string): Promise<void> {
    await this.#table(owner).take(key)
    this.#cache.delete(owner + key)
    this.#onChange()
  }

  /**
   * The connection that replaces `old`, or nothing if its authorization has ended. Many servers end it when a refresh
   * token is used twice, so of all the calls and replicas that ask at once, one refreshes and the others wait.
   */
  refresh(owner: string, key: string, old: Connection, flow: CodeFlow): Promise<Connection | undefined> {
    const id = owner + key + old.access
    return remember(this.#refreshing, id, () =>
      this.#refresh(this.#table(owner), key, old, flow).finally(() => {
        this.#refreshing.delete(id)
        this.#cache.delete(owner + key)
      }),
    )
  }

  async #refresh(
    table: Table<Connection>,
    key: string,
    old: Connection,
    flow: CodeFlow,
  ): Promise<Connection | undefined> {
    const isOld = (one?: Connection): one is Connection =>
      one?.access === old.access && one.renewAt === old.renewAt && one.refresh === old.refresh
    // Discovery may be slow, and must not use up the lock's time.
    await flow.authority()
    for (;;) {
      const now = Date.now()
      const isFree = (one?: Connection): one is Connection => isOld(one) && (one.lockedUntil ?? 0) < now
      const found = await table.update(key, (one) =>
        isFree(one) ? { value: { ...one, lockedUntil: now + LOCK_MS } } : undefined,
      )
      if (!isOld(found)) return found
      if ((found.lockedUntil ?? 0) < now) break
      await sleep(POLL_MS)
    }
    const { api, connectedAt } = old
    let next: Connection | undefined
    let kept: Connection | undefined = { ...old, lockedUntil: undefined }
    try {
      kept = next = { ...(await flow.refresh(old)), api, connectedAt }
    } catch (error) {
      const { isFinal, code } = error as OAuthFailure
      if (!isFinal) throw error
      // Any other refusal may come of a mistake in the config, which must not cost people their connections.
      if (code === 'invalid_grant') kept = undefined
    } finally {
      // Meanwhile its owner may have removed it, or connected again.
      const found = await table.update(key, (one) => (isOld(one) ? { value: kept, ttl: KEPT_MS } : undefined))
      if (!isOld(found)) next = found
    }
    return next
  }

  #table(owner: string): Table<Connection> {
    return this.#store.table(`connections ${owner}`)
  }
}
