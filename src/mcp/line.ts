import type { Caller } from '../access/caller.ts'
import type { Cancellation } from '../base/cancellation.ts'
import type { ReceivedHeaders } from '../base/http.ts'
import type { Catalog } from '../core/catalog.ts'
import type { Holding } from '../core/memory.ts'
import type { CallContext } from '../sources/openapi/tool.ts'
import type { InFlight } from './in-flight.ts'
import type { Request } from './message.ts'
import type { Telemetry } from './telemetry.ts'

export interface McpServer {
  name: string
  catalog: Catalog
  telemetry: Telemetry
}

/** What a transport knows of a message: where it is going, and from whom. */
export interface Line {
  server: McpServer
  caller: Caller
  inFlight: InFlight
  /** Tells this client from others, as far as a transport without sessions can. */
  readonly sender: string
  /** As the HTTP header states it, or as the handshake on stdio agreed it. */
  revision: string | undefined
  /** Absent on stdio. */
  headers?: ReceivedHeaders
  holding?: Holding
  observer?: CallContext['observer']
  /** Opens the stream that a `subscriptions/listen` asks for, or throws a `Refusal`. */
  listen(request: Request): void
  /** The two steps of the handshake, for a transport that has one client. */
  onInitialize?(revision: string): void
  onInitialized?(): void
  /** Arranges for a call to be cancelled if its client hangs up. */
  cancelOnHangUp?(cancellation: Cancellation): void
}
