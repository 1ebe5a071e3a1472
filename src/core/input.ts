// How a call asks its client for something: it ends with `InputRequired`, and is run again with the answers.

import type { Spliced } from '../json/splice.ts'
import { isObject, type JsonObject, objectOf } from '../json/value.ts'
import type { Replicas } from '../store/replicas.ts'
import type { Reason } from './reason.ts'
import { errorResult, type ToolResult } from './result.ts'

/** A request to the client, as MCP writes it: `elicitation/create`, `sampling/createMessage` or `roots/list`. */
export interface InputRequest {
  method: string
  params?: JsonObject
}

export interface Question {
  /** Which step asks. Several may in one call, and each reads only its own answers. */
  asker: string
  /** With none, the client just repeats the call. */
  requests: Record<string, InputRequest>
  /** Any JSON. It comes back with the answers, and the client can neither read nor change it. */
  state?: unknown
}

export interface Answers {
  asker: string
  state: unknown
  /** The client's results, by the keys of the requests. Any may be missing. */
  responses: JsonObject
  /** The JSON-RPC errors of the requests that failed, by the same keys. */
  errors: JsonObject
  /** False where this process has had answers to the same question before. */
  isFirst: boolean
}

/** The MCP client behind a call. */
export interface Client {
  /** As it declared them. */
  readonly capabilities: JsonObject
  /** Whether it takes a call back to repeat it, as 2026-07-28 does, so that the repeat may reach another replica. */
  readonly isStateless: boolean
  /** Present on a repeat. */
  answers?: Answers
  /** The `inputResponses` of a request that repeats no question of the gateway's. */
  readonly unaskedResponses?: unknown
  /** The request's `_meta`. */
  readonly meta: JsonObject | undefined
  /** The least severe level of log messages that it has asked for. */
  readonly logLevel: string | undefined
  readonly replicas: Replicas
  /** Passes on the params of a log message, if the client wants it. */
  log(params: JsonObject): void
}

/** The end of a run that needs answers. For a caller that cannot give them, it is a failed result with this text. */
export class InputRequired implements ToolResult {
  readonly question: Question
  readonly text: string
  readonly reason: Reason
  readonly content: Spliced
  readonly structured = undefined
  readonly isError = true
  readonly status = undefined

  constructor(question: Question, text: string, reason: Reason = 'input_required') {
    this.text = text
    this.reason = reason
    this.question = question
    this.content = errorResult(text).content
  }
}

/** Whether the client has declared what the request needs. */
export function canAnswer(
  client: Pick<Client, 'capabilities'> | undefined,
  { method, params = {} }: InputRequest,
): boolean {
  const { elicitation, sampling, roots } = client?.capabilities ?? {}
  if (method === 'roots/list') return isObject(roots)
  if (method === 'sampling/createMessage') return isObject(params.tools ? objectOf(sampling).tools : sampling)
  if (method !== 'elicitation/create' || !isObject(elicitation)) return false
  // An `elicitation` that names no mode means forms alone.
  return params.mode === 'url' ? isObject(elicitation.url) : isObject(elicitation.form) || !('url' in elicitation)
}

export function canAnswerAll(client: Client | undefined, { requests }: Question): boolean {
  return client !== undefined && Object.values(requests).every((request) => canAnswer(client, request))
}

/** The answers to this asker's question, if the call is a repeat that brings them. */
export function answersTo(asker: string, client: Client | undefined): Answers | undefined {
  return client?.answers?.asker === asker ? client.answers : undefined
}
