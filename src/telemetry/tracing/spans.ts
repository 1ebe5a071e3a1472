import {
  type Context,
  defaultTextMapGetter,
  defaultTextMapSetter,
  type Span as OtelSpan,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api'
import { W3CTraceContextPropagator } from '@opentelemetry/core'
import { portOf } from '../../base/http.ts'
import type { CallRecord, EndRequest, Span, SpanStart } from '../../core/telemetry.ts'
import type { Outgoing } from '../../http-client/exchange.ts'
import { wireToBytes } from '../../json/wire.ts'
import { CODES } from '../../mcp/response.ts'

const propagator = new W3CTraceContextPropagator()

const KNOWN_METHOD = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE|CONNECT|QUERY)$/
const LONGEST_ID = 128

function fail(span: OtelSpan, type: string): void {
  span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR })
}

/** An HTTP client span. It has no `url.full`, since a URL holds arguments and may hold a key. */
function traceRequest(tracer: Tracer, parent: Context, { method, origin, headers }: Outgoing): EndRequest {
  const url = new URL(origin)
  const { hostname, protocol } = url
  const isKnown = KNOWN_METHOD.test(method)
  const attributes = {
    'http.request.method': isKnown ? method : '_OTHER',
    'http.request.method_original': isKnown ? undefined : method,
    'url.scheme': protocol.slice(0, -1),
    'server.address': hostname.replace(/^\[|\]$/g, ''),
    'server.port': portOf(url),
  }
  const span = tracer.startSpan(isKnown ? method : 'HTTP', { kind: SpanKind.CLIENT, attributes }, parent)
  propagator.inject(trace.setSpan(parent, span), headers, defaultTextMapSetter)
  return (outcome) => {
    if (typeof outcome === 'number') span.setAttribute('http.response.status_code', outcome)
    if (typeof outcome === 'string' || outcome >= 400) fail(span, `${outcome}`)
    span.end()
  }
}

function endCall(span: OtelSpan, { server, caller, tool, outcome }: CallRecord): void {
  const consumer = caller?.kind === 'consumer' ? caller.name : undefined
  span.setAttributes({ 'gen_ai.tool.name': tool, 'ferrule.server': server, 'ferrule.consumer': consumer })
  if (tool) span.updateName(`tools/call ${tool}`)
  if (outcome === 'error') fail(span, 'tool_error')
  else if (outcome === 'cancelled' || outcome === 'denied') fail(span, outcome)
  else if (outcome !== 'ok' && outcome !== 'waiting') {
    const code = `${CODES[outcome]}`
    fail(span.setAttribute('rpc.response.status_code', code), code)
  }
  span.end()
}

/** An MCP server span, as OpenTelemetry's semantic conventions describe it. */
export function traceCall(tracer: Tracer, { parent, id, isStdio }: SpanStart): Span {
  const attributes = {
    'mcp.method.name': 'tools/call',
    'gen_ai.operation.name': 'execute_tool',
    'jsonrpc.request.id': wireToBytes(id).toString().replace(/^"|"$/g, '').slice(0, LONGEST_ID),
    'network.transport': isStdio ? 'pipe' : 'tcp',
  }
  const remote = propagator.extract(ROOT_CONTEXT, parent, defaultTextMapGetter)
  const span = tracer.startSpan('tools/call', { kind: SpanKind.SERVER, attributes }, remote)
  const context = trace.setSpan(remote, span)
  return { traceRequest: (outgoing) => traceRequest(tracer, context, outgoing), end: (call) => endCall(span, call) }
}
