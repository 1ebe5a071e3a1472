import type { Cancellation } from '../base/cancellation.ts'
import type { ReceivedHeaders } from '../base/http.ts'
import type { Caller } from '../core/caller.ts'
import type { Catalog, Server } from '../core/catalog.ts'
import type { Requester } from '../core/features.ts'
import type { MemoryReservation } from '../core/memory.ts'
import type { HttpObserver } from '../core/tool.ts'
import type { ParsedText } from '../json/repeated-keys.ts'
import type { JsonObject } from '../json/value.ts'
import type { Wire } from '../json/wire.ts'
import type { Feeds } from './feeds.ts'
import type { InFlight } from './in-flight.ts'
import type { Request } from './message.ts'
import type { Questions } from './questions.ts'

/** A client that has this many bytes yet to read is sent nothing ahead of a reply. */
export const MAX_NOTIFICATION_BACKLOG = 4 * 2 ** 20

/** What a transport knows of a message: which server it is for, who sent it, and how to reach them. */
export interface RequestContext {
  readonly server: Server
  readonly caller: Caller
  readonly inFlight: InFlight
  readonly questions: Questions
  /** Absent where the client has no stream. */
  readonly feeds?: Feeds
  /** Tells this client from others, as far as a transport without sessions can. */
  readonly sender: string
  /** As the HTTP header states it, or as the handshake on stdio agreed it. */
  readonly revision: string | undefined
  /** What the client declared in its handshake. */
  readonly capabilities?: JsonObject
  /** Absent on stdio. */
  readonly headers?: ReceivedHeaders
  /** Set once it is parsed. */
  message?: ParsedText
  readonly memory?: MemoryReservation
  readonly observer?: HttpObserver
  /** Sends the client a message ahead of the reply. Returns false if the client cannot take one now. */
  notify(message: Wire): boolean
  /** Opens the stream that a `subscriptions/listen` asks for, or throws a `Refusal`. */
  listen(request: Request): void
  /** Runs a step with the context that the message would get now, after any reloads. Throws a `Refusal` if none. */
  withCurrent<T>(step: (context: RequestContext) => Promise<T>): Promise<T>
  /** The two steps of the handshake. */
  onInitialize?(revision: string, capabilities: JsonObject): void
  onInitialized?(): void
  /** Arranges for a call to be cancelled if its client hangs up. */
  cancelOnHangUp?(cancellation: Cancellation): void
}

export const NO_HEADERS: ReceivedHeaders = {}

export function requesterOf({ caller, headers = NO_HEADERS }: Pick<RequestContext, 'caller' | 'headers'>): Requester {
  return { caller, headers }
}

/** The server's catalog as the caller sees it. */
export function catalogOf(context: RequestContext): Promise<Catalog> {
  return context.server.catalog.of(requesterOf(context))
}

/** Names a client with a handshake across its requests, which a new token must not change. */
export function clientKeyOf(context: Pick<RequestContext, 'server' | 'caller' | 'headers' | 'sender'>): string {
  return JSON.stringify([
    context.server.name,
    context.caller.owner,
    context.headers?.['mcp-session-id'] ?? context.sender,
  ])
}
