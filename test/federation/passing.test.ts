// What a source says reaches its caller whole.
import { expect, test } from 'vitest'
import { json, startBackend, write } from '../support/backend.ts'
import { envelopeOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { mirroring, modern, request, reserved, stating } from '../support/messages.ts'
import { connect } from '../support/official-clients.ts'
import { ZOO } from '../support/openapi.ts'
import { listing, READS, said, serveAll, startRaw, tool } from './support.ts'

const DATA = '{"id":9007199254740993,"price":1.50,"huge":1e400,"name":"Zoë \\u00e9"}'
const RESULT = `"content":[{"type":"text","text":"é","_meta":{"n":1.0}}],"structuredContent":${DATA},"x-extra":[1.0]`

test.each([
  ['JSON', (message: string) => json(message)],
  ['indented JSON', (message: string) => json(message.replaceAll(',"', ',\r\n  "').replaceAll('":', '": '))],
  [
    'an event stream',
    (message: string) => ({
      headers: { 'content-type': 'text/event-stream' },
      body: `: hi\r\n\r\nevent: message\r\ndata: ${message}\r\n\r\n`,
    }),
  ],
])('a result that comes as %s passes digit for digit, with all its members', async (_, reply) => {
  const raw = await startRaw({
    ...listing(tool('look')),
    'tools/call': (_, { response, id }) =>
      void write(
        response,
        reply(`{"result":{${RESULT},"isError":true,"_meta":{"zoo/tag":2.0}},"id":${id},"jsonrpc":"2.0"}`),
      ),
  })
  const { mcp } = await serveAll({ up: { mcp: raw.mcp } })
  expect((await mcp.call('look', '{"n":9007199254740995}')).raw).toBe(
    `{"jsonrpc":"2.0","id":1,"result":{${RESULT},"isError":true,"_meta":{"zoo/tag":2.0}}}`,
  )
  expect(raw.sent('tools/call')[0]?.text).toContain('{"n":9007199254740995}')

  const call = modern(2, 'tools/call', { name: 'look' }, { 'zoo/locale': 'fr' })
  const { raw: text, result } = await mcp.post(call, mirroring(call))
  expect(text).toContain(RESULT)
  expect(result._meta).toEqual({ 'zoo/tag': 2, [reserved('serverInfo')]: expect.objectContaining({ name: 'ferrule' }) })
  expect(JSON.parse(raw.sent('tools/call')[1]?.text ?? '').params._meta).toEqual({ 'zoo/locale': 'fr' })
})

test('every page of a list is read, and each definition is kept whole', async () => {
  const rich = tool('rich', {
    title: 'Rich',
    outputSchema: { type: 'object' },
    icons: [{ src: 'data:,' }],
    _meta: { a: 1 },
    later: true,
  })
  const pages = [[rich], [], [tool('last')]]
  const raw = await startRaw({
    'tools/list': ({ cursor = 0 }) => ({ tools: pages[cursor], nextCursor: cursor < 2 ? `${+cursor + 1}` : null }),
  })
  expect(await (await serveAll({ up: { mcp: raw.mcp } })).mcp.list()).toEqual([rich, tool('last')])
})

test("a malformed definition does not make a client refuse everyone's tools", async () => {
  const raw = await startRaw(
    listing(
      { name: 'bare', description: null, annotations: { readOnlyHint: 'yes' } },
      { name: 'loose', inputSchema: { properties: { any: true }, required: null } },
      tool('dangling', { outputSchema: { type: 'object', properties: { a: { $ref: '#/$defs/gone' } } } }),
      tool('python', { outputSchema: { type: 'object', properties: { a: { pattern: '(?P<a>\\_)' } } } }),
    ),
  )
  const client = await connect('sdk 1.x', await serveAll({ up: { mcp: raw.mcp } }))
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['bare', 'loose', 'dangling', 'python'])
})

test('a name that a model API would refuse is changed, and called by its own', async () => {
  const names = ['files.read', 'files_read', 'é/x', 'n'.repeat(100)]
  const raw = await startRaw({ ...listing(...names.map((name) => tool(name))), 'tools/call': ({ name }) => said(name) })
  const { mcp } = await serveAll({ up: { mcp: raw.mcp } })
  const served = await mcp.names()
  expect(served).toEqual(['files_read_2', 'files_read', '__x', expect.stringMatching(/^n{57}_\w{6}$/)])
  expect(await Promise.all(served.map((name) => mcp.text(name)))).toEqual(names)
})

test("the server's own error passes with its code and data", async () => {
  const error = { code: -32050, message: 'No such bird.', data: { id: 7 } }
  const raw = await startRaw({
    ...listing(tool('look')),
    'tools/call': (_, { response, id }) => void write(response, json({ jsonrpc: '2.0', id, error })),
  })
  expect(await (await serveAll({ up: { mcp: raw.mcp } })).mcp.call('look')).toMatchObject({ status: 200, error })
})

test('a client with a handshake gets an output that is no object under "result"', async () => {
  const outputSchema = { type: 'array', items: { $ref: '#/$defs/n' }, $defs: { n: { type: 'integer' } } }
  const raw = await startRaw({
    ...listing(tool('list', { outputSchema })),
    'tools/call': () => ({ content: [], structuredContent: [1] }),
  })
  const { url } = await serveAll({ up: { mcp: raw.mcp } })
  for (const [kind, expected] of [
    ['sdk 1.x', { result: [1] }],
    ['client 2.x, 2026-07-28', [1]],
  ] as const) {
    const client = await connect(kind, { url })
    await client.listTools()
    expect((await client.callTool({ name: 'list' })).structuredContent).toEqual(expected)
  }
})

test('a client from before links gets a link as text', async () => {
  const link = { type: 'resource_link', uri: 'zoo://map', name: 'map' }
  const raw = await startRaw({ ...listing(tool('look')), 'tools/call': () => ({ content: [link] }) })
  const { mcp } = await serveAll({ up: { mcp: raw.mcp } })
  const contentIn = async (revision: string) =>
    (await mcp.post(request(1, 'tools/call', { name: 'look' }), stating(revision))).result.content
  expect([await contentIn('2025-03-26'), await contentIn('2025-06-18')]).toEqual([
    said(JSON.stringify(link)).content,
    [link],
  ])
})

test('in search mode a result passes whole, unless the agent selects from it', async () => {
  const result = {
    content: [
      { type: 'text', text: '{"birds":[{"name":"owl"}]}' },
      { type: 'image', data: 'AA==', mimeType: 'image/png' },
    ],
  }
  const raw = await startRaw({
    ...listing(tool('list_birds', { description: 'Lists the birds.', ...READS })),
    'tools/call': () => result,
  })
  const { mcp } = await serveAll({ up: { mcp: raw.mcp } }, { discovery: 'search' })
  expect(await mcp.text('search_tools', { query: 'list birds' })).toContain('list_birds')
  expect((await mcp.call('call_read_tool', { name: 'list_birds' })).result).toEqual(result)
  expect(
    envelopeOf((await mcp.call('call_read_tool', { name: 'list_birds', select: 'birds[0].name' })).result).data,
  ).toBe('owl')
})

test("an operator's select leaves nothing else in any part of the result", async () => {
  const data = { name: 'owl', salary: 'hidden' }
  const content = [
    { type: 'text', text: JSON.stringify(data) },
    { type: 'resource', resource: { uri: 'a:b', text: 'hidden' } },
  ]
  const raw = await startRaw({
    ...listing(tool('look')),
    'tools/call': ({ arguments: { isError } }) => ({ content, structuredContent: data, _meta: data, isError }),
  })
  const { mcp } = await serveAll({ up: { mcp: raw.mcp } }, { tools: { look: { select: 'name' } } })
  const [good, bad] = [await mcp.call('look'), await mcp.call('look', { isError: true })]
  expect([envelopeOf(good.result).data, bad.result.isError]).toEqual(['owl', true])
  expect(good.raw + bad.raw).not.toContain('hidden')
})

test("a server's instructions are passed on, unless they may name tools that are left out", async () => {
  const raw = await startRaw(listing(tool('look'), tool('wipe')), undefined, {
    instructions: 'Look first.\n\nThen wipe.',
  })
  const zoo = { openapi: scratch().write('zoo.json', ZOO), base_url: (await startBackend()).url }
  const instructionsOf = async (...args: Parameters<typeof serveAll>) =>
    (await (await serveAll(...args)).mcp.request('initialize')).result.instructions
  const up = { mcp: raw.mcp }
  expect(await instructionsOf({ up })).toBe('Look first.\n\nThen wipe.')
  expect(await instructionsOf({ up }, { apis: { up: { exclude: ['wipe'] } } })).toBe('raw')
  expect(await instructionsOf({ up, zoo }, { apis: { zoo: {}, up: { prefix: 'up_' } } })).toMatch(
    /^Zoo\nFor the operations of this REST API: .*\n\nraw \(.*"up_"\):\nLook first/,
  )
})

test('a secret that the server echoes is masked', async () => {
  const raw = await startRaw({
    ...listing(tool('look')),
    'tools/call': (_, { received }) => said(`${received.headers.authorization}`),
  })
  const { mcp } = await serveAll({ up: { mcp: raw.mcp, headers: { Authorization: 'Bearer sk-4f9a8b7c6d5e' } } })
  expect(await mcp.text('look')).toBe('Bearer ***')
})
