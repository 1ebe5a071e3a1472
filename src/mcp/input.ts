// Puts a run's questions to the client, in the way of its revision, and runs it again with the answers.
import { randomUUID } from 'node:crypto'
import { Cancellation } from '../base/cancellation.ts'
import { isAtLeast, LOG_LEVELS } from '../core/features.ts'
import {
  type Answers,
  type Client,
  canAnswerAll,
  type InputRequest,
  InputRequired,
  type Question,
} from '../core/input.ts'
import { recordRefusal } from '../core/outcome.ts'
import { digestOf } from '../json/digest.ts'
import { defineValue, isObject, type JsonObject, objectOf } from '../json/value.ts'
import { toWire } from '../json/wire.ts'
import type { Replicas } from '../store/replicas.ts'
import { clientKeyOf, type RequestContext } from './context.ts'
import type { CheckedRequest } from './message.ts'
import type { Answer } from './methods.ts'
import { membersOf } from './response.ts'
import { META, MODERN } from './revisions.ts'

/** A server with a handshake may sample in a loop, and each of its requests is a round. */
const MAX_ROUNDS = 100

export interface Run<Result> {
  /** One attempt. A repeat gets the context as it is by then, so that it has no right that was taken away meanwhile. */
  run(client: Client, context: RequestContext): Promise<Result | InputRequired>
  /** It gets an `InputRequired` where the client cannot answer. */
  finish(result: Result | InputRequired): Answer
  cancellation: Cancellation
}

class RequestClient implements Client {
  answers: Answers | undefined
  readonly #request: CheckedRequest
  readonly #context: RequestContext

  constructor(request: CheckedRequest, context: RequestContext, answers?: Answers) {
    this.answers = answers
    this.#request = request
    this.#context = context
  }

  get isStateless(): boolean {
    return this.#request.revision === MODERN
  }

  get capabilities(): JsonObject {
    return objectOf(
      this.isStateless ? objectOf(this.#request.params._meta)[META.capabilities] : this.#context.capabilities,
    )
  }

  get unaskedResponses(): unknown {
    return this.isStateless && !this.answers ? this.#request.params.inputResponses : undefined
  }

  get meta(): JsonObject | undefined {
    const { _meta } = this.#request.params
    return isObject(_meta) ? _meta : undefined
  }

  get logLevel(): string | undefined {
    if (this.isStateless) return LOG_LEVELS.find((level) => level === this.meta?.[META.logLevel])
    const levels = this.#context.feeds?.logLevels
    return levels?.size ? levels.get(clientKeyOf(this.#context)) : undefined
  }

  get replicas(): Replicas {
    return this.#context.questions.replicas
  }

  /** A stateless client gets none unless it names a level, and any other gets all until it does. */
  log(params: JsonObject): void {
    const least = this.logLevel
    if (least ? !isAtLeast(params.level, least) : this.isStateless) return
    this.#context.notify(toWire({ jsonrpc: '2.0', method: 'notifications/message', params }))
  }
}

function bindingOf(
  { method, params: { name, uri, arguments: args } }: CheckedRequest,
  context: RequestContext,
): string {
  return digestOf([context.server.name, context.caller.owner, method, name, uri, args ?? {}])
}

/** Before 2026-07-28, a URL elicitation must have an id. */
function asLegacy({ method, params }: InputRequest): InputRequest {
  return { method, params: params?.mode === 'url' ? { elicitationId: randomUUID(), ...params } : params }
}

/** Returns nothing if the call was cancelled or its connection lost, since no reply could reach the client. */
async function askOnStream(
  { asker, requests, state }: Question,
  context: RequestContext,
  cancellation: Cancellation,
): Promise<Answers | undefined> {
  const waiting = new Cancellation()
  const unsubscribe = cancellation.subscribe(() => waiting.cancel())
  context.cancelOnHangUp?.(waiting)
  const answers = { asker, state, responses: {}, errors: {}, isFirst: true }
  const asking = Object.entries(requests).map(async ([key, request]) => {
    const { result, error } = await context.questions.ask(asLegacy(request), context, waiting)
    defineValue(error === undefined ? answers.responses : answers.errors, key, error ?? result)
  })
  await Promise.all(asking)
  unsubscribe()
  return waiting.isCancelled ? undefined : answers
}

async function handBack(question: Question, request: CheckedRequest, context: RequestContext): Promise<Answer> {
  const requestState = await context.questions.states.seal(question, bindingOf(request, context))
  const inputRequests = Object.keys(question.requests).length > 0 ? question.requests : undefined
  return { members: membersOf({ inputRequests, requestState }), resultType: 'input_required' }
}

/** Answers a request whose run may need input: `tools/call`, `resources/read` or `prompts/get`. */
export async function runWithInput<Result>(
  request: CheckedRequest,
  context: RequestContext,
  { run, finish, cancellation }: Run<Result>,
): Promise<Answer> {
  const { requestState, inputResponses } = request.params
  const isRepeat = requestState !== undefined && request.revision === MODERN
  const brought = isRepeat
    ? await context.questions.states
        .open(requestState, inputResponses, bindingOf(request, context))
        .catch((error) => recordRefusal(error, context.server, context.caller.label))
    : undefined
  const client = new RequestClient(request, context, brought)
  let result = await run(client, context)
  for (let round = 0; round < MAX_ROUNDS && !cancellation.isCancelled; round += 1) {
    if (!(result instanceof InputRequired) || !canAnswerAll(client, result.question)) break
    if (client.isStateless) return handBack(result.question, request, context)
    const answers = await askOnStream(result.question, context, cancellation)
    if (!answers) {
      cancellation.cancel()
      break
    }
    result = await context.withCurrent((current) => run(new RequestClient(request, context, answers), current))
  }
  return cancellation.isCancelled ? { kind: 'cancelled' } : finish(result)
}
