import { hash } from 'node:crypto'
import { headerOf, type ReceivedHeaders } from '../base/http.ts'
import type { Caller } from '../core/caller.ts'
import { Refusal } from '../core/refusal.ts'
import type { PersonalStore } from '../credentials/personal.ts'
import { AdmittedCaller } from './caller.ts'
import type { Counters } from './counters.ts'
import { type AccessOptions, type AuthResult, type SignedIn, Subscribers } from './subscribers.ts'
import type { TokenVerifier } from './tokens.ts'

/** The part of a server's config that its gate needs. */
interface GatedServer {
  path: string
  public: boolean
  readsCredentials: boolean
}

/** The gateway's own authorization server. */
export interface SignInService extends PersonalStore {
  /** Its issuer. */
  readonly url: string
  /** Throws a refusal. */
  verify(token: string, serverPath: string): SignedIn | Promise<SignedIn>
}

export interface GateServices {
  signIn?: SignInService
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
  /** Where clients sign in. They try only one, so `sign_in` comes before `oauth`. */
  readonly issuer: string | undefined
  /** Whoever runs the gateway: on stdio, on the command line and in the console. */
  readonly operator: Caller
  readonly #anonymous: Caller
  readonly #subscribers: Subscribers
  readonly #server: GatedServer
  readonly #oauth: AccessOptions['oauth']
  readonly #services: GateServices

  constructor(name: string, server: GatedServer, options: AccessOptions, services: GateServices) {
    this.hasAccessControl = (options.consumers ?? options.oauth ?? options.sign_in) !== undefined
    this.isPublic = server.public
    this.issuer = services.signIn?.url ?? options.oauth?.issuer
    this.operator = new AdmittedCaller(name, { kind: 'operator' }, { scopes: [], isLocal: true }, services.counters)
    this.#anonymous = new AdmittedCaller(
      name,
      { kind: 'anonymous' },
      { scopes: [], obtainable: this.issuer ? 'any' : [], isLocal: !this.hasAccessControl && !this.isPublic },
      services.counters,
    )
    this.#subscribers = new Subscribers(name, options, services)
    this.#server = server
    this.#oauth = options.oauth
    this.#services = services
  }

  /** `resource` gives the server's own URL, which a token must name as its audience. Throws a refusal. */
  admit(headers: ReceivedHeaders, resource: () => string): Caller | Promise<Caller> {
    if (!this.#server.readsCredentials) return this.#anonymous
    const bearer = /^bearer +(\S+)$/i.exec(headerOf(headers, 'authorization') ?? '')?.[1]
    const apiKey = headerOf(headers, 'x-api-key')
    const holder = this.#holderOf(apiKey) ?? this.#holderOf(bearer)
    if (holder) return this.#ifSubscribed(holder)
    const { tokens, signIn } = this.#services
    // Our own tokens have no dots, and every JWT does.
    if (bearer && signIn && !(tokens && bearer.includes('.'))) return this.#admitSignedIn(signIn, bearer)
    if (bearer && tokens) {
      const audience = { claim: this.#oauth?.audience_claim ?? 'aud', values: this.#oauth?.audience ?? resource() }
      return tokens.verify(bearer, audience).then(
        (claims) => this.#ifSubscribed(this.#subscribers.bearerOf(bearer, claims)),
        (refusal) => this.#turnAway(refusal),
      )
    }
    if (bearer ?? apiKey) return this.#turnAway(new Refusal('invalid_token', 'The key is not valid.'))
    return this.#turnAway(new Refusal('unauthenticated', 'Send a key or an access token as "Authorization: Bearer".'))
  }

  /** Scopes as a client must ask the issuer for them. */
  issuerScopes(scopes: readonly string[]): string[] {
    const prefix = (!this.#services.signIn && this.#oauth?.scope_prefix) || ''
    return scopes.map((scope) => prefix + scope)
  }

  #admitSignedIn(signIn: SignInService, token: string): Caller | Promise<Caller> {
    const admitted = (signedIn: SignedIn): Caller => this.#ifSubscribed(this.#subscribers.memberOf(signedIn))
    const refused = (error: unknown): Caller => {
      // While the store is away, a person is neither a stranger nor someone who should sign in again.
      if (error instanceof Refusal && error.kind !== 'unavailable') return this.#turnAway(error)
      throw error
    }
    try {
      const found = signIn.verify(token, this.#server.path)
      return found instanceof Promise ? found.then(admitted, refused) : admitted(found)
    } catch (error) {
      return refused(error)
    }
  }

  #holderOf(key: string | undefined): AuthResult | undefined {
    if (!key || !this.#subscribers.hasKeys) return undefined
    return this.#subscribers.holderOf(digestOf(key))
  }

  #ifSubscribed(result: AuthResult): Caller {
    return result instanceof Refusal ? this.#turnAway(result) : result
  }

  /** A public server turns nobody away: it takes them for anonymous. */
  #turnAway(refusal: Refusal): Caller {
    if (this.isPublic) return this.#anonymous
    throw refusal
  }
}
