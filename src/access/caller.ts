import { type Caller, type Identity, ownerOf, type RateLimit, type Restrictions } from '../core/caller.ts'
import { Refusal } from '../core/refusal.ts'
import type { Counters } from './counters.ts'
import { type Allowance, allowanceOf, type Excess } from './counters.ts'

interface Rights extends Pick<Caller, 'credentials' | 'personalStore' | 'isLocal'> {
  scopes: readonly string[]
  /** The scopes that signing in could give. Default: none. */
  obtainable?: readonly string[] | 'any'
  isReadOnly?: boolean
  rateLimit?: RateLimit
  /** Whether the people of a consumer are counted one by one. */
  countsEachPerson?: boolean
}

function overLimit({ allowance: { owner, calls, seconds }, milliseconds }: Excess): Refusal {
  const retryAfterSeconds = Math.max(1, Math.ceil(milliseconds / 1000))
  const message = `Over ${owner} rate_limit of ${calls} in ${seconds} s. Try again in ${retryAfterSeconds} s.`
  return new Refusal('rate_limited', message, { retryAfterSeconds })
}

/** A caller with the rights that one subscription grants it. */
export class AdmittedCaller implements Caller {
  readonly identity: Identity
  readonly label: Caller['label']
  readonly key: string
  readonly owner: string | undefined
  readonly credentials: Caller['credentials']
  readonly personalStore: Caller['personalStore']
  readonly isLocal: Caller['isLocal']
  /** The same person as each of their consumers, this one included, in the config's order. */
  #memberships: readonly AdmittedCaller[] = [this]
  readonly #rights: Rights
  readonly #allowances: readonly Allowance[]
  readonly #counters: Counters

  constructor(server: string, identity: Identity, rights: Rights, counters: Counters) {
    const { kind, name, person } = identity
    this.identity = identity
    this.label = { kind, name, subject: person?.subject }
    this.owner = ownerOf(identity)
    this.key = `${server}:${kind}:${JSON.stringify(name ?? '')}${rights.countsEachPerson ? `:${this.owner}` : ''}`
    this.credentials = rights.credentials
    this.personalStore = rights.personalStore
    this.isLocal = rights.isLocal
    this.#rights = rights
    this.#allowances = rights.rateLimit ? [allowanceOf(this.key, "the subscription's", rights.rateLimit)] : []
    this.#counters = counters
  }

  /** One caller for a person who is in several consumers. */
  static join(memberships: readonly AdmittedCaller[]): Caller | undefined {
    for (const one of memberships) one.#memberships = memberships
    return memberships[0]
  }

  may(tool: Restrictions): boolean {
    return this.#firstThatMay(tool) !== undefined
  }

  authorize(tool: Restrictions): Caller {
    const permitted = this.#firstThatMay(tool)
    if (permitted) return permitted
    const { scopes, isReadOnly } = tool
    if (!isReadOnly && this.#memberships.every((one) => one.#rights.isReadOnly)) {
      throw new Refusal('insufficient_scope', 'Your subscription is read-only, and this tool may change data.')
    }
    throw new Refusal('insufficient_scope', `This tool needs the scopes: ${scopes.join(', ')}.`, { scopes })
  }

  #firstThatMay({ scopes, isReadOnly }: Restrictions): Caller | undefined {
    if (this.identity.kind === 'operator') return this
    return this.#memberships.find(
      (one) => (isReadOnly || !one.#rights.isReadOnly) && scopes.every((scope) => one.#rights.scopes.includes(scope)),
    )
  }

  mayObtain(scopes: readonly string[]): boolean {
    if (scopes.length === 0) return false
    return this.#memberships.some((one) => {
      const { obtainable = [] } = one.#rights
      return obtainable === 'any' || scopes.every((scope) => obtainable.includes(scope))
    })
  }

  charge({ name, rateLimit, sharedLimits }: Restrictions): Promise<void> | undefined {
    let allowances = this.#allowances
    if (rateLimit) allowances = [...allowances, allowanceOf(`${this.key}:tool:${name}`, "this tool's", rateLimit)]
    if (sharedLimits?.length) {
      const shared = sharedLimits.map((limit) => allowanceOf(`${this.key}:rule:${limit.key}`, "a rule's", limit))
      allowances = [...allowances, ...shared]
    }
    if (allowances.length === 0) return undefined
    return this.#counters.take(allowances).then((excess) => {
      if (excess) throw overLimit(excess)
    })
  }
}
