// One call at an MCP server. A server with a handshake asks its questions in mid-call, while a caller answers by
// repeating the call. In between, the call is parked here.
import { randomUUID } from 'node:crypto'
import type { Cancellation } from '../../base/cancellation.ts'
import { type Answers, type Client, canAnswer, type InputRequest } from '../../core/input.ts'
import type { CallContext, Progress } from '../../core/tool.ts'
import { type JsonObject, ownValue } from '../../json/value.ts'
import type { Listener, Request, Response } from './client/request.ts'
import type { Message } from './client/session.ts'
import type { Headers } from './client/transport.ts'
import type { SendOptions, Upstream } from './upstream.ts'

/** Whoever waits for the call's next outcome: its caller, or another replica on the caller's behalf. */
export interface Recipient {
  readonly client?: Pick<Client, 'capabilities' | 'isStateless' | 'log'>
  readonly progress?: (update: Progress) => void
  readonly cancellation: Cancellation
}

export type Outcome = Response | { parked: string; requests: Record<string, InputRequest> }

type Ending = { response: Response } | { error: unknown }

interface OpenQuestion {
  /** The server's id for it. */
  id: string
  request: InputRequest
  answer(response: JsonObject): void
}

/** As long as a caller has to answer. */
const PARKED_MS = 15 * 60_000

const parked = new Map<string, Relay>()

function refusal(message: string, code = -32601): Promise<JsonObject> {
  return Promise.resolve({ error: { code, message } })
}

export class Relay implements Listener, SendOptions {
  readonly call: CallContext
  readonly listener = this
  readonly owner: unknown
  readonly isRepeatable: boolean
  headers: Headers | undefined
  isCancelled = false
  readonly #upstream: Upstream
  /** The latest. A stateless one is gone once it has been handed a question. */
  #recipient: Recipient
  #waiting: { resolve(outcome: Outcome): void; reject(error: unknown): void } | undefined
  #ended: Ending | undefined
  #unsubscribe: (() => void) | undefined
  #request: Request | undefined
  #questions: Map<string, OpenQuestion> | undefined
  #questionsAsked = 0
  #parking: { id: string; timer: NodeJS.Timeout } | undefined

  constructor(upstream: Upstream, call: CallContext, isRepeatable: boolean) {
    this.call = call
    this.owner = upstream.connections.ownerOf(call)
    this.isRepeatable = isRepeatable
    this.#upstream = upstream
    this.#recipient = call
  }

  start(message: Message): Promise<Outcome> {
    const outcome = this.#next(this.call)
    this.#upstream.send(message, this).then(
      (response) => this.#end({ response }),
      (error) => this.#end({ error }),
    )
    return outcome
  }

  /** Goes on with a parked call. Returns nothing if it has ended, or if someone else is waiting for it. */
  static resume(
    id: string,
    { responses, errors }: Pick<Answers, 'responses' | 'errors'>,
    recipient: Recipient,
  ): Promise<Outcome> | undefined {
    const relay = parked.get(id)
    if (!relay || relay.#waiting) return undefined
    for (const [key, question] of relay.#questions ?? []) {
      const [result, error] = [ownValue(responses, key), ownValue(errors, key)]
      if (result !== undefined || error !== undefined) question.answer(error === undefined ? { result } : { error })
    }
    const outcome = relay.#next(recipient)
    relay.#wake()
    return outcome
  }

  #next(recipient: Recipient): Promise<Outcome> {
    this.#recipient = recipient
    this.#unsubscribe?.()
    this.#unsubscribe = recipient.cancellation.subscribe(() => this.#cancel())
    if (recipient.cancellation.isCancelled) this.#cancel()
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject }
    })
  }

  #wake(): void {
    const waiting = this.#waiting
    if (!waiting || !(this.#ended || this.#questions?.size)) return
    this.#waiting = undefined
    // A stateless client hangs up after each reply, and means nothing by it.
    if (this.#ended || this.#recipient.client?.isStateless) this.#unsubscribe?.()
    if (this.#ended) {
      this.#unpark()
      if ('response' in this.#ended) waiting.resolve(this.#ended.response)
      else waiting.reject(this.#ended.error)
    } else {
      const requests = Object.fromEntries(Array.from(this.#questions ?? [], ([key, { request }]) => [key, request]))
      waiting.resolve({ parked: this.#park(), requests })
    }
  }

  #park(): string {
    if (this.#parking) this.#parking.timer.refresh()
    else {
      const timer = setTimeout(() => (this.#waiting ? timer.refresh() : this.#cancel()), PARKED_MS).unref()
      this.#parking = { id: randomUUID(), timer }
      parked.set(this.#parking.id, this)
      this.#upstream.parked += 1
    }
    return this.#parking.id
  }

  #unpark(): void {
    if (!this.#parking || !parked.delete(this.#parking.id)) return
    clearTimeout(this.#parking.timer)
    this.#upstream.parked -= 1
  }

  #end(ending: Ending): void {
    this.#ended = ending
    for (const { answer } of this.#questions?.values() ?? [])
      answer({ error: { code: -32603, message: 'The call has ended.' } })
    this.#wake()
  }

  #cancel(): void {
    this.isCancelled = true
    this.#unpark()
    this.#request?.giveUp()
  }

  onRequest(request: Request): void {
    this.#request = request
  }

  get #canBeTold(): boolean {
    return this.#waiting !== undefined || !this.#recipient.client?.isStateless
  }

  onProgress({ progressToken: _, ...update }: JsonObject): void {
    if (this.#canBeTold && typeof update.progress === 'number')
      this.#recipient.progress?.(update as unknown as Progress)
  }

  onLog(params: JsonObject): void {
    if (this.#canBeTold) this.#recipient.client?.log(params)
  }

  onQuestion(id: string, request: InputRequest): Promise<JsonObject> {
    const { config } = this.#upstream
    if (!mayAsk(this.#upstream, request) || !canAnswer(this.#recipient.client, request)) {
      return refusal(`The caller's client does not support this ${request.method} request.`)
    }
    if (!this.#parking && this.#upstream.parked >= config.max_calls_in_flight) {
      return refusal('Too many calls wait for answers (max_calls_in_flight).', -32603)
    }
    return new Promise((resolve) => {
      const key = `question_${++this.#questionsAsked}`
      const answer = (response: JsonObject): void => {
        this.#questions?.delete(key)
        resolve(response)
      }
      this.#questions ??= new Map()
      this.#questions.set(key, { id, request, answer })
      // Questions that come together are put to the caller together.
      setImmediate(() => this.#wake())
    })
  }

  onQuestionWithdrawn(id: string): void {
    for (const question of this.#questions?.values() ?? []) {
      if (question.id === id) question.answer({ error: { code: -32603, message: 'The request was cancelled.' } })
    }
  }
}

/** A child takes roots for folders of this machine, and may open them whatever its arguments allow. */
export function mayAsk({ config }: Upstream, { method }: InputRequest): boolean {
  return method !== 'roots/list' || typeof config.mcp === 'string'
}
