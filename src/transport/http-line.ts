import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Caller } from '../access/caller.ts'
import type { Cancellation } from '../base/cancellation.ts'
import { headerOf, type ReceivedHeaders } from '../base/http.ts'
import type { Holding } from '../core/memory.ts'
import type { InFlight } from '../mcp/in-flight.ts'
import type { Line, McpServer } from '../mcp/line.ts'
import type { Request } from '../mcp/message.ts'
import type { Endpoint } from './site.ts'

/** What all the requests of one transport share. */
export interface Exchanges {
  inFlight: InFlight
  openStream(response: ServerResponse, path: string, request?: Request): void
}

export function statedRevision({ headers }: IncomingMessage): string | undefined {
  return headerOf(headers, 'mcp-protocol-version')
}

/** One POST. */
export class HttpLine implements Line {
  readonly server: McpServer
  readonly caller: Caller
  readonly inFlight: InFlight
  readonly headers: ReceivedHeaders
  readonly revision: string | undefined
  readonly holding: Holding
  readonly #exchanges: Exchanges
  readonly #path: string
  readonly #response: ServerResponse
  /** Kept, since a call may be cancelled after its connection has gone. */
  readonly #address: string | undefined

  constructor(
    exchanges: Exchanges,
    { server, path }: Endpoint,
    caller: Caller,
    holding: Holding,
    response: ServerResponse,
  ) {
    this.server = server
    this.caller = caller
    this.inFlight = exchanges.inFlight
    this.headers = response.req.headers
    this.revision = statedRevision(response.req)
    this.holding = holding
    this.#exchanges = exchanges
    this.#path = path
    this.#response = response
    this.#address = response.req.socket.remoteAddress
  }

  get sender(): string {
    const { 'user-agent': agent, 'x-forwarded-for': forwarded, 'x-api-key': key, authorization } = this.headers
    return JSON.stringify([this.caller.key, this.revision, this.#address, forwarded, agent, key, authorization])
  }

  listen(request: Request): void {
    this.#exchanges.openStream(this.#response, this.#path, request)
  }

  cancelOnHangUp(cancellation: Cancellation): void {
    this.#response.on('close', () => cancellation.cancel())
  }
}
