import { waitForSlice } from '../base/pace.ts'
import type { SharedCredentials } from '../config/credentials.ts'
import type { PersonalStore } from '../credentials/personal.ts'
import type { MemoryReservation } from './memory.ts'

export interface RateLimit {
  calls: number
  seconds: number
}

/** Someone whom an identity provider vouches for. */
export interface Person {
  issuer: string
  subject: string
  /** In lower case. Absent unless the provider has verified it. */
  email?: string
  groups: readonly string[]
}

export interface Identity {
  kind: 'anonymous' | 'operator' | 'consumer' | 'subject'
  /** A consumer's name, or a token's subject. */
  name?: string
  /** Present for a caller who signed in or sent an access token, whether or not a consumer has them. */
  person?: Person
  /** The token of the `oauth` issuer that admitted the caller. */
  token?: string
}

export function consumerOf({ kind, name }: Pick<Identity, 'kind' | 'name'>): string | undefined {
  return kind === 'consumer' ? name : undefined
}

/** A caller is its issuer and subject, else its consumer. Anonymous callers own nothing. */
export function ownerOf({ kind, name, person }: Identity): string | undefined {
  if (person) return JSON.stringify(['person', person.issuer, person.subject])
  if (kind === 'consumer') return JSON.stringify([kind, name])
  return kind === 'operator' ? kind : undefined
}

/** A rate limit that counts the calls of several tools together. */
export interface SharedLimit extends RateLimit {
  key: string
}

/** What access control needs to know of a tool. */
export interface Restrictions {
  readonly name: string
  readonly scopes: readonly string[]
  readonly isReadOnly: boolean
  readonly rateLimit?: RateLimit
  readonly sharedLimits?: readonly SharedLimit[]
}

/** Someone who was admitted to one server, with their rights on it. */
export interface Caller {
  readonly identity: Identity
  /** What telemetry may keep. */
  readonly label: Pick<Identity, 'kind' | 'name'> & { subject?: string }
  /** Names its counters: the same for the same caller on the same server, on every replica and across reloads. */
  readonly key: string
  /** Whom its sessions, approvals, connections and kept results belong to, on any server. See `ownerOf`. */
  readonly owner: string | undefined
  /** Its consumer's own credentials for backends, by API. */
  readonly credentials?: Readonly<Record<string, SharedCredentials>>
  /** Where a person who has signed in keeps their own credentials. */
  readonly personalStore?: PersonalStore
  /** Whether it is the operator, or anyone on a server that only this machine reaches. It uses `ferrule login`'s. */
  readonly isLocal?: boolean
  /** The one decision behind listing, searching, describing and calling. */
  may(tool: Restrictions): boolean
  /** The caller as the first of its consumers that may call a tool. Throws a refusal if none may. */
  authorize(tool: Restrictions): Caller
  /** Whether signing in, or signing in again, could give the caller these scopes. */
  mayObtain(scopes: readonly string[]): boolean
  /** Counts a call, and rejects with a refusal past a limit. Returns no promise when there is nothing to count. */
  charge(tool: Restrictions): Promise<void> | undefined
}

/** Await this before a step of a call that may take long. Callers take turns; an anonymous one is its message. */
export function waitForTimeSlice({ caller, memory }: { caller: Caller; memory?: MemoryReservation }): Promise<void> {
  return waitForSlice(caller.identity.name ?? memory)
}
