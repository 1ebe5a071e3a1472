import { ExportResultCode } from '@opentelemetry/core'
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources'
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base'
import { causeCodeOf, messageOf } from '../../base/error.ts'
import type { Log } from '../../base/log.ts'
import { VERSION } from '../../base/package.ts'
import type { Span, SpanStart } from '../../core/telemetry.ts'
import { traceCall } from './spans.ts'

export interface Tracing {
  startSpan(start: SpanStart): Span
  /** Sends the spans that still wait. */
  close(): Promise<void>
}

/** It reads its endpoint, headers, timeout and certificates from the environment itself. */
async function otlpExporter(): Promise<SpanExporter | undefined> {
  const { OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: specific, OTEL_EXPORTER_OTLP_PROTOCOL: general } = process.env
  const protocol = (specific || general || 'http/protobuf').trim().toLowerCase()
  if (protocol === 'http/protobuf') {
    return new (await import('@opentelemetry/exporter-trace-otlp-proto')).OTLPTraceExporter()
  }
  if (protocol === 'http/json') return new (await import('@opentelemetry/exporter-trace-otlp-http')).OTLPTraceExporter()
  return undefined
}

/** The SDK drops a failed batch in silence. This says so, once for each run of failures. */
function reporting(exporter: SpanExporter, log: Log): SpanExporter {
  let wasFailing = false
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const isFailing = result.code !== ExportResultCode.SUCCESS
        if (isFailing && !wasFailing) {
          log.warn(
            `Traces are being lost. The collector failed: ${causeCodeOf(result.error) ?? messageOf(result.error)}`,
          )
        }
        wasFailing = isFailing
        done(result)
      }),
    shutdown: () => exporter.shutdown(),
  }
}

/** Nothing is registered globally, so a program that embeds the gateway keeps its own tracing as it is. */
export async function startTracing(log: Log): Promise<Tracing | undefined> {
  const exporter = await otlpExporter()
  // The variables may be inherited from an MCP client that traces itself, so they never stop the gateway.
  if (!exporter) return void log.warn('Tracing is off. Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json.')
  const resource = defaultResource()
    .merge(resourceFromAttributes({ 'service.name': 'ferrule', 'service.version': VERSION }))
    .merge(detectResources({ detectors: [envDetector] }))
  const spanProcessors = [new BatchSpanProcessor(reporting(exporter, log))]
  const provider = new BasicTracerProvider({ resource, spanProcessors })
  const tracer = provider.getTracer('ferrule', VERSION)
  // A batch that fails at the end has been logged like any other.
  return { startSpan: (start) => traceCall(tracer, start), close: () => provider.shutdown().catch(() => {}) }
}
