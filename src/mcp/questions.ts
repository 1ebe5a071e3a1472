import { randomUUID } from 'node:crypto'
import type { Cancellation } from '../base/cancellation.ts'
import type { Caller } from '../core/caller.ts'
import type { InputRequest } from '../core/input.ts'
import { type JsonObject, parseJson, printJson } from '../json/value.ts'
import { toWire } from '../json/wire.ts'
import { Replicas } from '../store/replicas.ts'
import type { RequestContext } from './context.ts'
import { ANSWER_TIMEOUT_MS, RequestStates } from './request-state.ts'

/** A client's JSON-RPC response. */
export interface ClientResponse {
  result?: unknown
  error?: unknown
}

interface Waiting {
  /** An anonymous caller has none, and is known by the request's id alone, which nobody can guess. */
  owner: string | null
  /** Without a response, the client is told that the request is withdrawn. */
  settle(response?: ClientResponse): void
}

interface Settings {
  redis?: string
  store?: { secret?: string }
}

const TOPIC = 'response'
const REQUEST_ID = /^([\da-f-]{36}):[\da-f-]{36}$/
const NO_ANSWER = { error: { code: -32001, message: 'The client gave no answer.' } }
const MAX_DEPTH = 2000

/** The questions that are out with clients: sealed for a stateless client to bring back, or waited for here. */
export class Questions {
  readonly replicas: Replicas
  readonly states: RequestStates
  readonly #waiting = new Map<string, Waiting>()
  #isWithdrawn = false

  constructor(settings: () => Settings) {
    this.replicas = new Replicas(() => settings().redis)
    this.states = new RequestStates(this.replicas, () => settings().store?.secret)
  }

  /** Sends a request on the stream of the client's own. Never rejects: whatever goes wrong is an error response. */
  async ask(request: InputRequest, context: RequestContext, cancellation: Cancellation): Promise<ClientResponse> {
    // Without Redis, an answer that comes to this replica still counts.
    if (context.headers) await this.replicas.listen(TOPIC, this.#onForwarded).catch(() => {})
    const id = `${this.replicas.id}:${randomUUID()}`
    const isWanted = !cancellation.isCancelled && !this.#isWithdrawn
    if (!isWanted || !context.notify(toWire({ jsonrpc: '2.0', id, ...request }))) return NO_ANSWER
    return new Promise((resolve) => {
      const settle = (response?: ClientResponse): void => {
        this.#waiting.delete(id)
        clearTimeout(timer)
        unsubscribe()
        const withdrawal = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } }
        if (!response) context.notify(toWire(withdrawal))
        resolve(response ?? NO_ANSWER)
      }
      const timer = setTimeout(settle, ANSWER_TIMEOUT_MS)
      const unsubscribe = cancellation.subscribe(settle)
      this.#waiting.set(id, { owner: context.caller.owner ?? null, settle })
    })
  }

  /** Takes a client's response to the replica that waits for it. One that nobody waits for is dropped. */
  async answer({ id, result, error }: JsonObject, caller: Caller): Promise<void> {
    const owner = caller.owner ?? null
    const replica = typeof id === 'string' ? REQUEST_ID.exec(id)?.[1] : undefined
    if (replica === this.replicas.id) this.#settle(id as string, owner, { result, error })
    else if (replica)
      await this.replicas.send(replica, TOPIC, printJson([id, owner, { result, error }])).catch(() => {})
  }

  readonly #onForwarded = (message: string): void => {
    this.#settle(...(parseJson(Buffer.from(message), MAX_DEPTH) as [string, string | null, ClientResponse]))
  }

  #settle(id: string, owner: string | null, response: ClientResponse): void {
    const waiting = this.#waiting.get(id)
    if (waiting?.owner === owner) waiting.settle(response)
  }

  /** Stops waiting, now and from now on, so that nobody's slow answer holds up a shutdown. */
  withdrawAll(): void {
    this.#isWithdrawn = true
    for (const waiting of this.#waiting.values()) waiting.settle()
  }

  close(): void {
    this.replicas.close()
  }
}
