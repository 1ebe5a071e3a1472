import type { ServerResponse } from 'node:http'
import type { Cancellation } from '../base/cancellation.ts'
import { headerOf, type ReceivedHeaders } from '../base/http.ts'
import type { Caller } from '../core/caller.ts'
import type { Server } from '../core/catalog.ts'
import type { MemoryReservation } from '../core/memory.ts'
import type { JsonObject } from '../json/value.ts'
import type { Wire } from '../json/wire.ts'
import { clientKeyOf, type RequestContext } from '../mcp/context.ts'
import type { Feeds } from '../mcp/feeds.ts'
import type { InFlight } from '../mcp/in-flight.ts'
import type { Request } from '../mcp/message.ts'
import type { Questions } from '../mcp/questions.ts'
import { capabilitiesIn, sessionIdFor } from '../mcp/session-id.ts'
import { sendAhead } from './http-reply.ts'
import type { Endpoint } from './snapshot.ts'
import type { StreamableHttp } from './streamable-http.ts'

/** The context of one POST. */
export class HttpContext implements RequestContext {
  readonly server: Server
  readonly caller: Caller
  readonly inFlight: InFlight
  readonly headers: ReceivedHeaders
  readonly revision: string | undefined
  readonly memory: MemoryReservation
  readonly #transport: StreamableHttp
  readonly #path: string
  readonly #response: ServerResponse
  /** Kept, since a call may be cancelled after its connection has gone. */
  readonly #address: string | undefined

  constructor(
    transport: StreamableHttp,
    { server, path }: Endpoint,
    caller: Caller,
    memory: MemoryReservation,
    response: ServerResponse,
    revision: string | undefined,
  ) {
    this.server = server
    this.caller = caller
    this.inFlight = transport.inFlight
    this.headers = response.req.headers
    this.revision = revision
    this.memory = memory
    this.#transport = transport
    this.#path = path
    this.#response = response
    this.#address = response.req.socket.remoteAddress
  }

  get sender(): string {
    const { 'user-agent': agent, 'x-forwarded-for': forwarded, 'x-api-key': key, authorization } = this.headers
    const session = this.headers['mcp-session-id']
    return JSON.stringify([
      this.caller.key,
      this.revision,
      session,
      this.#address,
      forwarded,
      agent,
      key,
      authorization,
    ])
  }

  get questions(): Questions {
    return this.#transport.questions
  }

  get feeds(): Feeds {
    return this.#transport.listeners.feeds
  }

  get capabilities(): JsonObject {
    return capabilitiesIn(headerOf(this.headers, 'mcp-session-id'))
  }

  onInitialize(_: string, capabilities: JsonObject): void {
    const { providers, awaitsMcpSource } = this.server.catalog
    const sessionId = sessionIdFor(capabilities, providers.length > 0 || awaitsMcpSource)
    if (sessionId) this.#response.setHeader('mcp-session-id', sessionId)
  }

  withCurrent<T>(step: (context: RequestContext) => Promise<T>): Promise<T> {
    return this.#transport.readmit(this.#response.req, this.#path, (endpoint, caller) =>
      step(new HttpContext(this.#transport, endpoint, caller, this.memory, this.#response, this.revision)),
    )
  }

  notify(message: Wire): boolean {
    return sendAhead(this.#response, message)
  }

  listen(request?: Request): void {
    this.#transport.openStream(this.#response, this.#path, clientKeyOf(this), request)
  }

  cancelOnHangUp(cancellation: Cancellation): void {
    if (this.#response.destroyed) cancellation.cancel()
    else this.#response.on('close', () => cancellation.cancel())
  }
}
