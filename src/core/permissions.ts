export interface RateLimit {
  calls: number
  seconds: number
}

/** What access control needs to know of a tool. */
export interface Guarded {
  name: string
  scopes: readonly string[]
  rateLimit?: RateLimit
}

/** One caller's rights on one server. */
export interface Permit {
  /** The one decision behind listing, searching, describing and calling. */
  may(tool: Guarded): boolean
  /** Counts a call, and rejects with a refusal past a limit. Gives no promise when there is nothing to count. */
  charge(tool: Guarded): Promise<void> | undefined
}
