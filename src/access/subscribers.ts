import { remember } from '../base/lazy.ts'
import type { Caller, Identity, Person } from '../core/caller.ts'
import { Refusal } from '../core/refusal.ts'
import { ownValue } from '../json/value.ts'
import { AdmittedCaller } from './caller.ts'
import { type Consumer, type ConsumerConfig, Directory, type Subscriber } from './directory.ts'
import type { GateServices } from './gate.ts'
import { personOf } from './person.ts'
import type { Claims } from './tokens.ts'

/** The part of the config that says who may call. */
export interface AccessOptions {
  consumers?: Record<string, ConsumerConfig>
  sign_in?: { issuer: string }
  oauth?: Subscriber & {
    issuer: string
    audience?: string | string[]
    audience_claim: string
    scope_prefix?: string
    groups_claim: string
  }
}

/** An authenticated caller's rights on one server, or the refusal for one who has none. */
export type AuthResult = Caller | Refusal

function unsubscribed(consumer: Consumer | undefined, person?: Person): Refusal {
  const subject = person?.subject
  const caller: Caller['label'] = { kind: consumer ? 'consumer' : 'subject', name: consumer?.name ?? subject, subject }
  return new Refusal('forbidden', 'You have no subscription to this server.', { caller })
}

/** What a token says of its bearer. */
interface Bearer extends Pick<Identity, 'person' | 'token'> {
  /** The consumer that lists the token's client. */
  client?: Consumer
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

/** The rights that the holders of keys and tokens have on one server. */
export class Subscribers {
  readonly #server: string
  readonly #oauth: AccessOptions['oauth']
  readonly #directory: Directory
  readonly #signInIssuer: string | undefined
  readonly #services: GateServices
  readonly #known = new WeakMap<Consumer | Claims | SignedIn, AuthResult>()

  constructor(server: string, { consumers, oauth, sign_in }: AccessOptions, services: GateServices) {
    this.#server = server
    this.#oauth = oauth
    this.#directory = Directory.of(consumers)
    this.#signInIssuer = sign_in?.issuer
    this.#services = services
  }

  get hasKeys(): boolean {
    return this.#directory.byKeyDigest.size > 0
  }

  holderOf(keyDigest: string): AuthResult | undefined {
    const consumer = this.#directory.byKeyDigest.get(keyDigest)
    if (!consumer) return undefined
    const { name } = consumer
    return remember(
      this.#known,
      consumer,
      () => this.#callerFor({ kind: 'consumer', name }, consumer) ?? unsubscribed(consumer),
    )
  }

  /** A consumer as one of its keys would admit it, for the operator to try a call with. */
  named(name: string, consumer: Subscriber): Caller | undefined {
    return this.#callerFor({ kind: 'consumer', name }, consumer)
  }

  /** The bearer of a token of the `oauth` issuer: as their consumers, else as their own subject. */
  bearerOf(token: string, claims: Claims): AuthResult {
    return remember(this.#known, claims, () => {
      const oauth = this.#oauth as NonNullable<AccessOptions['oauth']>
      const { subject, clientId, payload } = claims
      const person = subject ? personOf(oauth.issuer, subject, payload, oauth.groups_claim) : undefined
      // Entra leaves the prefix out of its tokens, and Cognito keeps it.
      const prefix = oauth.scope_prefix ?? ''
      const scopes = claims.scopes?.map((scope) => (scope.startsWith(prefix) ? scope.slice(prefix.length) : scope))
      const bearer = { person, token, client: this.#directory.byClient.get(clientId), scopes }
      const member = this.#asConsumers(bearer)
      if (member || bearer.client) return member ?? unsubscribed(bearer.client, person)
      return (
        this.#callerFor({ kind: 'subject', name: subject, person, token }, oauth, bearer) ?? this.#refusalOf(person)
      )
    })
  }

  memberOf(signedIn: SignedIn): AuthResult {
    return remember(this.#known, signedIn, () => this.#asConsumers(signedIn) ?? this.#refusalOf(signedIn.person))
  }

  #refusalOf(person: Person | undefined): Refusal {
    const [consumer] = person ? this.#directory.consumersOf(person) : []
    return unsubscribed(consumer, person)
  }

  #asConsumers(bearer: Bearer): Caller | undefined {
    const { person, token, client } = bearer
    const consumers = new Set([...(client ? [client] : []), ...(person ? this.#directory.consumersOf(person) : [])])
    const memberships = [...consumers]
      .sort((a, b) => a.index - b.index)
      .flatMap(
        (one) =>
          this.#callerFor({ kind: 'consumer', name: one.name, person, token }, one, bearer, one !== client) ?? [],
      )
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
    const { counters, signIn } = this.#services
    // The bearer of an `oauth` token can connect an account too, if the pages would know them as the same person.
    const personalStore = identity.person?.issuer === this.#signInIssuer ? signIn : undefined
    const rights = { scopes, obtainable, isReadOnly, rateLimit, countsEachPerson, credentials, personalStore } as const
    return new AdmittedCaller(this.#server, identity, rights, counters)
  }
}
