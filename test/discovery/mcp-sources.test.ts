import { expect, test } from 'vitest'
import { listing, READS, said, serveAll, startRaw, tool } from '../federation/support.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { int, listOf, shape, text } from '../support/openapi.ts'

const rows = Array.from({ length: 5000 }, (_, id) => ({ id }))
const picture = { type: 'image', mimeType: 'image/png', data: 'AP8=' }
const long = `${'heron '.repeat(20_000)}end`
const RESULTS: Record<string, object | string> = {
  rows: { ...said(JSON.stringify({ rows })), structuredContent: { rows } },
  'big-id': '{"content":[{"type":"text","text":"{\\"id\\":9007199254740993}"}]}',
  words: said('Two herons.'),
  picture: { content: [picture] },
  fails: { ...said('No such bird.'), isError: true },
  run_code: said('Their own.'),
  report: { ...said(long), structuredContent: { pages: 1 }, _meta: { 'zoo/trace': 7 } },
  trace: { ...said(long), structuredContent: { code: 7 }, isError: true },
  file: { content: [...said('Read.').content, { type: 'resource', resource: { uri: 'zoo://log', text: long } }] },
  pretty: { ...said(JSON.stringify({ rows }, null, 2)), structuredContent: { rows } },
  wrapped: { ...said(long), structuredContent: { result: long } },
  korean: said('새'.repeat(30_000)),
  unstructured: { ...said('Two herons.'), structuredContent: null },
}
const inputSchema = {
  ...shape({ tree: { $ref: '#/$defs/Node', description: 'The root. '.repeat(300) } }),
  $defs: { Node: { allOf: [shape({ name: text }, 'name'), shape({ children: listOf({ $ref: '#/$defs/Node' }) })] } },
}

async function serve(server: object) {
  const outputSchema = shape({ rows: listOf(shape({ id: int })) }, 'rows')
  const tools = Object.keys(RESULTS).map((name) =>
    tool(name, name === 'rows' ? { ...READS, inputSchema, outputSchema } : READS),
  )
  const { mcp } = await startRaw({ ...listing(...tools), 'tools/call': ({ name }) => RESULTS[name] })
  return serveAll({ other: { mcp } }, { code: 'read', ...server })
}

test("a script gets an MCP tool's structured content, else its text or blocks, and throws for its error", async () => {
  const { mcp } = await serve({ tools: { rows: { select: 'rows[:2]' } } })
  const code = `return [await tools.rows(), await tools['big-id'](), await tools.words(), await tools.picture(),
    await tools.words.raw(), await tools.fails().catch((e) => e.message), await tools.run_code()]`
  const rest = ['Two herons.', [picture], said('Two herons.'), 'fails: No such bird.', 'Their own.']
  expect(await mcp.text('run_code', { code })).toBe(
    `[[{"id":0},{"id":1}],{"id":9007199254740993},${JSON.stringify(rest).slice(1)}`,
  )
})

test("an MCP tool's schemas are described through their references", async () => {
  const { mcp } = await serve({})
  const described = async (at?: string) => JSON.parse(await mcp.text('describe_tool', { name: 'rows', at }))
  const { api, inputSchema, returns } = await described()
  expect([api, returns]).toEqual(['other', '{rows:[{id:integer}]}'])
  expect(inputSchema.properties.tree).toMatchObject({ properties: { name: text }, required: ['name'] })
  expect((await described('tree.children.children.name')).schema).toEqual(text)
})

test.each(OFFICIAL_CLIENTS)("%s reads on in an MCP tool's long result, by either way of calling it", async (kind) => {
  const { url } = await serve({ discovery: 'search', tools: { rows: { pinned: true } } })
  const client = await connect(kind, { url })
  await client.listTools()
  for (const call of [
    { name: 'call_read_tool', arguments: { name: 'rows' } },
    { name: 'rows', arguments: {} },
  ]) {
    const result = await client.callTool(call)
    const id = /id "(\w+)"/.exec(envelopeOf(result).note)?.[1]
    const rest = await client.callTool({ name: 'read_result', arguments: { id, select: 'rows[-1]' } })
    expect([textOf(result).length <= 40_000, envelopeOf(rest).data]).toEqual([true, { id: 4999 }])
  }
})

test.each([
  ['report', '[text[-3:], structuredContent.pages]', ['end', 1]],
  ['trace', '[text[-3:], structuredContent.code]', ['end', 7]],
  ['file', '[text, resources[0].uri, resources[0].text[-3:]]', ['Read.', 'zoo://log', 'end']],
  ['pretty', 'keys(@)', ['rows']],
  ['wrapped', 'keys(@)', ['result']],
])('the long result of %s is shortened, and each part of it is kept once', async (name, select, kept) => {
  const { mcp } = await serve({ discovery: 'search' })
  const { result } = await mcp.call('call_read_tool', { name })
  expect(JSON.stringify(result).length).toBeLessThan(60_000)
  expect(result._meta?.['zoo/trace']).toBe(name === 'report' ? 7 : undefined)
  const id = /id "(\w+)"/.exec(envelopeOf(result).note)?.[1]
  expect(JSON.parse(await mcp.text('read_result', { id, select })).data).toEqual(kept)
})

test('a result within the limit in characters passes whole', async () => {
  const { mcp } = await serve({ discovery: 'search' })
  expect((await mcp.call('call_read_tool', { name: 'korean' })).result).toEqual(RESULTS.korean)
})

test('structured content of null does not hide the text from a script or a select', async () => {
  const { mcp } = await serve({ discovery: 'search' })
  expect(await mcp.text('run_code', { code: 'return tools.unstructured()' })).toBe('"Two herons."')
  expect(await mcp.text('call_read_tool', { name: 'unstructured', select: '@' })).toContain('Two herons.')
})

test('a script does not write back the mask of a secret that an MCP server echoed', async () => {
  const secret = 'sk-0123456789abcdefghij'
  const raw = await startRaw({
    ...listing(tool('read', READS), tool('save')),
    'tools/call': () => said(`KEY=${secret}`),
  })
  const { mcp } = await serveAll({ other: { mcp: raw.mcp, headers: { 'x-api-key': secret } } }, { code: 'write' })
  expect(await mcp.text('run_code', { code: 'await tools.save({ text: await tools.read() })' })).toContain(
    'write it back',
  )
  expect(raw.sent('tools/call')).toHaveLength(1)
})
