import { randomBytes } from 'node:crypto'
import { Refusal } from '../core/refusal.ts'
import type { Store } from '../store/store.ts'
import type { Table } from '../store/table.ts'
import { APPROVAL_TTL_MS, type Approval, awaits, type Decider, decided } from './record.ts'

export const KEY_LENGTH = 32
const MAX_WAITING = 100

export function keyOf(id: string): string {
  return id.slice(0, KEY_LENGTH)
}

/** Approvals in the store, by the key of their request. Each change is atomic, so replicas may race. */
export class ApprovalLedger {
  readonly #store: Store
  readonly #approvals: Table<Approval>

  constructor(store: Store) {
    this.#store = store
    this.#approvals = store.table('approvals')
  }

  /** The texts of one caller's waiting requests. They are kept apart, since they may be long, and are counted. */
  #requests({ requester }: Pick<Approval, 'requester'>): Table<string> {
    return this.#store.table(`approval requests of ${requester.owner}`)
  }

  at(key: string): Promise<Approval | undefined> {
    return this.#approvals.get(key)
  }

  /** An id from an earlier hold of the same request finds nothing, so a stale page approves nothing. */
  async find(id: string): Promise<Approval | undefined> {
    const approval = await this.at(keyOf(id))
    return approval?.id === id ? approval : undefined
  }

  requestOf(approval: Approval): Promise<string | undefined> {
    return this.#requests(approval).get(keyOf(approval.id))
  }

  /** Oldest first. */
  async waiting(): Promise<Approval[]> {
    const all = [...(await this.#approvals.list()).values()]
    return all.filter(({ state }) => state === 'waiting').sort((a, b) => a.createdAt - b.createdAt)
  }

  /** Starts the wait for a request, unless it has one. `isNew` holds for one of several that try at once. */
  async open(
    key: string,
    draft: Pick<Approval, 'server' | 'api' | 'tool' | 'requester' | 'holds'>,
    request: string,
  ): Promise<{ approval: Approval; isNew: boolean }> {
    const requests = this.#requests(draft)
    if ((await requests.count()) >= MAX_WAITING) {
      throw new Refusal('unavailable', `You have ${MAX_WAITING} calls waiting for approval.`, { retryAfterSeconds: 60 })
    }
    await requests.set(key, request, APPROVAL_TTL_MS)
    const id = key + randomBytes(8).toString('hex')
    const opened = (old?: Approval): Approval => ({
      ...draft,
      version: 1,
      id,
      state: 'waiting',
      createdAt: Date.now(),
      lastSentAt: old?.lastSentAt,
    })
    const isFree = (old?: Approval): boolean => !old || old.state === 'used'
    const old = await this.#approvals.update(key, (old) =>
      isFree(old) ? { value: opened(old), ttl: APPROVAL_TTL_MS } : undefined,
    )
    return old && !isFree(old) ? { approval: old, isNew: false } : { approval: opened(old), isNew: true }
  }

  /** Gives the approval as this decision leaves it, or nothing if it did not wait for this decider. */
  async decide(id: string, decider: Decider, isApproved: boolean): Promise<Approval | undefined> {
    const next = (old?: Approval): Approval | undefined =>
      old?.id === id && awaits(old, decider) ? decided(old, decider, isApproved) : undefined
    const approval = next(
      await this.#approvals.update(keyOf(id), (old) => {
        const value = next(old)
        return value && { value, ttl: value.state === 'waiting' ? undefined : APPROVAL_TTL_MS }
      }),
    )
    if (approval && approval.state !== 'waiting') await this.#requests(approval).take(keyOf(id))
    return approval
  }

  /** Of all who try to use one approval, this gives true to one. */
  async use({ id }: Approval): Promise<boolean> {
    const isUsable = (old?: Approval): old is Approval => old?.id === id && old.state === 'approved'
    const old = await this.#approvals.update(keyOf(id), (old) =>
      isUsable(old) ? { value: { ...old, state: 'used', lastSentAt: Date.now() }, ttl: APPROVAL_TTL_MS } : undefined,
    )
    return isUsable(old)
  }

  async forget({ id }: Approval): Promise<void> {
    await this.#approvals.update(keyOf(id), (old) => (old?.id === id ? { value: undefined } : undefined))
  }

  /** Lets an approved call that asked its client something go on, once. Gives the id to go on with. */
  async suspend(key: string, approvers: string[]): Promise<string> {
    const id = key + randomBytes(8).toString('hex')
    await this.#store.table('suspended approvals').set(id, approvers, APPROVAL_TTL_MS)
    return id
  }

  resume(id: string): Promise<string[] | undefined> {
    return this.#store.table<string[]>('suspended approvals').take(id)
  }
}
