import * as z from 'zod'
import { APPROVAL_TTL_MS } from '../approval/record.ts'
import { describeHold, describeRepeat } from '../approval/text.ts'
import { Refusal } from '../core/refusal.ts'
import { type GatewayParts, parseBody } from './gateway-parts.ts'
import type { ApprovalRow, Decision } from './views.ts'

const decisionSchema: z.ZodType<Decision> = z.strictObject({ id: z.string(), isApproved: z.boolean() })

const GONE = new Refusal('not_found', 'This call no longer waits. It was decided, or has expired.')

function canHold({ reloader }: GatewayParts): boolean {
  const servers = Object.values(reloader.snapshot.config.servers)
  return servers.some(({ rules, approve_writes }) => approve_writes || rules.some(({ approve }) => approve))
}

/** Returns nothing where no rule asks for approval, so that the store is not opened for it. */
export async function approvalRows(gateway: GatewayParts): Promise<ApprovalRow[] | undefined> {
  if (!canHold(gateway)) return undefined
  const ledger = await gateway.services.oversight.ledger()
  return (await ledger.waiting()).map((approval) => {
    const { id, server, api, tool, requester, holds, createdAt } = approval
    const notes = holds.map((hold) => `${describeHold(hold)}${hold.by ? `, which ${hold.by} gave` : ''}.`)
    const warning = describeRepeat(approval)
    return { id, server, api, tool, requester: requester.name, notes, warning, expiresAt: createdAt + APPROVAL_TTL_MS }
  })
}

export async function heldRequest(gateway: GatewayParts, id: string): Promise<{ text: string }> {
  const ledger = await gateway.services.oversight.ledger()
  const approval = await ledger.find(id)
  const text = approval && (await ledger.requestOf(approval))
  if (text === undefined) throw GONE
  return { text }
}

export async function decide(gateway: GatewayParts, given: unknown): Promise<{ state: string }> {
  const { id, isApproved } = parseBody(decisionSchema, given)
  const ledger = await gateway.services.oversight.ledger()
  const approval = await ledger.decide(id, { via: 'console' }, isApproved)
  if (!approval) throw GONE
  return { state: approval.state }
}
