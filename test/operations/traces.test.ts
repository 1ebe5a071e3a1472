import { expect, test } from 'vitest'
import { json, type Reply, startBackend } from '../support/backend.ts'
import { documentOf, param } from '../support/openapi.ts'
import { runZoo } from './setup.ts'

const [TRACE, PARENT] = ['0123456789abcdef0123456789abcdef', '0123456789abcdef']
const traceparent = `00-${TRACE}-${PARENT}-01`
const document = documentOf({ 'GET /birds': { operationId: 'list', parameters: [param('query name')] } })

type Attributes = { key: string; value: object }[]
const plain = (attributes: Attributes) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]))

/** Spans wait longer than any test, so those that arrive were flushed at shutdown. */
async function runTraced(env: NodeJS.ProcessEnv = {}, reply?: Reply) {
  const collector = await startBackend(json({}))
  const otel = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '600000',
  }
  const zoo = await runZoo({ document, reply, admin: undefined, env: { ...otel, ...env } })
  async function stop() {
    zoo.running.child.kill('SIGTERM')
    expect(await zoo.running.closed).toBe(0)
    return collector.requests
  }
  async function collect() {
    const [{ resource, scopeSpans }] = JSON.parse((await stop())[0]?.text ?? '').resourceSpans
    const spans = scopeSpans[0].spans.map((span: { attributes: Attributes }) => ({
      ...span,
      attributes: plain(span.attributes),
    }))
    return { resource: plain(resource.attributes), spans }
  }
  return { ...zoo, collector, stop, collect }
}

test.each([
  ['_meta', { traceparent, tracestate: 'zoo=1' }, { traceparent: `00-${'f'.repeat(32)}-${PARENT}-01` }],
  ['a header', undefined, { traceparent, tracestate: 'zoo=1' }],
])('a trace in %s goes on to the backend', async (_, _meta, headers) => {
  const { as, backend, collect, collector } = await runTraced()
  await as(headers).request('tools/call', { name: 'list', arguments: { name: 'private' }, _meta })
  const {
    resource,
    spans: [request, call],
  } = await collect()
  expect(resource['service.name']).toBe('ferrule')
  expect(call).toMatchObject({ name: 'tools/call list', kind: 2, traceId: TRACE, parentSpanId: PARENT })
  expect(call.attributes).toMatchObject({
    'mcp.method.name': 'tools/call',
    'gen_ai.tool.name': 'list',
    'jsonrpc.request.id': '1',
  })
  expect(request).toMatchObject({ name: 'GET', kind: 3, traceId: TRACE, parentSpanId: call.spanId })
  expect(request.attributes).toMatchObject({ 'http.response.status_code': 200, 'server.port': backend.port })
  expect(backend.requests[0]?.headers).toMatchObject({
    traceparent: `00-${TRACE}-${request.spanId}-01`,
    tracestate: 'zoo=1',
  })
  expect(collector.requests[0]?.text).not.toContain('private')
})

test('failures are marked, and a malformed parent starts a new trace', async () => {
  const { mcp, backend, collect } = await runTraced({}, json({}, 503))
  await mcp.request('tools/call', { name: 'list', _meta: { traceparent: 'a\r\nb', tracestate: 'c' } })
  await mcp.request('tools/call', { name: 'list', _meta: { traceparent, tracestate: 'a=\r\nb,c=é' } })
  await mcp.call('made-up')
  await backend.stop()
  await mcp.call('list')
  const { spans } = await collect()
  expect(spans[1].parentSpanId).toBeUndefined()
  expect(spans.map(({ name, status, attributes }) => `${name} ${status.code} ${attributes['error.type']}`)).toEqual(
    expect.arrayContaining(['GET 2 503', 'tools/call list 2 tool_error', 'tools/call 2 -32602', 'GET 2 ECONNREFUSED']),
  )
  expect(backend.requests.map(({ headers }) => headers.tracestate || undefined)).toEqual([undefined, undefined])
})

test('protobuf is the default, and the standard variables set headers and the service name', async () => {
  const env = {
    OTEL_EXPORTER_OTLP_PROTOCOL: undefined,
    OTEL_EXPORTER_OTLP_HEADERS: 'x-team=zoo',
    OTEL_SERVICE_NAME: 'front-gate',
  }
  const { mcp, stop } = await runTraced(env)
  await mcp.call('list')
  const [sent] = await stop()
  expect(sent).toMatchObject({
    url: '/v1/traces',
    headers: { 'content-type': 'application/x-protobuf', 'x-team': 'zoo' },
  })
  expect(sent?.text).toContain('front-gate')
})

test('a call that the sampler leaves out still passes the trace on', async () => {
  const { as, backend, stop } = await runTraced({ OTEL_TRACES_SAMPLER: 'always_off' })
  await as({ traceparent }).call('list')
  expect(backend.requests[0]?.headers.traceparent).toMatch(new RegExp(`^00-${TRACE}-\\w{16}-00$`))
  expect(await stop()).toEqual([])
})

test.each([
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: undefined }, false],
  [{ OTEL_SDK_DISABLED: 'TRUE' }, false],
  [{ OTEL_TRACES_EXPORTER: 'none' }, false],
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, true],
])('with %o, no trace header goes to a backend', async (env, isLoaded) => {
  const { as, backend, stop, running } = await runTraced({ ...env, NODE_DEBUG: 'esm' })
  await as({ traceparent }).request('tools/call', { name: 'list', _meta: { traceparent } })
  expect(backend.requests[0]?.headers).not.toHaveProperty('traceparent')
  expect(await stop()).toEqual([])
  expect(/chunks.exporter-/.test(running.stderr)).toBe(isLoaded)
  expect(running.stdout.includes('Tracing is off')).toBe(isLoaded)
})

test('a collector that fails is reported, and costs no call', async () => {
  const { mcp, collector, running, stop } = await runTraced()
  collector.reply = { status: 401 }
  expect((await mcp.call('list')).result.isError).toBeUndefined()
  await stop()
  expect(running.stdout).toContain('Traces are being lost')
})
