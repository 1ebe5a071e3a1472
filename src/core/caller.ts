export interface RateLimit {
  calls: number
  seconds: number
}

export interface Identity {
  kind: 'anonymous' | 'operator' | 'consumer' | 'subject'
  /** A consumer's name, or a token's subject. */
  name?: string
  /** The OAuth token that admitted the caller. */
  token?: string
}

/** What access control needs to know of a tool. */
export interface Restrictions {
  readonly name: string
  readonly scopes: readonly string[]
  readonly rateLimit?: RateLimit
}

/** Someone who was admitted to one server, with their rights on it. */
export interface Caller {
  readonly identity: Identity
  /** What telemetry may keep: the identity without its token. */
  readonly label: Omit<Identity, 'token'>
  /** The same for the same caller on the same server, on every replica and across reloads. */
  readonly key: string
  /** The one decision behind listing, searching, describing and calling. */
  may(tool: Restrictions): boolean
  /** Whether signing in, or signing in again, could give the caller these scopes. */
  mayObtain(scopes: readonly string[]): boolean
  /** Counts a call, and rejects with a refusal past a limit. Returns no promise when there is nothing to count. */
  charge(tool: Restrictions): Promise<void> | undefined
}
