import { remember } from '../base/lazy.ts'
import type { Caller, Identity, Person, RateLimit } from '../core/caller.ts'
import { ownValue } from '../json/value.ts'
import { AdmittedCaller } from './caller.ts'
import type { Counters } from './counters.ts'
import { isMember, personOf } from './person.ts'
import type { Claims } from './tokens.ts'

/** A consumer, or `oauth` for the bearers of other tokens. */
interface Subscriber {
  subscriptions: Record<string, { scopes?: string[]; read_only: boolean; rate_limit?: RateLimit }>
  credentials?: Caller['credentials']
}

interface Consumer extends Subscriber {
  keys: string[]
  client_ids: string[]
  groups: string[]
  people: string[]
}

/** The part of the config that says who may call. */
export interface AccessOptions {
  consumers?: Record<string, Consumer>
  oauth?: Subscriber & {
    issuer: string
    audience?: string | string[]
    audience_claim: string
    scope_prefix?: string
    groups_claim: string
  }
}

/** An authenticated caller's rights on one server. */
export type AuthResult = Caller | 'unsubscribed'

/** What a token says of its bearer. */
interface Bearer extends Pick<Identity, 'person' | 'token'> {
  clientId?: string
  /** Absent when the token says nothing of scopes. */
  scopes: string[] | undefined
}

/** A person's sign-in with one client. */
export interface SignedIn {
  person: Person
  scopes: string[] | undefined
}

/** A subscription's scopes are a consumer's grant, which its token can narrow, but only a ceiling for anyone else. */
function scopesOf({ kind }: Identity, listed: string[] | undefined, claimed: string[] | undefined): string[] {
  const held = kind === 'subject' ? claimed : listed
  const ceiling = kind === 'subject' ? listed : claimed
  return held?.filter((scope) => ceiling?.includes(scope) ?? true) ?? []
}

function hasClient({ client_ids }: Consumer, bearer: Bearer | undefined): boolean {
  return bearer?.clientId !== undefined && client_ids.includes(bearer.clientId)
}

/** The rights that the holders of keys and tokens have on one server. */
export class Subscribers {
  readonly #server: string
  readonly #oauth: AccessOptions['oauth']
  readonly #consumers: [string, Consumer][]
  readonly #counters: Counters
  readonly #byDigest = new Map<string, AuthResult>()
  readonly #byToken = new WeakMap<Claims | SignedIn, AuthResult>()

  constructor(server: string, { consumers = {}, oauth }: AccessOptions, counters: Counters) {
    this.#server = server
    this.#oauth = oauth
    this.#consumers = Object.entries(consumers)
    this.#counters = counters
    for (const [name, consumer] of this.#consumers) {
      const result = this.#callerFor({ kind: 'consumer', name }, consumer) ?? 'unsubscribed'
      for (const digest of consumer.keys) this.#byDigest.set(digest, result)
    }
  }

  get hasKeys(): boolean {
    return this.#byDigest.size > 0
  }

  holderOf(keyDigest: string): AuthResult | undefined {
    return this.#byDigest.get(keyDigest)
  }

  /** The bearer of a token of the `oauth` issuer: as their consumers, else as their own subject. */
  bearerOf(token: string, claims: Claims): AuthResult {
    return remember(this.#byToken, claims, () => {
      const oauth = this.#oauth as NonNullable<AccessOptions['oauth']>
      const { subject, clientId, payload } = claims
      const person = subject ? personOf(oauth.issuer, subject, payload, oauth.groups_claim) : undefined
      // Entra leaves the prefix out of its tokens, and Cognito keeps it.
      const prefix = oauth.scope_prefix ?? ''
      const scopes = claims.scopes?.map((scope) => (scope.startsWith(prefix) ? scope.slice(prefix.length) : scope))
      const bearer = { person, token, clientId, scopes }
      const member = this.#asConsumers(bearer)
      if (member || this.#consumers.some(([, consumer]) => hasClient(consumer, bearer))) return member ?? 'unsubscribed'
      return this.#callerFor({ kind: 'subject', name: subject, person, token }, oauth, bearer) ?? 'unsubscribed'
    })
  }

  memberOf(signedIn: SignedIn): AuthResult {
    return remember(this.#byToken, signedIn, () => this.#asConsumers(signedIn) ?? 'unsubscribed')
  }

  #asConsumers(bearer: Bearer): Caller | undefined {
    const { person, token } = bearer
    const memberships = this.#consumers.flatMap(([name, consumer]) => {
      const isClient = hasClient(consumer, bearer)
      if (!isClient && !(person && isMember(person, consumer))) return []
      return this.#callerFor({ kind: 'consumer', name, person, token }, consumer, bearer, !isClient) ?? []
    })
    return AdmittedCaller.join(memberships)
  }

  #callerFor(
    identity: Identity,
    { subscriptions, credentials }: Subscriber,
    bearer?: Bearer,
    countsEachPerson = false,
  ): AdmittedCaller | undefined {
    const subscription = ownValue(subscriptions, this.#server)
    if (!subscription) return undefined
    const { read_only: isReadOnly, rate_limit: rateLimit } = subscription
    const scopes = scopesOf(identity, subscription.scopes, bearer?.scopes)
    const obtainable = bearer ? (subscription.scopes ?? (identity.kind === 'subject' ? 'any' : [])) : []
    const rights = { scopes, obtainable, isReadOnly, rateLimit, countsEachPerson, credentials } as const
    return new AdmittedCaller(this.#server, identity, rights, this.#counters)
  }
}
