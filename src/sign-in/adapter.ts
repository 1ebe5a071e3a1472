import { type Adapter, type AdapterPayload, errors } from 'oidc-provider'
import type { Store } from '../store/store.ts'
import type { Table } from '../store/table.ts'

/** How long a refresh token still works after its first use, for clients that race. */
const GRACE_SECONDS = 30
/** For this long, a further use of a refresh token is noticed, and ends its sign-in. */
const USED_TOKEN_KEPT_MS = 86_400_000

const MAX_UNUSED_CLIENTS = 1000
const MAX_CLIENT_SIZE = 8192
const UNUSED_CLIENT_KEPT_MS = 30 * 86_400_000
const CLIENT_KEPT_MS = 400 * 86_400_000

function nowInSeconds(): number {
  return Date.now() / 1000
}

/** One of oidc-provider's models, in our store. */
export class StoreAdapter implements Adapter {
  readonly #table: Table<AdapterPayload>
  readonly #model: string
  readonly #onDestroy: (id: string) => void

  constructor(model: string, store: Store, onDestroy: (id: string) => void) {
    this.#table = store.table(`oauth ${model}`)
    this.#model = model
    this.#onDestroy = onDestroy
  }

  async upsert(id: string, payload: AdapterPayload, seconds: number): Promise<void> {
    // With no session, each authorization asks for consent, and may be for another account than the last.
    if (this.#model !== 'Session') await this.#table.set(id, payload, seconds * 1000)
  }

  async find(id: string): Promise<AdapterPayload | undefined> {
    const payload = await this.#table.get(id)
    const isInGrace = this.#model === 'RefreshToken' && nowInSeconds() < payload?.consumed + GRACE_SECONDS
    return isInGrace ? { ...payload, consumed: undefined } : payload
  }

  async consume(id: string): Promise<void> {
    const isRefreshToken = this.#model === 'RefreshToken'
    const ttl = isRefreshToken ? USED_TOKEN_KEPT_MS : undefined
    const before = await this.#table.update(id, (old) =>
      old && !old.consumed ? { value: { ...old, consumed: nowInSeconds() }, ttl } : undefined,
    )
    // Two requests can both find a code unused.
    if (!before || (before.consumed && !isRefreshToken)) throw new errors.InvalidGrant('already used')
  }

  async destroy(id: string): Promise<void> {
    await this.#table.take(id)
    this.#onDestroy(id)
  }

  /** Every use of a token looks for its grant, so destroying the grant is enough. */
  async revokeByGrantId(): Promise<void> {}

  async findByUid(): Promise<undefined> {}

  async findByUserCode(): Promise<undefined> {}
}

/** Anyone may register a client, so those that nobody has signed in with take turns in a fixed number of slots. */
export class ClientAdapter extends StoreAdapter {
  readonly #clients: Table<{ metadata: AdapterPayload; isUsed?: true }>
  readonly #slots: Table<string>
  readonly #counter: Table<number>

  constructor(store: Store) {
    super('Client', store, () => {})
    this.#clients = store.table('clients')
    this.#slots = store.table('client slots')
    this.#counter = store.table('counters')
  }

  override async upsert(id: string, metadata: AdapterPayload): Promise<void> {
    if (JSON.stringify(metadata).length > MAX_CLIENT_SIZE) {
      throw new errors.InvalidClientMetadata(`the metadata is longer than ${MAX_CLIENT_SIZE} characters`)
    }
    const slot = await this.#counter.update('clients', (old = 0) => ({ value: (old + 1) % MAX_UNUSED_CLIENTS }))
    const oldest = await this.#slots.update(String(slot ?? 0), () => ({ value: id, ttl: UNUSED_CLIENT_KEPT_MS }))
    if (oldest) await this.#clients.update(oldest, (old) => (old?.isUsed ? undefined : { value: undefined }))
    await this.#clients.set(id, { metadata }, UNUSED_CLIENT_KEPT_MS)
  }

  override async find(id: string): Promise<AdapterPayload | undefined> {
    return (await this.#clients.get(id))?.metadata
  }

  /** Keeps a client that someone has signed in with. */
  async keep(id: string): Promise<void> {
    await this.#clients.update(id, (old) => old && { value: { ...old, isUsed: true }, ttl: CLIENT_KEPT_MS })
  }
}
