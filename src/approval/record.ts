// An approval: who asked for which request, who must agree, and who has.
import type { Caller, Person } from '../core/caller.ts'
import type { Approver, Hold } from '../core/rules.ts'

/** How long a call may wait, and then how long its approval is good for. */
export const APPROVAL_TTL_MS = 15 * 60_000

export interface Requester {
  /** Absent for an anonymous caller. */
  owner?: string
  /** Who vouches for them, if they are a person. */
  issuer?: string
  email?: string
  /** As people and the audit are shown it. */
  name: string
}

export interface Approval {
  version: 1
  /** Its request's key, and a part that is new each time that request is held. */
  id: string
  state: 'waiting' | 'approved' | 'declined' | 'used'
  server: string
  api: string
  tool: string
  requester: Requester
  /** `by` is whoever has agreed. */
  holds: (Hold & { by?: string })[]
  declinedBy?: string
  createdAt: number
  /** When the same request was last approved and sent. */
  lastSentAt?: number
}

/** Someone who decides: the requester's own user through the client, the console's holder, or a signed-in person. */
export type Decider = { via: 'client' } | { via: 'console' } | { via: 'sign_in'; person: Person; owner: string }

export function requesterOf({ identity: { kind, name, person }, owner }: Caller): Requester {
  const consumer = kind === 'consumer' ? name : undefined
  const who = person && (person.email ?? person.subject)
  if (who) return { owner, issuer: person.issuer, email: person.email, name: consumer ? `${who} (${consumer})` : who }
  return { owner, name: consumer ?? (kind === 'operator' ? 'the local user' : 'an anonymous caller') }
}

export function nameOf(decider: Decider, { requester }: Approval): string {
  if (decider.via === 'sign_in') return decider.person.email ?? decider.person.subject
  return decider.via === 'console' ? 'operator' : requester.name
}

/** Whoever holds the console's token also holds the config, and so may decide anything. */
export function mayDecide(decider: Decider, approver: Approver, { requester }: Approval): boolean {
  if (decider.via === 'console') return true
  const isRequester = decider.via === 'client' || decider.owner === requester.owner
  if (approver === 'caller') return isRequester
  if (approver === 'operator' || isRequester || decider.via !== 'sign_in') return false
  // Some providers give one person a subject for each application.
  if (requester.email !== undefined && requester.email === decider.person.email) return false
  return approver.groups.some((group) => decider.person.groups.includes(group))
}

/** Whether a waiting approval still needs something that this decider can give. */
export function awaits(approval: Approval, decider: Decider): boolean {
  return (
    approval.state === 'waiting' &&
    approval.holds.some(({ by, approver }) => !by && mayDecide(decider, approver, approval))
  )
}

export function decided(approval: Approval, decider: Decider, isApproved: boolean): Approval {
  const name = nameOf(decider, approval)
  if (!isApproved) return { ...approval, state: 'declined', declinedBy: name }
  const holds = approval.holds.map((hold) =>
    !hold.by && mayDecide(decider, hold.approver, approval) ? { ...hold, by: name } : hold,
  )
  return { ...approval, holds, state: holds.every(({ by }) => by) ? 'approved' : 'waiting' }
}
