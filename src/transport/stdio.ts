import type { Readable, Writable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { Cancellation } from '../base/cancellation.ts'
import { type Holding, NO_ROOM_FOR_REQUEST } from '../core/memory.ts'
import { Refusal } from '../core/refusal.ts'
import type { Wire } from '../json/wire.ts'
import { idAtEdge } from '../mcp/edge-id.ts'
import { InFlight } from '../mcp/in-flight.ts'
import type { Line } from '../mcp/line.ts'
import type { Listeners } from '../mcp/listeners.ts'
import { parseMessage, type Request } from '../mcp/message.ts'
import { respond } from '../mcp/respond.ts'
import { errorResponse } from '../mcp/response.ts'
import { asRefusal } from '../mcp/telemetry.ts'
import { holdings } from './holdings.ts'
import { tooLarge } from './http-body.ts'
import { LineWriter } from './line-writer.ts'
import { LineSplitter } from './lines.ts'
import type { Endpoint, Site } from './site.ts'

const sender = 'stdio'

/** One message to a line. Its client started the process, so it calls as the operator. */
export class StdioTransport {
  readonly #site: () => Site
  readonly #path: string
  readonly #listeners: Listeners
  readonly #input: Readable
  readonly #writer: LineWriter
  readonly #inFlight = new InFlight()
  readonly #answering = new Set<Promise<void>>()
  readonly #hold: () => Holding
  #revision: string | undefined
  #stopAnnouncing: (() => void) | undefined

  constructor(site: () => Site, path: string, listeners: Listeners, input: Readable, output: Writable) {
    this.#site = site
    this.#path = path
    this.#listeners = listeners
    this.#input = input
    this.#writer = new LineWriter(output, input)
    this.#hold = holdings(site)
  }

  /** Settles once the input has ended, or been destroyed, and every request in it is answered. */
  async serve(): Promise<void> {
    const maxSize = (): number => this.#site().limits.max_request_size
    const lines = new LineSplitter({
      maxSize,
      onLine: (bytes) => {
        const answering = this.#answer(bytes).then(() => void this.#answering.delete(answering))
        this.#answering.add(answering)
      },
      onTooLong: (head, tail) => this.#refuse(idAtEdge(head, tail), tooLarge(maxSize())),
    })
    this.#input.on('data', (chunk) => lines.push(chunk)).on('end', () => lines.endLine())
    await finished(this.#input, { writable: false }).catch(() => {})
    await Promise.all(this.#answering)
    this.#listeners.endAll()
    await this.#writer.written()
  }

  async #answer(bytes: Buffer): Promise<void> {
    const { limits, telemetry } = this.#site()
    const holding = this.#hold()
    try {
      if (!holding.request.take(bytes.length)) throw NO_ROOM_FOR_REQUEST
      const reply = await respond(parseMessage(bytes, limits.max_json_depth), this.#line(holding))
      if (reply.kind === 'response') this.#writer.send(reply.json)
    } catch (error) {
      const refusal = asRefusal(error, telemetry)
      this.#refuse(refusal.kind === 'parse_error' ? undefined : idAtEdge(bytes, bytes), refusal)
    } finally {
      if (holding.isCounted) this.#writer.written().then(() => holding.release())
    }
  }

  #refuse(id: Wire | undefined, refusal: Refusal): void {
    this.#writer.send(errorResponse(id, refusal, this.#revision))
  }

  #endpoint(): Endpoint {
    const endpoint = this.#site().endpoints.get(this.#path)
    if (!endpoint) throw new Refusal('not_found', 'This server is no longer in the config.')
    return endpoint
  }

  #line(holding: Holding): Line {
    const { server, gate } = this.#endpoint()
    return {
      server,
      caller: gate.operator,
      inFlight: this.#inFlight,
      sender,
      holding,
      revision: this.#revision,
      listen: this.#listen,
      onInitialize: this.#onInitialize,
      onInitialized: this.#onInitialized,
    }
  }

  readonly #onInitialize = (revision: string): void => {
    this.#revision = revision
  }

  /** A client that shakes hands hears of list changes without asking. */
  readonly #onInitialized = (): void => {
    this.#stopAnnouncing ??= this.#announce(() => {})
  }

  readonly #listen = (request: Request): void => {
    this.#listeners.assertHasRoom(this.#site().limits.max_streams)
    const pending = { id: request.id, line: { sender }, cancellation: new Cancellation() }
    const forget = (): void => void this.#inFlight.delete(pending)
    const stop = this.#announce(forget, request)
    this.#inFlight.add(pending)
    pending.cancellation.onCancel = () => {
      stop()
      forget()
    }
  }

  #announce(end: () => void, request?: Request): () => void {
    const currentList = async (): Promise<Wire> => {
      const { server, gate } = this.#endpoint()
      return server.catalog.list(gate.operator)
    }
    return this.#listeners.add({ currentList, send: this.#writer.send, end }, request)
  }
}
