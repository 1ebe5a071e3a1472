import { randomUUID } from 'node:crypto'
import * as z from 'zod'
import type { Catalog } from '../../core/catalog.ts'
import { splicedToBytes } from '../../json/splice.ts'
import { type JsonObject, ownValue } from '../../json/value.ts'
import { toWire } from '../../json/wire.ts'
import type { RequestContext } from '../../mcp/context.ts'
import { respond } from '../../mcp/respond.ts'
import type { UseCount } from '../../transport/snapshot.ts'
import { endpointOf, type GatewayParts } from '../gateway-parts.ts'
import { callerHeadersOf } from '../inventory.ts'
import type { Transcript } from '../views.ts'
import { Recorder } from './recorder.ts'

const ID = 1

export const headersSchema = z
  .record(z.string(), z.string().regex(/^\P{Cc}*$/u, 'A header cannot carry a control character.'))
  .optional()

/** The headers that the config reads, as Node would hand them over: trimmed, with a character for each byte. */
function received(given: Record<string, string>, catalog: Catalog): Record<string, string> {
  const entries = callerHeadersOf(catalog).map((name) => [
    name,
    Buffer.from(ownValue(given, name)?.trim() ?? '').toString('latin1'),
  ])
  return Object.fromEntries(entries.filter(([, value]) => value))
}

/** The operator as the MCP client of one server, for one request. */
export class OperatorClient {
  readonly recorder: Recorder
  readonly context: RequestContext & { headers: Record<string, string> }
  readonly #users: UseCount

  constructor(gateway: GatewayParts, serverName: string, given: Record<string, string> = {}) {
    const { server, gate } = endpointOf(gateway, serverName)
    const headers = received(given, server.catalog)
    server.catalog.checkCaller(headers)
    const { inFlight, questions } = gateway.http.mcp
    this.#users = gateway.reloader.snapshot.users
    this.recorder = new Recorder(server.catalog)
    this.context = {
      server,
      caller: gate.operator,
      inFlight,
      questions,
      sender: `console ${randomUUID()}`,
      headers,
      observer: this.recorder,
      revision: undefined,
      notify: () => false,
      listen: () => {},
      withCurrent: (step) => step(this.context),
    }
  }

  messageOf(method: string, params: JsonObject): JsonObject {
    return { jsonrpc: '2.0', id: ID, method, params }
  }

  /** Returns the response with its secrets masked, or nothing if the request was cancelled. */
  async request(method: string, params: JsonObject): Promise<Transcript['answer']> {
    const startedAt = performance.now()
    this.#users.enter()
    const reply = await respond(this.messageOf(method, params), this.context).finally(() => this.#users.leave())
    const milliseconds = performance.now() - startedAt
    if (reply.kind !== 'response') return undefined
    const exact = splicedToBytes(reply.json).toString()
    const message = this.recorder.mask(exact)
    return { message, milliseconds, hadSecret: message !== exact }
  }

  cancel(): void {
    this.context.inFlight.cancel(toWire(ID), this.context.sender)
  }
}
