import type { Readable, Writable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { Cancellation } from '../base/cancellation.ts'
import { MemoryPool, type MemoryReservation, NO_ROOM_FOR_REQUEST } from '../core/memory.ts'
import { Refusal } from '../core/refusal.ts'
import { asRefusal, countIfMalformed } from '../core/telemetry.ts'
import type { JsonObject } from '../json/value.ts'
import type { Wire } from '../json/wire.ts'
import { clientKeyOf, MAX_NOTIFICATION_BACKLOG, NO_HEADERS, type RequestContext } from '../mcp/context.ts'
import { InFlight } from '../mcp/in-flight.ts'
import type { Listeners, Stream } from '../mcp/listeners.ts'
import { parseMessage, type Request } from '../mcp/message.ts'
import { readEdges } from '../mcp/message-buffer.ts'
import type { Questions } from '../mcp/questions.ts'
import { refuseUnread, respond } from '../mcp/respond.ts'
import { errorResponse } from '../mcp/response.ts'
import { tooLarge } from './http-body.ts'
import { LineSplitter, LineWriter } from './lines.ts'
import type { Endpoint, Snapshot } from './snapshot.ts'

const sender = 'stdio'

/** One message to a line. Its client started the process, so it calls as the operator. */
export class StdioTransport {
  readonly #snapshot: () => Snapshot
  readonly #path: string
  readonly #listeners: Listeners
  readonly #questions: Questions
  readonly #input: Readable
  readonly #writer: LineWriter
  readonly #inFlight = new InFlight()
  readonly #answering = new Set<Promise<void>>()
  readonly #memory: MemoryPool
  #revision: string | undefined
  #capabilities: JsonObject | undefined
  #stopAnnouncing: (() => void) | undefined

  constructor(
    snapshot: () => Snapshot,
    path: string,
    listeners: Listeners,
    questions: Questions,
    input: Readable,
    output: Writable,
  ) {
    this.#snapshot = snapshot
    this.#path = path
    this.#listeners = listeners
    this.#questions = questions
    this.#input = input
    this.#writer = new LineWriter(output, input)
    this.#memory = new MemoryPool(() => snapshot().limits)
  }

  /** Settles once the input has ended, or been destroyed, and every request in it is answered. */
  async serve(): Promise<void> {
    const maxSize = (): number => this.#snapshot().limits.max_request_size
    const lines = new LineSplitter({
      maxSize,
      onLine: (bytes) => {
        const answering = this.#answer(bytes).then(() => void this.#answering.delete(answering))
        this.#answering.add(answering)
      },
      onTooLong: ({ id }) => this.#refuse(id, tooLarge(maxSize())),
    })
    this.#input.on('data', (chunk) => lines.push(chunk)).on('end', () => lines.endLine())
    await finished(this.#input, { writable: false }).catch(() => {})
    this.#questions.withdrawAll()
    await Promise.all(this.#answering)
    this.#listeners.endAll()
    await this.#writer.written()
  }

  async #answer(bytes: Buffer): Promise<void> {
    const { limits, telemetry, users } = this.#snapshot()
    const memory = this.#memory.reserve()
    users.enter()
    try {
      const context = this.#context(memory)
      const reply =
        memory.request.take(bytes.length) && memory.takeParsed(bytes)
          ? await respond(parseMessage(bytes, limits.max_json_depth), context, bytes)
          : refuseUnread(readEdges(bytes), NO_ROOM_FOR_REQUEST, context)
      if (reply.kind === 'response') this.#writer.send(reply.json)
    } catch (error) {
      const refusal = asRefusal(error, telemetry)
      countIfMalformed(refusal, telemetry)
      this.#refuse(refusal.kind === 'parse_error' ? undefined : readEdges(bytes).id, refusal)
    } finally {
      users.leave()
      if (memory.isCounted) this.#writer.written().then(() => memory.release())
    }
  }

  #refuse(id: Wire | undefined, refusal: Refusal): void {
    this.#writer.send(errorResponse(id, refusal, this.#revision))
  }

  #endpoint(): Endpoint {
    const endpoint = this.#snapshot().endpoints.get(this.#path)
    if (!endpoint) throw new Refusal('not_found', 'This server is no longer in the config.')
    return endpoint
  }

  #context(memory: MemoryReservation): RequestContext {
    const { server, gate } = this.#endpoint()
    return {
      server,
      caller: gate.operator,
      inFlight: this.#inFlight,
      questions: this.#questions,
      feeds: this.#listeners.feeds,
      sender,
      memory,
      revision: this.#revision,
      capabilities: this.#capabilities,
      withCurrent: (step) => this.#withCurrent(memory, step),
      notify: this.#notify,
      listen: this.#listen,
      onInitialize: this.#onInitialize,
      onInitialized: this.#onInitialized,
    }
  }

  async #withCurrent<T>(memory: MemoryReservation, step: (context: RequestContext) => Promise<T>): Promise<T> {
    const { users } = this.#snapshot()
    users.enter()
    try {
      return await step(this.#context(memory))
    } finally {
      users.leave()
    }
  }

  readonly #notify = (message: Wire): boolean => {
    if (this.#writer.backlog > MAX_NOTIFICATION_BACKLOG) return false
    this.#writer.send(message)
    return true
  }

  readonly #onInitialize = (revision: string, capabilities: JsonObject): void => {
    this.#capabilities = capabilities
    this.#revision = revision
  }

  /** A client that shakes hands hears of list changes without asking. */
  readonly #onInitialized = (): void => {
    this.#stopAnnouncing ??= this.#announce(() => {})
  }

  readonly #listen = (request: Request): void => {
    this.#listeners.assertHasRoom(this.#snapshot().limits.max_streams)
    const pending = { id: request.id, context: { sender }, cancellation: new Cancellation() }
    const forget = (): void => void this.#inFlight.delete(pending)
    const stop = this.#announce(forget, request)
    this.#inFlight.add(pending)
    pending.cancellation.subscribe(stop)
    pending.cancellation.subscribe(forget)
  }

  #announce(end: () => void, request?: Request): () => void {
    const withViewer: Stream['withViewer'] = async (step) => {
      const { server, gate } = this.#endpoint()
      return step({ catalog: server.catalog, caller: gate.operator, headers: NO_HEADERS })
    }
    const { server, gate } = this.#endpoint()
    const client = clientKeyOf({ server, caller: gate.operator, sender })
    const isBehind = (): boolean => this.#writer.backlog > MAX_NOTIFICATION_BACKLOG
    const stream = { client, isPermanent: !request, withViewer, isBehind, send: this.#writer.send, end }
    return this.#listeners.add(stream, request)
  }
}
