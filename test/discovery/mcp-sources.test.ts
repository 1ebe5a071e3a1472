import { expect, test } from 'vitest'
import { listing, READS, said, serveAll, startRaw, tool } from '../federation/support.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { int, listOf, shape, text } from '../support/openapi.ts'

const rows = Array.from({ length: 5000 }, (_, id) => ({ id }))
const picture = { type: 'image', mimeType: 'image/png', data: 'AP8=' }
const RESULTS: Record<string, object | string> = {
  rows: { ...said(JSON.stringify({ rows })), structuredContent: { rows } },
  'big-id': '{"content":[{"type":"text","text":"{\\"id\\":9007199254740993}"}]}',
  words: said('Two herons.'),
  picture: { content: [picture] },
  fails: { ...said('No such bird.'), isError: true },
  run_code: said('Their own.'),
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
