import type { CallRecord, Telemetry } from '../mcp/telemetry.ts'
import type { GatewayLog } from './log.ts'

/** Hands each call to the log, and to whoever else observes. */
export class GatewayTelemetry implements Telemetry {
  readonly observers: ((call: CallRecord) => void)[] = []
  startSpan: Telemetry['startSpan']
  readonly #log: GatewayLog

  constructor(log: GatewayLog) {
    this.#log = log
  }

  record(call: CallRecord): void {
    this.#log.call(call)
    for (const observe of this.observers) observe(call)
  }

  reportBug(error: unknown): void {
    this.#log.error('A request failed through a fault in Ferrule. Please report it.', {
      stack: (error as Error)?.stack,
    })
  }
}
