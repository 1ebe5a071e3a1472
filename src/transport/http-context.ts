import type { ServerResponse } from 'node:http'
import type { Cancellation } from '../base/cancellation.ts'
import type { ReceivedHeaders } from '../base/http.ts'
import type { Caller } from '../core/caller.ts'
import type { Server } from '../core/catalog.ts'
import type { MemoryReservation } from '../core/memory.ts'
import type { Wire } from '../json/wire.ts'
import type { RequestContext } from '../mcp/context.ts'
import type { InFlight } from '../mcp/in-flight.ts'
import type { Request } from '../mcp/message.ts'
import { sendAhead } from './http-reply.ts'
import type { Endpoint } from './snapshot.ts'

interface Transport {
  inFlight: InFlight
  openStream(response: ServerResponse, path: string, request?: Request): void
}

/** The context of one POST. */
export class HttpContext implements RequestContext {
  readonly server: Server
  readonly caller: Caller
  readonly inFlight: InFlight
  readonly headers: ReceivedHeaders
  readonly revision: string | undefined
  readonly memory: MemoryReservation
  readonly #transport: Transport
  readonly #path: string
  readonly #response: ServerResponse
  /** Kept, since a call may be cancelled after its connection has gone. */
  readonly #address: string | undefined

  constructor(
    transport: Transport,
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
    return JSON.stringify([this.caller.key, this.revision, this.#address, forwarded, agent, key, authorization])
  }

  notify(message: Wire): boolean {
    return sendAhead(this.#response, message)
  }

  listen(request: Request): void {
    this.#transport.openStream(this.#response, this.#path, request)
  }

  cancelOnHangUp(cancellation: Cancellation): void {
    if (this.#response.destroyed) cancellation.cancel()
    else this.#response.on('close', () => cancellation.cancel())
  }
}
