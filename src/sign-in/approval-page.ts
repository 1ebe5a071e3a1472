// A signed-in person approves or declines a call that waits. Holding the link shows nothing and decides nothing.
import type { ApprovalLedger } from '../approval/ledger.ts'
import { type Approval, awaits, type Decider, mayDecide } from '../approval/record.ts'
import { describeHold, describeRepeat } from '../approval/text.ts'
import { readForm, type Visitor } from './browsers.ts'
import { form, html, type Page, PageError, sendPage } from './page.ts'
import type { SignIn, Visit } from './sign-in.ts'

const ENDINGS = {
  approved: { title: 'Approved', body: html`<p>The request is sent when the agent repeats its call.</p>` },
  declined: { title: 'Declined', body: html`<p>Nothing is sent.</p>` },
  used: { title: 'Already sent', body: html`<p>This request was approved, and has been sent.</p>` },
}

function pageOf(approval: Approval, request: string | undefined, visitor: Visitor, decider: Decider): Page {
  const { state, tool, api, server, requester, holds } = approval
  if (state !== 'waiting') return ENDINGS[state]
  const isAsked = awaits(approval, decider) && request !== undefined
  const repeat = describeRepeat(approval)
  const buttons = html`<button name="decision" value="decline">Decline</button><button class="primary" name="decision" value="approve">Approve</button>`
  const body = html`
    <dl>
      <dt>Asked by</dt><dd>${requester.name}</dd>
      <dt>Tool</dt><dd>${tool} of ${api}, on ${server}</dd>
      ${holds.map((hold) => html`<dt>Held as</dt><dd>${describeHold(hold)}${hold.by && `, which ${hold.by} gave`}</dd>`)}
    </dl>
    ${repeat && html`<p class="bad">${repeat}</p>`}
    <pre>${request}</pre>
    <p class="muted">You are signed in as ${visitor.name}. ${isAsked ? 'An approval is for this one request, once.' : 'This needs someone else.'}</p>
    ${isAsked && form(visitor.csrf, buttons)}`
  return { title: isAsked ? 'Send this request?' : 'Waiting for approval', body }
}

export async function approvalPage(
  signIn: SignIn,
  { request, response }: Visit,
  ledger: ApprovalLedger,
  id: string,
): Promise<void> {
  const visitor = await signIn.requireVisitor(request, response)
  if (!visitor) return
  const decider: Decider = { via: 'sign_in', person: visitor.person, owner: visitor.owner }
  if (request.method === 'POST') {
    const fields = await readForm(request, visitor.csrf)
    await ledger.decide(id, decider, fields.get('decision') === 'approve')
  }
  const approval = await ledger.find(id)
  if (!approval) throw new PageError(404, 'This call no longer waits', 'It was decided, or has expired.')
  const isConcerned =
    approval.requester.owner === visitor.owner ||
    approval.holds.some(({ approver }) => mayDecide(decider, approver, approval))
  if (!isConcerned) {
    throw new PageError(
      403,
      'This link is not for you',
      `You are signed in as ${visitor.name}, who may not approve this call.`,
    )
  }
  sendPage(response, pageOf(approval, await ledger.requestOf(approval), visitor, decider))
}
