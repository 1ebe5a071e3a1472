import type { RateLimit } from '../core/caller.ts'

/** A limit, and the name of the counter that it applies to. */
export interface Allowance extends RateLimit {
  key: string
  /** Whose limit it is, as a refusal says it. */
  owner: string
}

/** An allowance that is used up, and how long until its window ends. */
export interface Excess {
  allowance: Allowance
  milliseconds: number
}

/** The number of calls is no part of the key, so that a count outlives a change of the limit. */
export function allowanceOf(counter: string, owner: string, { calls, seconds }: RateLimit): Allowance {
  return { key: `${counter}:${seconds}`, owner, calls, seconds }
}
