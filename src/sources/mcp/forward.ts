// Passes a caller's request on, and brings back its result or its questions, whichever revisions the two ends speak.
import { FerruleError } from '../../base/error.ts'
import { answersTo, type Client, type InputRequest, InputRequired } from '../../core/input.ts'
import { Refusal } from '../../core/refusal.ts'
import type { CallContext } from '../../core/tool.ts'
import { type Member, memberOf } from '../../json/members.ts'
import { arrayOf, isObject, type JsonObject, objectOf } from '../../json/value.ts'
import { UpstreamFailure } from './client/failure.ts'
import { parseResult } from './client/handshake.ts'
import { EXTENSIONS, type Message } from './client/session.ts'
import { mayAsk, type Outcome, Relay } from './relay.ts'
import { resumeAt, takeRepeats } from './replicas.ts'
import type { Upstream } from './upstream.ts'

export interface Forwarded extends Pick<Message, 'method' | 'params' | 'meta' | 'mirrored'> {
  isRepeatable: boolean
  /** Told if a secret was masked in the result. */
  onMasked?(): void
}

/** What a question keeps for the repeat: where the call is parked, or the server's own state, or neither. */
interface State {
  parked?: string
  replica?: string
  requestState?: unknown
  /** Set where the server knows nothing of the question, and just wants the call again. */
  startsOver?: boolean
}

const URL_ELICITATION_REQUIRED = -32042
const MAY_BE_DONE = ' The request may have been carried out; check before you repeat it.'
const NO_CAPABILITIES = { extensions: EXTENSIONS }

function failed(message: string): FerruleError {
  return new FerruleError('backend_failed', message)
}

/** A stateless server is told what this caller can answer, so that it asks for nothing else. */
function capabilitiesOf(client: Client | undefined, upstream: Upstream): JsonObject {
  const { elicitation, sampling, roots } = client?.capabilities ?? {}
  if (!elicitation && !sampling && !roots) return NO_CAPABILITIES
  return {
    elicitation,
    sampling,
    roots: mayAsk(upstream, { method: 'roots/list' }) ? roots : undefined,
    extensions: EXTENSIONS,
  }
}

function askerOf({ context }: Upstream): string {
  return `upstream ${context.name}`
}

function ask(upstream: Upstream, requests: Record<string, InputRequest>, state: State): InputRequired {
  const needs = Object.values(requests).map(({ method, params }) =>
    params?.url ? `${params.message} ${params.url}` : method,
  )
  const text = `The MCP server needs input that this client did not give: ${needs.join('; ') || 'a repeat of the call'}`
  return new InputRequired({ asker: askerOf(upstream), requests, state }, text)
}

function start(upstream: Upstream, forwarded: Forwarded, call: CallContext): Promise<Outcome> {
  const { client } = call
  const { method, meta, mirrored } = forwarded
  let { params } = forwarded
  const answers = answersTo(askerOf(upstream), client)
  if (answers) {
    const { requestState, startsOver } = answers.state as State
    const [error] = Object.values(answers.errors)
    if (error) throw failed(`The MCP server needs input, and the client failed to give it: ${objectOf(error).message}`)
    if (startsOver && Object.values(answers.responses).some((response) => objectOf(response).action !== 'accept')) {
      throw failed('The MCP server needs a page to be visited, and the user declined.')
    }
    if (!startsOver) params = { ...params, inputResponses: answers.responses, requestState }
  }
  // A client may answer before it is asked. Rules would not see such input.
  if (client?.unaskedResponses && !call.tool?.rules) params = { ...params, inputResponses: client.unaskedResponses }
  const relay = new Relay(upstream, call, forwarded.isRepeatable)
  const message = {
    method,
    params,
    meta,
    mirrored,
    wantsProgress: call.progress !== undefined,
    capabilities: (): JsonObject => capabilitiesOf(client, upstream),
    logLevel: client?.logLevel,
    wantsLogs: client?.isStateless === false,
  }
  const { mcp } = upstream.config
  if (!call.span || typeof mcp !== 'string') return relay.start(message)
  const headers = {}
  const endRequest = call.span.traceRequest({ method: 'POST', origin: mcp, path: '', headers })
  relay.headers = headers
  const outcome = relay.start({ ...message, meta: { ...meta, ...headers } })
  outcome.then(
    () => endRequest(200),
    (error) => endRequest(error.details?.status ?? 'failed'),
  )
  return outcome
}

/** A call that is no longer parked is never started again, since part of it may have been carried out. */
async function resume(call: CallContext, { parked = '', replica = '' }: State): Promise<Outcome> {
  const { answers, replicas } = call.client as Required<Client>
  const outcome = await (replica === replicas.id
    ? Relay.resume(parked, answers, call)
    : resumeAt(replica, parked, answers, call))
  if (typeof outcome === 'object') return outcome
  const lost =
    'The call that asked is no longer waiting for this answer, or waits on a replica that cannot be reached (redis).'
  throw failed((outcome ?? lost) + MAY_BE_DONE)
}

function questionIn(result: readonly Member[], upstream: Upstream): InputRequired {
  const { inputRequests, requestState } = parseResult(result)
  const requests = objectOf(inputRequests) as Record<string, InputRequest>
  if (Object.values(requests).every((request) => isObject(request) && mayAsk(upstream, request)))
    return ask(upstream, requests, { requestState })
  throw failed('The MCP server asks for input that the gateway does not pass on.')
}

/** 2026-07-28 has a question in the place of this error. */
function visitsIn({ data }: JsonObject, upstream: Upstream): InputRequired {
  const requests = arrayOf(objectOf(data).elicitations).map((elicitation, index) => {
    const { elicitationId: _, ...params } = objectOf(elicitation)
    return [`visit_${index + 1}`, { method: 'elicitation/create', params }]
  })
  return ask(upstream, Object.fromEntries(requests), { startsOver: true })
}

/** Throws the server's JSON-RPC error as a `Refusal`, and a `FerruleError` where there is no response. */
export async function forward(
  upstream: Upstream,
  forwarded: Forwarded,
  call: CallContext,
): Promise<readonly Member[] | InputRequired> {
  const { client } = call
  const state = answersTo(askerOf(upstream), client)?.state as State | undefined
  let outcome: Outcome
  try {
    outcome = await (state?.parked ? resume(call, state) : start(upstream, forwarded, call))
  } catch (error) {
    if (!(error instanceof UpstreamFailure)) throw error
    const advice = !error.details.wasSent ? ' Nothing was carried out.' : forwarded.isRepeatable ? '' : MAY_BE_DONE
    throw new FerruleError('backend_failed', error.message + advice, { cause: error })
  }
  if ('parked' in outcome) {
    const { replicas, isStateless } = client as Client
    if (isStateless) await takeRepeats(replicas)
    // A call that another replica holds stays there for every round.
    return ask(upstream, outcome.requests, { parked: outcome.parked, replica: state?.replica ?? replicas.id })
  }
  const { result, error } = outcome
  if (result) {
    if (outcome.isMasked) forwarded.onMasked?.()
    const type = memberOf(result, 'resultType')?.value
    if (type === undefined || type === '"complete"') return result
    if (type === '"input_required"') return questionIn(result, upstream)
    throw failed(`The MCP server answered with a kind of result that the gateway does not know.${MAY_BE_DONE}`)
  }
  if (error.code === URL_ELICITATION_REQUIRED && client?.isStateless !== false) return visitsIn(error, upstream)
  const code = Number.isInteger(error.code) ? (error.code as number) : undefined
  const message = upstream.credentials.masker.text(String(error.message))
  throw new Refusal(code === -32021 && client?.isStateless ? 'missing_capability' : 'upstream_error', message, {
    code,
    data: error.data,
  })
}
