import type { Adapter, AdapterPayload } from 'oidc-provider'
import type { SignedIn } from '../access/subscribers.ts'
import { Refusal } from '../core/refusal.ts'
import { Cache } from '../store/cache.ts'
import type { Store } from '../store/store.ts'
import type { Table } from '../store/table.ts'
import { type Accounts, SIGN_IN_LIFETIME_MS } from './accounts.ts'
import { ClientAdapter, StoreAdapter } from './adapter.ts'

/** A client that a person has let in, as their account page shows it. */
export interface GrantSummary {
  client: string
  server: string
  grantedAt: number
}

interface KnownToken extends SignedIn {
  /** Its own id, its grant's and its account's. */
  dependsOn: unknown[]
  /** The path of its server. */
  audience: unknown
  expiresAt: number
}

function invalid(reason: string): Refusal {
  return new Refusal('invalid_token', `The credential is not valid: ${reason}.`)
}

/** What people have granted to clients, and the access tokens that stand for it. */
export class Grants {
  readonly clients: ClientAdapter
  readonly #store: Store
  readonly #accounts: Accounts
  readonly #tokens: Cache<KnownToken>

  constructor(store: Store, accounts: Accounts) {
    this.clients = new ClientAdapter(store)
    this.#store = store
    this.#accounts = accounts
    this.#tokens = new Cache(store)
    accounts.onChange = this.#forget
  }

  readonly adapterFor = (model: string): Adapter =>
    model === 'Client' ? this.clients : new StoreAdapter(model, this.#store, this.#forget)

  readonly #forget = (id: string): void => this.#tokens.deleteWhere(({ dependsOn }) => dependsOn.includes(id))

  /** Throws a refusal. A token that was used a moment ago needs no promise. */
  verify(token: string, serverPath: string): SignedIn | Promise<SignedIn> {
    const known = this.#tokens.get(token)
    if (known) return checked(known, serverPath)
    return this.#tokens.fill(token, () => this.#read(token)).then((found) => checked(found, serverPath))
  }

  async #read(token: string): Promise<KnownToken | undefined> {
    const found = await this.#find('AccessToken', token)
    if (!found) return undefined
    const { grantId = '', accountId = '', aud: audience, exp = 0 } = found
    const [grant, account] = await Promise.all([this.#find('Grant', grantId), this.#accounts.find(accountId)])
    if (!grant || !account) return undefined
    // A client that asked for none of the server's scopes has all that its person has.
    const scope = found.scope || Object.values(grant.resources ?? {}).join(' ')
    const scopes = scope ? scope.split(' ') : undefined
    return { person: account.person, scopes, audience, expiresAt: exp * 1000, dependsOn: [token, grantId, accountId] }
  }

  async record(accountId: string, grantId: string, summary: GrantSummary): Promise<void> {
    await this.#summaries(accountId).set(grantId, summary, SIGN_IN_LIFETIME_MS)
  }

  /** Those that are still in force, by id. */
  async list(accountId: string): Promise<Map<string, GrantSummary>> {
    const summaries = await this.#summaries(accountId).list()
    for (const id of summaries.keys()) if (!(await this.#find('Grant', id))) summaries.delete(id)
    return summaries
  }

  async revoke(accountId: string, grantId: string): Promise<void> {
    const summaries = this.#summaries(accountId)
    if (!(await summaries.get(grantId))) return
    await this.adapterFor('Grant').destroy(grantId)
    await summaries.take(grantId)
  }

  async #find(model: string, id: string): Promise<AdapterPayload | undefined> {
    return (await this.adapterFor(model).find(id)) ?? undefined
  }

  #summaries(accountId: string): Table<GrantSummary> {
    return this.#store.table(`grants ${accountId}`)
  }
}

function checked(token: KnownToken | undefined, serverPath: string): SignedIn {
  if (!token || token.expiresAt <= Date.now()) throw invalid('it is unknown, has expired or was revoked')
  if (token.audience !== serverPath) throw invalid('it was issued for another server')
  return token
}
