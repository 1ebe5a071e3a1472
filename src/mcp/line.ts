import type { Caller } from '../access/caller.ts'
import type { Share } from '../base/budget.ts'
import type { Cancellation } from '../base/cancellation.ts'
import type { ReceivedHeaders } from '../base/http.ts'
import type { Catalog } from '../tools/catalog.ts'
import type { CallContext } from '../tools/tool.ts'
import type { InFlight } from './in-flight.ts'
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
  /** Absent on stdio. */
  headers?: ReceivedHeaders
  /** Counts the reply, which stays in memory until its client has read it. */
  unread?: Share
  witness?: CallContext['witness']
  /** Arranges for a call to be cancelled if its client hangs up. */
  cancelOnHangUp?(cancellation: Cancellation): void
}
