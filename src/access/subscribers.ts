import { remember } from '../base/lazy.ts'
import type { Caller, Identity, RateLimit } from '../core/caller.ts'
import { ownValue } from '../json/value.ts'
import { AdmittedCaller } from './caller.ts'
import type { Counters } from './counters.ts'
import type { Claims } from './tokens.ts'

type Subscriptions = Record<string, { scopes?: string[]; rate_limit?: RateLimit }>

/** The part of the config that says who may call. */
export interface AccessOptions {
  consumers?: Record<string, { keys: string[]; client_ids: string[]; subscriptions: Subscriptions }>
  oauth?: {
    issuer: string
    audience?: string | string[]
    audience_claim: string
    scope_prefix?: string
    subscriptions: Subscriptions
  }
}

/** An authenticated caller's rights on one server. */
export type AuthResult = Caller | 'unsubscribed'

/** A subscription's scopes are a consumer's grant, which its token can narrow, but only a ceiling for anyone else. */
function scopesOf({ kind }: Identity, listed: string[] | undefined, claimed: string[] | undefined): string[] {
  const held = kind === 'subject' ? claimed : listed
  const ceiling = kind === 'subject' ? listed : claimed
  return held?.filter((scope) => ceiling?.includes(scope) ?? true) ?? []
}

/** The rights that the holders of keys and tokens have on one server. */
export class Subscribers {
  readonly #server: string
  readonly #options: AccessOptions
  readonly #counters: Counters
  readonly #byDigest = new Map<string, AuthResult>()
  readonly #byClaims = new WeakMap<Claims, AuthResult>()
  readonly #byClient = new Map<string | undefined, { name: string; subscriptions: Subscriptions }>()

  constructor(server: string, options: AccessOptions, counters: Counters) {
    this.#server = server
    this.#options = options
    this.#counters = counters
    for (const [name, { keys, client_ids, subscriptions }] of Object.entries(options.consumers ?? {})) {
      const result = this.#resultFor({ kind: 'consumer', name }, subscriptions)
      for (const digest of keys) this.#byDigest.set(digest, result)
      for (const client of client_ids) this.#byClient.set(client, { name, subscriptions })
    }
  }

  get hasKeys(): boolean {
    return this.#byDigest.size > 0
  }

  holderOf(keyDigest: string): AuthResult | undefined {
    return this.#byDigest.get(keyDigest)
  }

  /** A token of a consumer's client counts as that consumer; any other, as its own subject. */
  bearerOf(token: string, claims: Claims): AuthResult {
    return remember(this.#byClaims, claims, () => {
      const consumer = this.#byClient.get(claims.clientId)
      const identity: Identity = consumer
        ? { kind: 'consumer', name: consumer.name, token }
        : { kind: 'subject', name: claims.subject, token }
      const { oauth } = this.#options
      // Entra leaves the prefix out of its tokens, and Cognito keeps it.
      const prefix = oauth?.scope_prefix ?? ''
      const scopes = claims.scopes?.map((scope) => (scope.startsWith(prefix) ? scope.slice(prefix.length) : scope))
      return this.#resultFor(identity, (consumer ?? oauth)?.subscriptions ?? {}, scopes)
    })
  }

  #resultFor(identity: Identity, subscriptions: Subscriptions, claimedScopes?: string[]): AuthResult {
    const subscription = ownValue(subscriptions, this.#server)
    if (!subscription) return 'unsubscribed'
    const scopes = scopesOf(identity, subscription.scopes, claimedScopes)
    const obtainable = identity.token ? (subscription.scopes ?? (identity.kind === 'subject' ? 'any' : [])) : []
    return new AdmittedCaller(
      this.#server,
      identity,
      { scopes, obtainable, rateLimit: subscription.rate_limit },
      this.#counters,
    )
  }
}
