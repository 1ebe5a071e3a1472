import { hash } from 'node:crypto'
import { headerOf, type ReceivedHeaders } from '../base/http.ts'
import { ownValue } from '../base/json.ts'
import type { RateLimit } from '../base/permit.ts'
import { Refusal } from '../base/refusal.ts'
import { Caller, type Identity } from './caller.ts'
import type { Counters } from './counters.ts'
import type { Claims, TokenVerifier } from './tokens.ts'

type Subscriptions = Record<string, { scopes?: string[]; rate_limit?: RateLimit }>

/** The part of the config that says who may call. */
export interface AccessOptions {
  consumers?: Record<string, { keys: string[]; client_ids: string[]; subscriptions: Subscriptions }>
  oauth?: { issuer: string; audience?: string; subscriptions: Subscriptions }
}

export interface Services {
  counters: Counters
  tokens: TokenVerifier | undefined
}

export function digestOf(key: string): string {
  return hash('sha256', key)
}

/** Decides who is admitted to one server, and with what rights. */
export class Gate {
  /** Whether callers can prove who they are. */
  readonly hasAccessControl: boolean
  readonly isPublic: boolean
  readonly issuer: string | undefined
  /** Whoever runs the gateway: on stdio, on the command line and in the console. */
  readonly operator: Caller
  readonly #server: string
  readonly #options: AccessOptions
  readonly #services: Services
  readonly #anonymous: Caller
  /** Null stands for a known caller with no subscription to this server. */
  readonly #byKey = new Map<string, Caller | null>()
  readonly #byClaims = new WeakMap<Claims, Caller | null>()
  readonly #consumerOfClient = new Map<string | undefined, string>()
  readonly #readsCredentials: boolean

  constructor(server: string, isPublic: boolean, options: AccessOptions, services: Services) {
    const { consumers = {}, oauth } = options
    this.#server = server
    this.#options = options
    this.#services = services
    this.hasAccessControl = (options.consumers ?? oauth) !== undefined
    this.isPublic = isPublic
    this.issuer = oauth?.issuer
    this.operator = new Caller(server, { kind: 'operator' }, { scopes: [] }, services.counters)
    this.#anonymous = new Caller(server, { kind: 'anonymous' }, { scopes: [] }, services.counters)
    for (const [name, { keys, client_ids, subscriptions }] of Object.entries(consumers)) {
      const caller = this.#subscriber({ kind: 'consumer', name }, subscriptions, (granted = []) => granted)
      for (const key of keys) this.#byKey.set(key, caller)
      for (const client of client_ids) this.#consumerOfClient.set(client, name)
    }
    const isSubscribed = [...Object.values(consumers), oauth].some(
      (holder) => holder && ownValue(holder.subscriptions, server),
    )
    this.#readsCredentials = this.hasAccessControl && (!isPublic || isSubscribed)
  }

  #subscriber(
    identity: Identity,
    subscriptions: Subscriptions,
    scopesFrom: (granted?: string[]) => string[],
  ): Caller | null {
    const subscription = ownValue(subscriptions, this.#server)
    if (!subscription) return null
    const rights = { scopes: scopesFrom(subscription.scopes), rateLimit: subscription.rate_limit }
    return new Caller(this.#server, identity, rights, this.#services.counters)
  }

  /** Where both the token and the subscription state scopes, a caller has those that they share. */
  #bearerOf(token: string, { subject, clientId, scopes }: Claims): Caller | null {
    const shared = (granted: string[]): string[] => granted.filter((scope) => scopes?.includes(scope) ?? true)
    const name = this.#consumerOfClient.get(clientId)
    if (name !== undefined) {
      const subscriptions = this.#options.consumers?.[name]?.subscriptions ?? {}
      return this.#subscriber({ kind: 'consumer', name, token }, subscriptions, (granted = []) => shared(granted))
    }
    const subscriptions = this.#options.oauth?.subscriptions ?? {}
    return this.#subscriber({ kind: 'subject', name: subject, token }, subscriptions, (granted) =>
      granted ? shared(granted) : (scopes ?? []),
    )
  }

  #subscribed(caller: Caller | null): Caller {
    if (caller) return caller
    if (this.isPublic) return this.#anonymous
    throw new Refusal('forbidden', 'You have no subscription to this server.')
  }

  /** `resource` gives the server's own URL, which a token must name as its audience. Throws a refusal. */
  admit(headers: ReceivedHeaders, resource: () => string): Caller | Promise<Caller> {
    if (!this.#readsCredentials) return this.#anonymous
    const bearer = /^bearer +(\S+)$/i.exec(headerOf(headers, 'authorization') ?? '')?.[1]
    const apiKey = headerOf(headers, 'x-api-key')
    for (const key of this.#byKey.size > 0 ? [apiKey, bearer] : []) {
      const caller = key ? this.#byKey.get(digestOf(key)) : undefined
      if (caller !== undefined) return this.#subscribed(caller)
    }
    const { tokens } = this.#services
    if (bearer && tokens) return this.#admitToken(tokens, bearer, this.#options.oauth?.audience ?? resource())
    if (this.isPublic) return this.#anonymous
    if (bearer ?? apiKey) throw new Refusal('invalid_token', 'The key is not valid.')
    throw new Refusal('unauthenticated', 'Send a key or an access token as "Authorization: Bearer".')
  }

  async #admitToken(tokens: TokenVerifier, token: string, audience: string): Promise<Caller> {
    let claims: Claims
    try {
      claims = await tokens.verify(token, audience)
    } catch (error) {
      if (this.isPublic) return this.#anonymous
      throw error
    }
    if (!this.#byClaims.has(claims)) this.#byClaims.set(claims, this.#bearerOf(token, claims))
    return this.#subscribed(this.#byClaims.get(claims) ?? null)
  }
}
