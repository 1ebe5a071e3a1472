import { hash } from 'node:crypto'
import { personOf } from '../access/person.ts'
import type { SignInConfig } from '../config/sign-in.ts'
import { ownerOf, type Person } from '../core/caller.ts'
import { asOAuthFailure, type CodeFlow, OAuthFailure, type Tokens } from '../credentials/code-flow.ts'
import type { Connections } from '../credentials/connections.ts'
import { signInFlow } from '../credentials/discovery.ts'
import { signInKey } from '../credentials/personal.ts'
import type { Fetch } from '../http-client/fetch.ts'
import { isObject, type JsonObject, stringOf } from '../json/value.ts'
import type { Store } from '../store/store.ts'
import type { Table } from '../store/table.ts'

/** Someone who has signed in, as the provider last described them. */
export interface Account {
  /** A digest of `owner`, which may be shown to clients. */
  id: string
  owner: string
  person: Person
  /** What a page calls them. */
  name: string
}

/** The longest that a client stays signed in. */
export const SIGN_IN_LIFETIME_MS = 90 * 86_400_000

/** People's accounts, which come from the identity provider. */
export class Accounts {
  readonly flow: CodeFlow
  /** Called with the id of an account that was written. */
  onChange: (id: string) => void = () => {}
  readonly #config: SignInConfig
  readonly #connections: Connections
  readonly #fetch: Fetch
  readonly #table: Table<Account>

  constructor(config: SignInConfig, store: Store, connections: Connections, fetch: Fetch) {
    this.flow = signInFlow(config, fetch)
    this.#config = config
    this.#connections = connections
    this.#fetch = fetch
    this.#table = store.table('accounts')
  }

  async find(id: string): Promise<Account | undefined> {
    const account = await this.#table.get(id)
    return account?.person.issuer === this.#config.issuer ? account : undefined
  }

  /** Records a sign-in. Rejects with an `OAuthFailure`. */
  async signIn(tokens: Tokens): Promise<Account> {
    const account = this.#describe(await this.#readUser(tokens.access), tokens.claims)
    const key = signInKey(this.#config)
    // Google gives a refresh token only at the first consent.
    const refresh = tokens.refresh ?? (await this.#connections.read(account.owner, key))?.refresh
    await this.#connections.save(account.owner, key, { ...tokens, refresh })
    return this.#save(account)
  }

  /** Asks the provider again. Gives nothing if it no longer vouches for them, and rejects if it cannot say. */
  async refresh(id: string): Promise<Account | undefined> {
    const known = await this.find(id)
    if (!known) return undefined
    const key = signInKey(this.#config)
    const old = await this.#connections.read(known.owner, key)
    let tokens = old?.refresh ? await this.#connections.refresh(known.owner, key, old, this.flow) : old
    if (!tokens) return undefined
    let user = await this.#readUser(tokens.access)
    // Another client's refresh may have ended that token meanwhile.
    while (!user) {
      const latest = await this.#connections.readSettled(known.owner, key)
      if (!latest || latest.access === tokens.access) break
      tokens = latest
      user = await this.#readUser(tokens.access)
    }
    try {
      // Without a refresh, the ID token is the old one, and says nothing of the present.
      const account = this.#describe(user, tokens === old ? undefined : tokens.claims)
      return account.id === id ? await this.#save(account) : undefined
    } catch (error) {
      if (error instanceof OAuthFailure && error.isFinal) return undefined
      throw error
    }
  }

  async #save(account: Account): Promise<Account> {
    await this.#table.set(account.id, account, SIGN_IN_LIFETIME_MS)
    this.onChange(account.id)
    return account
  }

  #describe(user: JsonObject | undefined, idClaims: JsonObject | undefined): Account {
    const { issuer, subject_claim, groups_claim } = this.#config
    if (!user && !idClaims) throw new OAuthFailure('refused to say whose token it is', true)
    if (user && idClaims && user.sub !== idClaims.sub) throw new OAuthFailure('named two different people', true)
    const claims = { ...idClaims, ...user }
    // A flag vouches only for the address that it came with.
    if (user?.email !== undefined && user.email !== idClaims?.email) {
      Object.assign(claims, { email_verified: user.email_verified, xms_edov: undefined })
    }
    const stated = subject_claim ? claims[subject_claim] : (claims.sub ?? claims.id)
    // A longer number was rounded, and could be someone else's.
    const subject = Number.isSafeInteger(stated) ? String(stated) : stringOf(stated)
    if (!subject)
      throw new OAuthFailure(`gave no "${subject_claim ?? 'sub'}" for this user. Check sign_in.subject_claim`, true)
    const person = personOf(issuer, subject, claims, groups_claim)
    const owner = ownerOf({ kind: 'subject', person }) as string
    const name = stringOf(claims.preferred_username ?? claims.login ?? claims.email ?? claims.name) ?? subject
    return { id: hash('sha256', owner, 'base64url'), owner, person, name }
  }

  /** Gives nothing if the token is refused, as Entra's for another API are, or there is nowhere to ask. */
  async #readUser(token: string): Promise<JsonObject | undefined> {
    const { userinfo_endpoint: url } = (await this.flow.authority()).metadata
    if (!url) return undefined
    const headers = { authorization: `Bearer ${token}`, accept: 'application/json' }
    const response = await this.#fetch(url, { headers }).catch((error) => Promise.reject(asOAuthFailure(error)))
    // GitHub answers 403 past a rate limit, which the person's agents can use up.
    const isLimited = response.headers.has('retry-after') || response.headers.get('x-ratelimit-remaining') === '0'
    if (response.status === 401 || (response.status === 403 && !isLimited)) return undefined
    const user = response.ok && (await response.json().catch(() => undefined))
    if (isObject(user)) return user
    throw new OAuthFailure(`answered ${response.status}, and no JSON, when asked about the user`)
  }
}
