import { constants, gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import type { Reply } from '../support/backend.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { callOnce, serveZoo } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { documentOf, gives, shape, text } from '../support/openapi.ts'

const LIST = gives(shape({ kind: text }))
const QUICK = { timeout: '1s' }
/** An answer that starts, and never ends. */
const endless =
  (type: string, body: string | Buffer, status = 200, headers = {}): Reply =>
  (response) => {
    response.writeHead(status, { 'content-type': type, ...headers }).flushHeaders()
    response.write(body)
  }

const STREAMS = [
  ['text/event-stream', 'event: a\ndata: é\n\n: alive\n\ndata: 2\r\ndata: 3\r\n\r\n', 'data: half\n'],
  ['application/x-ndjson', '{"a":"é"}\n\n[2]\r\n', '{"a":'],
  ['application/json-seq', '\x1e{\n"a": "}"\n}\n\x1e2\n', '\x1e{"a":\n'],
  ['application/json', '{"a":"\\"}"}\n{"a":[{}]}\n', '{"a":{}'],
]

describe.each(STREAMS)('%s', (type, whole, part) => {
  test('gives its whole events at the timeout', async () => {
    const { result } = await callOnce('GET /x', LIST, {}, { api: QUICK, reply: endless(type, whole + part) })
    const envelope = { status: 200, note: expect.stringMatching(/timeout.* 2 whole events/), data: whole }
    expect([result.isError, envelopeOf(result)]).toMatchObject([undefined, envelope])
    expect(result.structuredContent).toEqual({ _http: envelopeOf(result) })
  })

  test.each([false, true])('gives its whole events at max_response_size, compressed: %s', async (isCompressed) => {
    const size = Buffer.byteLength(whole) * 100 + 3
    const body = whole.repeat(200)
    const reply: Reply = isCompressed
      ? (response) => response.writeHead(200, { 'content-type': type, 'content-encoding': 'gzip' }).end(gzipSync(body))
      : endless(type, body)
    const { result } = await callOnce('GET /x', {}, {}, { api: { max_response_size: size }, reply })
    expect(envelopeOf(result)).toMatchObject({
      note: expect.stringContaining('max_response_size'),
      data: whole.repeat(100),
    })
  })

  test('is no error when it ends by itself', async () => {
    const { result } = await callOnce('GET /x', LIST, {}, { reply: { headers: { 'content-type': type }, body: whole } })
    expect([result.isError, result.structuredContent._http.data]).toEqual([undefined, whole])
  })
})

test('a compressed stream gives its events at the timeout', async () => {
  const body = gzipSync('1\n2\n3', { finishFlush: constants.Z_SYNC_FLUSH })
  const reply = endless('application/x-ndjson', body, 200, { 'content-encoding': 'gzip' })
  expect(envelopeOf((await callOnce('GET /x', {}, {}, { api: QUICK, reply })).result).data).toBe('1\n2\n')
})

test.each([
  ['/watch/pods', 'application/json', '', null],
  ['/x', 'text/event-stream', '', null],
  ['/pods/log', 'text/plain', 'one\ntw', 'one\n'],
])('%s as %s passes for a stream', async (path, type, body, data) => {
  const { result } = await callOnce(`GET ${path}`, {}, {}, { api: QUICK, reply: endless(type, body) })
  expect([result.isError, envelopeOf(result).data]).toEqual([undefined, data])
})

test.each([
  ['application/json', '', 200],
  ['application/json', '{"items": [\n{"a":1},\n{"a":2}\n', 200],
  ['text/csv', 'a\nb\n', 200],
  ['application/x-ndjson', '{}\n', 500],
])('%s that stalls after %j in a %i is a failure', async (type, body, status) => {
  const { result } = await callOnce('GET /x', {}, {}, { api: QUICK, reply: endless(type, body, status) })
  expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining('did not finish its answer')])
})

test("an agent's select gets the list of events", async () => {
  const reply = { headers: { 'content-type': 'application/x-ndjson' }, body: '{"a":1}\n{"a":2}\n' }
  const { mcp } = await serveZoo({ server: { discovery: 'search' }, reply })
  expect(envelopeOf((await mcp.call('call_read_tool', { name: 'list', select: '[*].a' })).result).data).toEqual([1, 2])
})

test.each(OFFICIAL_CLIENTS)('%s is told the count of events as they arrive', async (kind) => {
  let send = (_: number): unknown => undefined
  const reply: Reply = (response) => {
    response.writeHead(200, { 'content-type': 'application/json' }).write('{"a":1}\n{"a"')
    send = (count) => (count === 1 ? response.write(':2}\n{"a":3}\n') : response.end())
  }
  const document = documentOf({ 'GET /x': { operationId: 'watch', ...LIST } })
  const client = await connect(kind, await serveZoo({ document, reply }))
  await client.listTools()
  const counts: number[] = []
  const options = { onprogress: ({ progress }: { progress: number }) => void send(counts.push(progress) && progress) }
  const result = await client.callTool({ name: 'watch' }, ...(kind === 'sdk 1.x' ? [undefined, options] : [options]))
  expect([counts, Boolean(result.isError)]).toEqual([[1, 3], false])
})
