import type { CallRecord, Telemetry } from '../core/telemetry.ts'
import type { GatewayLog } from './log.ts'
import type { Tracing } from './tracing/exporter.ts'

function wantsTraces(env: NodeJS.ProcessEnv): boolean {
  if (/^\s*true\s*$/i.test(env.OTEL_SDK_DISABLED ?? '')) return false
  if (env.OTEL_TRACES_EXPORTER) return /\botlp\b/i.test(env.OTEL_TRACES_EXPORTER)
  return Boolean(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT)
}

/** Hands each call to the log, and to whoever else observes. */
export class GatewayTelemetry implements Telemetry {
  readonly observers: ((call: CallRecord) => void)[] = []
  startSpan: Telemetry['startSpan']
  onMalformed: Telemetry['onMalformed']
  readonly #log: GatewayLog
  #tracing: Tracing | undefined

  constructor(log: GatewayLog) {
    this.#log = log
  }

  /** Loads OpenTelemetry, if its variables ask for traces. */
  async start(): Promise<void> {
    if (!wantsTraces(process.env)) return
    const { startTracing } = await import('./tracing/exporter.ts')
    this.#tracing = await startTracing(this.#log)
    this.startSpan = this.#tracing?.startSpan
  }

  async close(): Promise<void> {
    await this.#tracing?.close()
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
