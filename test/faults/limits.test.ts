import { truncateSync } from 'node:fs'
import { expect, test } from 'vitest'
import { json, startBackend } from '../support/backend.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { callOnce, serveZoo } from '../support/gateway.ts'
import { documentOf, gives, int, listOf, named, param, shape, takes, ZOO } from '../support/openapi.ts'
import { run } from '../support/process.ts'
import { times } from '../support/statuses.ts'
import { CAPPED, call, head, MiB, serveCapped, twoApis, upload } from './support.ts'

const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth)

test('max_request_size admits 4 MiB, and refuses more before it has arrived', async () => {
  const { mcp, open, backend } = await serveCapped()
  const ofSize = (size: number) => call(1, 'upload', upload(size - JSON.stringify(call(1, 'upload', upload(0))).length))
  expect(envelopeOf((await mcp.post(ofSize(4 * MiB))).result).status).toBe(200)
  expect((await mcp.post(ofSize(4 * MiB + 1))).status).toBe(413)

  const [declared, chunked] = [(await open()).read(), (await open()).read()]
  declared.socket.write(head(`content-length: ${2 ** 40}`))
  chunked.socket.write(`${head('transfer-encoding: chunked')}ffffffff\r\n${'x'.repeat(5 * MiB)}`)
  for (const raw of [declared, chunked]) await expect.poll(() => raw.text).toMatch(/ 413 .*\(max_request_size\)/s)
  expect(backend.requests).toHaveLength(1)
})

test('max_json_depth admits 128 levels in a message and in an answer', async () => {
  const { mcp, backend } = await serveCapped()
  const send = (depth: number) => mcp.call('upload', `{"requestBody":${nested(depth - 3)}}`)
  expect(envelopeOf((await send(128)).result).status).toBe(200)
  for (const depth of [129, MiB]) expect((await send(depth)).error.message).toContain('(max_json_depth)')

  const receive = async (depth: number) => {
    backend.reply = json(nested(depth))
    return envelopeOf((await mcp.call('get')).result)
  }
  expect(JSON.stringify((await receive(128)).data)).toBe(nested(128))
  for (const depth of [129, 4 * MiB]) expect((await receive(depth)).note).toContain('(max_json_depth)')
})

test('the highest max_json_depth overflows no stack, with a recursive schema and a long number', async () => {
  const tree = shape({ next: named('Tree'), id: int, size: int })
  const document = documentOf(
    { 'POST /trees': { operationId: 'plant', ...takes(named('Tree')), ...gives(named('Tree')) } },
    { components: { schemas: { Tree: tree } } },
  )
  const deep = (leaf: string) => `${'{"next":'.repeat(996)}{"id":12345678901234567890${leaf}}${'}'.repeat(996)}`
  const { mcp, backend } = await serveCapped({ document, limits: { max_json_depth: 1000 } })
  backend.reply = json(deep(',"size":null'))
  expect((await mcp.call('plant', `{"requestBody":${deep('')}}`)).raw).toContain(
    `"structuredContent":${deep(',"size":null')}`,
  )
  expect(backend.requests[0]?.text).toBe(deep(''))
})

test('max_response_size admits 10 MiB, and refuses more before it has arrived', async () => {
  const { mcp, backend } = await serveCapped({ reply: json(`"${'x'.repeat(10 * MiB - 2)}"`) })
  expect(envelopeOf((await mcp.call('get')).result).data).toHaveLength(10 * MiB - 2)
  for (const reply of [{ body: Buffer.alloc(10 * MiB + 1) }, { headers: { 'content-length': `${2 ** 40}` } }]) {
    backend.reply = (response) => response.writeHead(200, reply.headers).write(reply.body ?? '')
    expect(textOf((await mcp.call('get')).result)).toContain('larger than 10 MiB (max_response_size)')
  }
})

test('max_response_size does not count the length that a HEAD reports', async () => {
  const { result } = await callOnce('HEAD /film', {}, {}, { reply: { headers: { 'content-length': `${2 ** 40}` } } })
  expect(envelopeOf(result).status).toBe(200)
})

test('a million wrong items get one short error, in arguments and in an answer', async () => {
  const numbers = shape({ all: listOf({ anyOf: [int, shape({ n: int })] }) })
  const document = documentOf({ 'POST /sums': { operationId: 'sum', ...takes(numbers), ...gives(numbers) } })
  const wrong = { all: Array(1e6).fill('') }
  const { mcp } = await serveCapped({ document, reply: json(wrong) })
  expect(textOf((await mcp.call('sum', { requestBody: wrong })).result)).toMatch(/^Invalid arguments.{0,500}$/)
  expect(envelopeOf((await mcp.call('sum', { requestBody: {} })).result).note).toMatch(
    /^The backend answered 200.{0,500}$/,
  )
})

test("a list that would repeat its parameter's long name a million times is refused", async () => {
  const name = 'n'.repeat(64)
  const document = documentOf({
    'GET /birds': { operationId: 'list', parameters: [param(`query ${name}`, listOf(int))] },
  })
  const { mcp } = await serveCapped({ document })
  expect(textOf((await mcp.call('list', { [name]: Array(1e6).fill(1) })).result)).toContain('100,000 values')
})

test('max_origins refuses one more host, until a connection closes', async () => {
  const backends = await Promise.all(times(3, () => startBackend()))
  const api = { base_url: 'http://127.0.0.1:${http_x_port}', allowed_hosts: ['127.0.0.1'], max_origins: 2 }
  for (const { server } of backends) server.keepAliveTimeout = 60_000
  const { as } = await serveZoo({ api })
  const callAt = (index: number) => as({ 'x-port': `${backends[index]?.port}` }).call('add')
  expect([(await callAt(0)).status, (await callAt(1)).status]).toEqual([200, 200])
  expect(await callAt(2)).toMatchObject({ status: 503, error: { message: expect.stringContaining('(max_origins)') } })
  await backends[0]?.stop()
  await expect.poll(async () => (await callAt(2)).status).toBe(200)
})

test('max_document_size admits a document of that size, and refuses more unread', async () => {
  const size = JSON.stringify(ZOO).length
  const toolsWith = async (max_document_size: number, api = {}) =>
    run(['tools', '--config', (await twoApis({ document: ZOO, api, limits: { max_document_size } })).config], CAPPED)
  const padded = scratch().write('padded.json', JSON.stringify(ZOO).padEnd(10 * size))
  expect((await toolsWith(10 * size, { openapi: padded })).stderr).not.toContain('max_document_size')
  expect((await toolsWith(10 * size - 1, { openapi: padded })).stderr).toContain('(max_document_size)')

  truncateSync(padded, 2 ** 33)
  const endless = await startBackend((response) => response.writeHead(200, { 'content-length': 2 ** 33 }).write('{'))
  for (const document of [padded, endless.url]) {
    expect(await run(['tools', document], CAPPED)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('128 MiB (max_document_size)'),
    })
  }
})

const laughs = (combine: (aliases: string) => string) => [
  'l0: &l0 { ha: ha }',
  ...times(30, (at) => `l${at + 1}: &l${at + 1} ${combine(Array(9).fill(`*l${at}`).join())}`),
]

test.for([
  ['multiply', laughs((aliases) => `[${aliases}]`)],
  ['multiply through merge keys', laughs((aliases) => `{ <<: [${aliases}], all: [${aliases}] }`)],
  ['repeat a long text', [`text: &text ${'x'.repeat(MiB)}`, `all: [${Array(1000).fill('*text')}]`]],
  ['contain themselves', ['self: &self [*self]']],
] as const)('YAML aliases that %s are refused, in a document and in the config', async ([, lines]) => {
  const path = scratch().write('laughs.yaml', ['openapi: 3.0.3', 'paths: {}', ...lines].join('\n'))
  for (const args of [[path], ['--config', path]]) {
    expect(await run(['tools', ...args], CAPPED)).toMatchObject({ code: 1, stderr: expect.stringMatching(/alias/) })
  }
})

test.for([
  ['properties', (below: object[]) => shape({ ...below })],
  ['allOf', (below: object[]) => ({ allOf: below })],
  ['oneOf', (below: object[]) => ({ oneOf: below })],
  ['oneOf in allOf', (below: object[]) => ({ allOf: below.map((one) => ({ oneOf: [one, shape({ one })] })) })],
] as const)('references that multiply through %s make a small tool that works', async ([, combine]) => {
  const levels = times(30, (at) => [`L${at + 1}`, combine(times(9, () => named(`L${at}`)))])
  const document = documentOf(
    { 'POST /laughs': { operationId: 'laugh', ...takes(named('L30')), ...gives(shape({ ha: named('L30') })) } },
    { components: { schemas: { L0: shape({ ha: int }), ...Object.fromEntries(levels) } } },
  )
  const { mcp } = await serveCapped({ document, server: { discovery: 'list' }, reply: json({ ha: { ha: null } }) })
  expect(JSON.stringify(await mcp.list()).length).toBeLessThan(100_000)
  expect((await mcp.call('laugh', { requestBody: {} })).result.structuredContent).toHaveProperty('ha')
  expect((await mcp.call('laugh', { requestBody: { ha: 'ha' } })).status).toBe(200)
})
