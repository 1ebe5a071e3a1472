import type { Caller, Identity, RateLimit, Restrictions } from '../core/caller.ts'
import { Refusal } from '../core/refusal.ts'
import { type Allowance, allowanceOf, type Excess } from './allowance.ts'
import type { Counters } from './counters.ts'

interface Rights {
  scopes: readonly string[]
  /** The scopes that signing in could give. Default: none. */
  obtainable?: readonly string[] | 'any'
  rateLimit?: RateLimit
}

function overLimit({ allowance: { owner, calls, seconds }, milliseconds }: Excess): Refusal {
  const retryAfterSeconds = Math.max(1, Math.ceil(milliseconds / 1000))
  const message = `Over ${owner} rate_limit of ${calls} in ${seconds} s. Try again in ${retryAfterSeconds} s.`
  return new Refusal('rate_limited', message, { retryAfterSeconds })
}

/** A caller with the scopes and the rate limit that one server grants it. */
export class AdmittedCaller implements Caller {
  readonly identity: Identity
  readonly label: Omit<Identity, 'token'>
  readonly key: string
  readonly #scopes: readonly string[]
  readonly #obtainable: readonly string[] | 'any'
  readonly #allowances: readonly Allowance[]
  readonly #counters: Counters

  constructor(server: string, identity: Identity, { scopes, obtainable = [], rateLimit }: Rights, counters: Counters) {
    this.identity = identity
    this.label = { kind: identity.kind, name: identity.name }
    this.key = `${server}:${identity.kind}:${JSON.stringify(identity.name ?? '')}`
    this.#scopes = scopes
    this.#obtainable = obtainable
    this.#allowances = rateLimit ? [allowanceOf(this.key, "the subscription's", rateLimit)] : []
    this.#counters = counters
  }

  may({ scopes }: Restrictions): boolean {
    return this.identity.kind === 'operator' || scopes.every((scope) => this.#scopes.includes(scope))
  }

  mayObtain(scopes: readonly string[]): boolean {
    return this.#obtainable === 'any' || scopes.every((scope) => this.#obtainable.includes(scope))
  }

  charge({ name, rateLimit }: Restrictions): Promise<void> | undefined {
    const allowances = rateLimit
      ? [...this.#allowances, allowanceOf(`${this.key}:tool:${name}`, "this tool's", rateLimit)]
      : this.#allowances
    if (allowances.length === 0) return undefined
    return this.#counters.take(allowances).then((excess) => {
      if (excess) throw overLimit(excess)
    })
  }
}
