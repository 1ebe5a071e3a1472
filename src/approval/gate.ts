// The step of the call path that holds a call until it is approved, and then lets it through once.
import { randomUUID } from 'node:crypto'
import { FerruleError } from '../base/error.ts'
import { headerOf } from '../base/http.ts'
import { type Answers, answersTo, canAnswer, InputRequired, type Question } from '../core/input.ts'
import type { Reason } from '../core/reason.ts'
import { errorResult, type ToolResult } from '../core/result.ts'
import { APPROVAL_ASKER, type HeldCall } from '../core/rules.ts'
import type { Preview } from '../core/tool.ts'
import { digestOf } from '../json/digest.ts'
import { objectOf, printJson } from '../json/value.ts'
import { type ApprovalLedger, KEY_LENGTH, keyOf } from './ledger.ts'
import { type Approval, awaits, requesterOf } from './record.ts'
import { formMessage, requestText, waitingText } from './text.ts'

export interface GateOptions {
  ledger: ApprovalLedger
  /** Whether anonymous callers are strangers to each other, rather than the one user of this machine. */
  isPublic: boolean
  /** Where it can be decided, if anywhere. */
  linkTo(approval: Approval): string | undefined
  onNew(approval: Approval): void
  onLink?(link: string): void
}

/** What a client brings back with its answer. */
interface State {
  id: string
  /** Stands in for the identity of an anonymous caller. */
  stranger?: string
  /** The question of the approved call itself, which these answers are for. */
  inner?: Omit<Question, 'requests'>
}

const FIELD = 'approve'
const FORM = { method: 'elicitation/create' }
const SCHEMA = {
  type: 'object',
  properties: { [FIELD]: { type: 'boolean', title: 'Send this request' } },
  required: [FIELD],
}

function refusal(reason: Reason, why: string): FerruleError {
  return new FerruleError('invalid_usage', why, { reason })
}

function invalid(): FerruleError {
  const why = 'This approval was used already, has expired or is for another request, so nothing was sent this time.'
  return refusal('approval_invalid', `${why} If the call is still needed, make it anew.`)
}

/** What an approval is good for: one caller's one resolved request, under the same rules. */
function keyFor({ verdict: { tool, holds }, prepared, call }: HeldCall, preview: Preview, stranger?: string): string {
  const { owner, identity } = call.caller
  const fromCaller = tool.api.source.callerHeaders.map((name) => headerOf(call.headers, name))
  // A multipart body gets a new boundary each time. The arguments stand for it.
  const { 'content-type': _type, 'content-length': _length, ...headers } = preview.headers
  const request = [tool.api.name, tool.origin.name, prepared.args, preview.method, preview.url, headers, fromCaller]
  const rules = holds.map(({ when, approver }) => [when, approver])
  return digestOf([call.server.name, owner, identity.name, stranger, request, rules]).slice(0, KEY_LENGTH)
}

/** Returns nothing where the user did not decide, as when they closed the form. */
function decisionIn({ responses }: Answers): boolean | undefined {
  const { action, content } = objectOf(responses[APPROVAL_ASKER])
  if (action === 'decline') return false
  const given = objectOf(content)[FIELD]
  return action === 'accept' && typeof given === 'boolean' ? given : undefined
}

/** One attempt at a call that needs approval. */
class Attempt {
  readonly #held: HeldCall
  readonly #options: GateOptions
  readonly #preview: Preview
  readonly #answers: Answers | undefined
  readonly #state: State | undefined
  readonly #stranger: string | undefined
  readonly #key: string

  constructor(held: HeldCall, preview: Preview, options: GateOptions) {
    const { caller, client } = held.call
    this.#held = held
    this.#options = options
    this.#preview = preview
    this.#answers = answersTo(APPROVAL_ASKER, client)
    this.#state = this.#answers?.state as State | undefined
    this.#stranger = options.isPublic && !caller.owner ? (this.#state?.stranger ?? randomUUID()) : undefined
    this.#key = keyFor(held, preview, this.#stranger)
  }

  async run(): Promise<ToolResult> {
    if (this.#state && keyOf(this.#state.id) !== this.#key) throw invalid()
    if (this.#answers && this.#state?.inner) return this.#resume(this.#answers, this.#state)
    const approval = this.#answers ? await this.#answered(this.#answers) : await this.#findOrOpen()
    if (approval.state === 'waiting') return this.#wait(approval)
    if (approval.state === 'declined') return this.#decline(approval)
    if (approval.state === 'approved') await this.#held.charge()
    if (!(await this.#options.ledger.use(approval))) throw invalid()
    return this.#send([...new Set(approval.holds.map(({ by }) => by as string))])
  }

  async #answered(answers: Answers): Promise<Approval> {
    const { ledger } = this.#options
    const { id } = answers.state as State
    const decision = decisionIn(answers)
    const changed = decision === undefined ? undefined : await ledger.decide(id, { via: 'client' }, decision)
    const approval = changed ?? (await ledger.find(id))
    if (!approval) throw invalid()
    // The user may say no to the form after someone has said yes on the page.
    return decision === false && approval.state === 'approved'
      ? { ...approval, state: 'declined', declinedBy: approval.requester.name }
      : approval
  }

  async #findOrOpen(): Promise<Approval> {
    const { ledger, onNew } = this.#options
    const known = await ledger.at(this.#key)
    if (known && known.state !== 'used') return known
    const { verdict, call } = this.#held
    const { tool, holds } = verdict
    // A stranger's approval could be found again only by the state that comes back with a form.
    const needsNoLink = canAnswer(call.client, FORM) && holds.every(({ approver }) => approver === 'caller')
    if (this.#stranger && !needsNoLink) throw this.#nobodyToAsk()
    const draft = {
      server: call.server.name,
      api: tool.api.name,
      tool: tool.name,
      requester: requesterOf(call.caller),
      holds: [...holds],
    }
    const { approval, isNew } = await ledger.open(this.#key, draft, requestText(this.#preview))
    if (isNew) onNew(approval)
    return approval
  }

  #wait(approval: Approval): ToolResult {
    const link = this.#stranger ? undefined : this.#options.linkTo(approval)
    const { client } = this.#held.call
    const mayAsk = !this.#answers && awaits(approval, { via: 'client' }) && canAnswer(client, FORM)
    if (!mayAsk && !link) throw this.#nobodyToAsk()
    const text = link ? waitingText(approval, link) : 'This call needs approval, and nothing was sent.'
    if (!mayAsk) {
      this.#options.onLink?.(link as string)
      return errorResult(text, 'approval_waiting')
    }
    const params = {
      mode: 'form',
      message: formMessage(approval, requestText(this.#preview), link),
      requestedSchema: SCHEMA,
    }
    const state: State = { id: approval.id, stranger: this.#stranger }
    return new InputRequired(
      { asker: APPROVAL_ASKER, requests: { [APPROVAL_ASKER]: { ...FORM, params } }, state },
      text,
      'approval_waiting',
    )
  }

  #nobodyToAsk(): FerruleError {
    const remedy = this.#stranger
      ? 'Without credentials, only a form in your own client can approve a call.'
      : 'There is no page to approve it on: the gateway needs its console (--console), or for people to approve, "sign_in".'
    return refusal(
      'approval_impossible',
      `This call needs an approval that was not given, so nothing was sent. ${remedy}`,
    )
  }

  /** A user may change their mind at once. Another's no stands until it expires, so that they are not asked again. */
  async #decline(approval: Approval): Promise<never> {
    const { requester, declinedBy, holds } = approval
    const isOwn = declinedBy === requester.name || holds.every(({ approver }) => approver === 'caller')
    if (isOwn) await this.#options.ledger.forget(approval)
    throw refusal(
      'approval_declined',
      `This call was declined by ${declinedBy}, so nothing was sent. Do not repeat it unless the user asks.`,
    )
  }

  async #resume(answers: Answers, { id, inner }: State): Promise<ToolResult> {
    const { call } = this.#held
    const approvers = await this.#options.ledger.resume(id)
    if (!approvers || !call.client) throw invalid()
    call.client.answers = { ...answers, state: undefined, ...inner }
    return this.#send(approvers)
  }

  /** A question of the call's own goes out under the approval's state, so that its answer needs no second approval. */
  async #send(approvers: string[]): Promise<ToolResult> {
    const { call, verdict, send } = this.#held
    call.ruling = { rules: verdict.holds.map(({ rule }) => rule), approvers }
    const result = await send()
    if (!(result instanceof InputRequired)) return result
    const { requests, ...inner } = result.question
    const state: State = {
      id: await this.#options.ledger.suspend(this.#key, approvers),
      stranger: this.#stranger,
      inner,
    }
    return new InputRequired({ asker: APPROVAL_ASKER, requests, state }, result.text, result.reason)
  }
}

export async function gate(held: HeldCall, options: GateOptions): Promise<ToolResult> {
  const { verdict, prepared, call } = held
  // An approval is used once, and must not be spent on a call that cannot be sent.
  await prepared.assertConnected?.(call)
  const preview = (await prepared.preview(call)) ?? {
    method: 'CALL',
    url: verdict.tool.name,
    headers: {},
    body: Buffer.from(printJson(prepared.args)),
  }
  return new Attempt(held, preview, options).run()
}
