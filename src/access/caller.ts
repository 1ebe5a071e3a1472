import type { Guarded, Permit, RateLimit } from '../base/permit.ts'
import { Refusal } from '../base/refusal.ts'
import type { Counters } from './counters.ts'

export interface Identity {
  kind: 'anonymous' | 'operator' | 'consumer' | 'subject'
  /** A consumer's name, or a token's subject. */
  name?: string
  /** The OAuth token that admitted the caller. */
  token?: string
}

export interface Rights {
  scopes: readonly string[]
  rateLimit?: RateLimit
}

function overLimit(what: string, { calls, seconds }: RateLimit, retryAfterSeconds: number): Refusal {
  const message = `Over ${what} rate_limit of ${calls} in ${seconds} s. Try again in ${retryAfterSeconds} s.`
  return new Refusal('rate_limited', message, { retryAfterSeconds })
}

/** Someone who was admitted to one server. */
export class Caller implements Permit {
  readonly identity: Identity
  /** What telemetry may keep: the identity without its token. */
  readonly label: Omit<Identity, 'token'>
  /** The same for the same caller on the same server, on every replica and across reloads. */
  readonly key: string
  readonly #rights: Rights
  readonly #counters: Counters

  constructor(server: string, identity: Identity, rights: Rights, counters: Counters) {
    this.identity = identity
    this.label = { kind: identity.kind, name: identity.name }
    this.key = `${server}:${identity.kind}:${JSON.stringify(identity.name ?? '')}`
    this.#rights = rights
    this.#counters = counters
  }

  may({ scopes }: Guarded): boolean {
    return this.identity.kind === 'operator' || scopes.every((scope) => this.#rights.scopes.includes(scope))
  }

  charge(tool: Guarded): Promise<void> | undefined {
    return this.#rights.rateLimit || tool.rateLimit ? this.#count(tool) : undefined
  }

  /** A call that one limit refuses does not use up the other. */
  async #count({ name, rateLimit: toolLimit }: Guarded): Promise<void> {
    const { rateLimit } = this.#rights
    const wait = rateLimit && (await this.#counters.take(this.key, rateLimit))
    if (wait) throw overLimit("the subscription's", rateLimit, wait)
    const toolWait = toolLimit && (await this.#counters.take(`${this.key}:tool:${name}`, toolLimit))
    if (!toolWait) return
    if (rateLimit) await this.#counters.giveBack(this.key, rateLimit)
    throw overLimit("this tool's", toolLimit, toolWait)
  }
}
