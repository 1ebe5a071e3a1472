import type { Readable, Writable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { Cancellation } from '../base/cancellation.ts'
import { objectOf } from '../base/json.ts'
import { Refusal } from '../base/refusal.ts'
import type { Wire } from '../base/wire.ts'
import { InFlight } from '../mcp/in-flight.ts'
import type { Line } from '../mcp/line.ts'
import type { Listeners } from '../mcp/listeners.ts'
import { parseMessage, type Request, readId } from '../mcp/message.ts'
import { respond } from '../mcp/respond.ts'
import { errorResponse } from '../mcp/response.ts'
import { asRefusal } from '../mcp/telemetry.ts'
import { type Holding, holdings, NO_ROOM_FOR_REQUEST } from './holding.ts'
import { tooLarge } from './http-body.ts'
import { LineSplitter } from './lines.ts'
import type { Site } from './site.ts'

/** One message to a line. Its client started the process, so it calls as the operator. */
export class StdioTransport {
  readonly #site: () => Site
  readonly #path: string
  readonly #listeners: Listeners
  readonly #input: Readable
  readonly #output: Writable
  readonly #inFlight = new InFlight()
  readonly #answering = new Set<Promise<void>>()
  readonly #hold: () => Holding
  #unsent = ''
  #hasShakenHands = false

  constructor(site: () => Site, path: string, listeners: Listeners, input: Readable, output: Writable) {
    this.#site = site
    this.#path = path
    this.#listeners = listeners
    this.#input = input
    this.#output = output
    this.#hold = holdings(site)
  }

  /** Settles once the input has ended, or been destroyed, and every request in it is answered. */
  async serve(): Promise<void> {
    const maxSize = (): number => this.#site().limits.max_request_size
    const onLine = (bytes: Buffer): void => {
      const answering = this.#answer(bytes).then(() => void this.#answering.delete(answering))
      this.#answering.add(answering)
    }
    const lines = new LineSplitter(maxSize, onLine, () => this.#send(errorResponse(undefined, tooLarge(maxSize()))))
    this.#input.on('data', (chunk) => lines.push(chunk)).on('end', () => lines.endLine())
    this.#output.on('drain', () => this.#input.resume()).on('error', () => this.#input.destroy())
    await finished(this.#input, { writable: false }).catch(() => {})
    await Promise.all(this.#answering)
    this.#listeners.endAll()
    this.#flush()
    await new Promise((resolve) => this.#output.write('', resolve))
  }

  #line(): Line {
    const endpoint = this.#site().endpoints.get(this.#path)
    if (!endpoint) throw new Refusal('not_found', 'This server is no longer in the config.')
    return { server: endpoint.server, caller: endpoint.gate.operator, inFlight: this.#inFlight, sender: 'stdio' }
  }

  async #answer(bytes: Buffer): Promise<void> {
    const { limits, telemetry } = this.#site()
    const holding = this.#hold()
    try {
      const message = parseMessage(bytes, limits.max_json_depth)
      if (!holding.request.take(bytes.length))
        return this.#send(errorResponse(readId(objectOf(message).id), NO_ROOM_FOR_REQUEST))
      const line = { ...this.#line(), unread: holding.reply }
      const reply = await respond(message, line)
      if (reply.kind === 'response') this.#send(reply.json)
      else if (reply.kind === 'listen') this.#listen(line, reply.request)
      else if (!this.#hasShakenHands && objectOf(message).method === 'notifications/initialized') {
        this.#hasShakenHands = true
        this.#listen(line)
      }
    } catch (error) {
      this.#send(errorResponse(undefined, asRefusal(error, telemetry)))
    } finally {
      // The callback of an empty write waits for all that was written before it.
      if (holding.isCounted) this.#output.write('', () => holding.release())
    }
  }

  #listen(line: Line, request?: Request): void {
    if (request && this.#listeners.size >= this.#site().limits.max_streams) {
      this.#send(errorResponse(request.id, new Refusal('unavailable', 'Too many streams are open (max_streams).')))
      return
    }
    const currentList = async (): Promise<Wire> => {
      const { server, caller } = this.#line()
      return server.catalog.list(caller)
    }
    const pending = request && { id: request.id, line, cancellation: new Cancellation() }
    const end = (): void => void (pending && this.#inFlight.delete(pending))
    const stop = this.#listeners.add({ currentList, send: (message) => this.#send(message), end }, request)
    if (!pending) return
    this.#inFlight.add(pending)
    pending.cancellation.onCancel = () => {
      stop()
      end()
    }
  }

  /** The answers of one turn of the event loop go out in one write. */
  #send(message: Wire): void {
    if (this.#unsent === '') setImmediate(() => this.#flush())
    this.#unsent += `${message}\n`
    if (this.#unsent.length > this.#output.writableHighWaterMark) this.#flush()
  }

  /** A client that does not read is not read from. */
  #flush(): void {
    if (this.#unsent && !this.#output.write(this.#unsent, 'latin1')) this.#input.pause()
    this.#unsent = ''
  }
}
