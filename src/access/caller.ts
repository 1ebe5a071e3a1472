import type { Guarded, Permit, RateLimit } from '../core/permissions.ts'
import { Refusal } from '../core/refusal.ts'
import { type Allowance, allowanceOf, type Excess } from './allowance.ts'
import type { Counters } from './counters.ts'

export interface Identity {
  kind: 'anonymous' | 'operator' | 'consumer' | 'subject'
  /** A consumer's name, or a token's subject. */
  name?: string
  /** The OAuth token that admitted the caller. */
  token?: string
}

interface Rights {
  scopes: readonly string[]
  rateLimit?: RateLimit
}

function overLimit({ allowance: { owner, calls, seconds }, milliseconds }: Excess): Refusal {
  const retryAfterSeconds = Math.max(1, Math.ceil(milliseconds / 1000))
  const message = `Over ${owner} rate_limit of ${calls} in ${seconds} s. Try again in ${retryAfterSeconds} s.`
  return new Refusal('rate_limited', message, { retryAfterSeconds })
}

/** Someone who was admitted to one server. */
export class Caller implements Permit {
  readonly identity: Identity
  /** What telemetry may keep: the identity without its token. */
  readonly label: Omit<Identity, 'token'>
  /** The same for the same caller on the same server, on every replica and across reloads. */
  readonly key: string
  readonly #scopes: readonly string[]
  readonly #allowances: readonly Allowance[]
  readonly #counters: Counters

  constructor(server: string, identity: Identity, { scopes, rateLimit }: Rights, counters: Counters) {
    this.identity = identity
    this.label = { kind: identity.kind, name: identity.name }
    this.key = `${server}:${identity.kind}:${JSON.stringify(identity.name ?? '')}`
    this.#scopes = scopes
    this.#allowances = rateLimit ? [allowanceOf(this.key, "the subscription's", rateLimit)] : []
    this.#counters = counters
  }

  may({ scopes }: Guarded): boolean {
    return this.identity.kind === 'operator' || scopes.every((scope) => this.#scopes.includes(scope))
  }

  charge({ name, rateLimit }: Guarded): Promise<void> | undefined {
    const allowances = rateLimit
      ? [...this.#allowances, allowanceOf(`${this.key}:tool:${name}`, "this tool's", rateLimit)]
      : this.#allowances
    if (allowances.length === 0) return undefined
    return this.#counters.take(allowances).then((excess) => {
      if (excess) throw overLimit(excess)
    })
  }
}
