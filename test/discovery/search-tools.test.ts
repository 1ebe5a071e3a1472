import { describe, expect, test } from 'vitest'
import { json } from '../support/backend.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { bearer, holderOf, type Setup, serveZoo } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { documentOf, gives, int, listOf, param, shape, takes, text } from '../support/openapi.ts'

const BUILTINS = ['search_tools', 'describe_tool', 'call_read_tool', 'call_write_tool', 'read_result']
const bird = shape({ id: int, name: text, keeper: shape({ login: text }) })
const document = documentOf({
  'GET /birds': { operationId: 'list_birds', summary: 'List birds', ...gives(shape({ birds: listOf(bird) })) },
  'POST /birds': { operationId: 'add_bird', summary: 'Add a bird', ...takes(shape({ name: text }, 'name')) },
  'DELETE /birds/{id}': { operationId: 'delete_bird', summary: 'Delete a bird', parameters: [param('path id', int)] },
})

const serve = ({ server, ...setup }: Setup = {}) =>
  serveZoo({ document, server: { discovery: 'search', ...server }, ...setup })

describe('discovery: auto', () => {
  test.each([
    { count: 100, words: 1, listed: 100 },
    { count: 101, words: 1, listed: 4 },
    { count: 60, words: 800, listed: 4 },
  ])('lists $listed tools for $count operations of $words words', async ({ count, words, listed }) => {
    const routes = Array.from({ length: count }, (_, n) => [`GET /r${n}`, { description: 'word '.repeat(words) }])
    const { mcp } = await serveZoo({ document: documentOf(Object.fromEntries(routes)) })
    expect(await mcp.names()).toHaveLength(listed)
  })
})

test.each(OFFICIAL_CLIENTS)('%s finds, reads and calls an operation', async (kind) => {
  const { url, backend } = await serve()
  const client = await connect(kind, { url })
  const { tools } = await client.listTools()
  expect(tools.map(({ name }) => name)).toEqual(BUILTINS)
  expect(tools.map(({ annotations }) => annotations?.readOnlyHint)).toEqual([true, true, true, false, true])
  expect(client.getInstructions()).toMatch(/^Zoo\n.*search_tools/)

  const found = await client.callTool({ name: 'search_tools', arguments: { query: 'get rid of a bird', limit: 1 } })
  expect(found.structuredContent).toEqual({
    tools: [{ name: 'delete_bird', api: 'zoo', method: 'DELETE', path: '/birds/{id}', summary: 'Delete a bird' }],
  })
  const described = envelopeOf(await client.callTool({ name: 'describe_tool', arguments: { name: 'delete_bird' } }))
  expect(described).toMatchObject({ callWith: 'call_write_tool', inputSchema: { required: ['id'] } })
  const called = await client.callTool({
    name: described.callWith,
    arguments: { name: 'delete_bird', arguments: { id: 7 } },
  })
  expect(envelopeOf(called)).toMatchObject({ status: 200, data: { ok: true } })
  expect(backend.requests).toMatchObject([{ method: 'DELETE', url: '/birds/7' }])
})

test('a search with too high a limit gives as many as it may', async () => {
  const routes = Array.from({ length: 60 }, (_, n) => [`GET /r${n}`, { summary: 'List birds' }])
  const { mcp } = await serve({ document: documentOf(Object.fromEntries(routes)) })
  const { result } = await mcp.call('search_tools', { query: 'birds', limit: 100 })
  expect(result.structuredContent?.tools).toHaveLength(50)
})

test.each(['ringed', 'quarantine'])("a search for %s looks at the body's fields and their choices", async (query) => {
  const change = shape({ isRinged: { type: 'boolean' }, action: { enum: ['release', 'quarantine'] } })
  const { mcp } = await serve({ document: documentOf({ 'PATCH /birds': takes(change) }) })
  expect((await mcp.call('search_tools', { query })).result.structuredContent.tools).toHaveLength(1)
})

test.each([
  ['describe_tool', { name: 'list_bird' }, 'Did you mean "list_birds"?'],
  ['call_read_tool', { name: 'weather' }, 'Find one with search_tools.'],
  ['call_read_tool', { name: 'delete_bird', arguments: { id: 1 } }, 'Call it with call_write_tool.'],
  ['call_write_tool', { name: 'list_birds' }, 'Call it with call_read_tool.'],
  ['call_write_tool', { name: 'delete_bird', id: 1 }, 'inside "arguments"'],
  ['call_write_tool', { name: 'add_bird', arguments: { name: 'Pip' } }, 'inside "requestBody"'],
  ['call_write_tool', { name: 'delete_bird', arguments: { id: 1 }, select: 'birds[' }, 'select'],
  ['search_tools', {}, 'query'],
])('%s with %j sends nothing, and says: %s', async (tool, args, advice) => {
  const { mcp, backend } = await serve()
  const { result } = await mcp.call(tool, args)
  expect([result.isError, textOf(result), backend.requests]).toEqual([true, expect.stringContaining(advice), []])
})

test('an operation can be called by its own name, and arguments given as text are read', async () => {
  const { mcp, backend } = await serve()
  await mcp.call('delete_bird', { id: 1 })
  await mcp.call('call_write_tool', { name: 'delete_bird', arguments: '{"id":12345678901234567890}' })
  expect(backend.requests.map(({ url }) => url)).toEqual(['/birds/1', '/birds/12345678901234567890'])
})

describe('select', () => {
  test('picks from a successful answer, digit for digit, and leaves a failure whole', async () => {
    const { mcp, backend } = await serve({ reply: json('{"birds":[{"id":12345678901234567891,"name":"Pip"}]}') })
    const args = { name: 'list_birds', select: 'birds[].id' }
    expect(textOf((await mcp.call('call_read_tool', args)).result)).toContain('"data":[12345678901234567891]}')
    backend.reply = json({ why: 'closed' }, 503)
    expect(envelopeOf((await mcp.call('call_read_tool', args)).result).data).toEqual({ why: 'closed' })
  })

  test.each([
    [{ birds: [], total: 0 }, 'an object with the keys birds, total'],
    [[{ id: 1 }], 'an array of length 1'],
  ])('that finds nothing in %j says what is there', async (body, outline) => {
    const { mcp } = await serve({ reply: json(body) })
    const { result } = await mcp.call('call_read_tool', { name: 'list_birds', select: 'data.birds' })
    expect(envelopeOf(result)).toMatchObject({ note: expect.stringContaining(outline), data: null })
  })

  test.each([
    ['birds[?name == "Pip"]', 'single quotes'],
    ['length(birds[?"name"!="Pip"])', 'single quotes'],
    [`birds[?"name" == 'Pip']`, undefined],
  ])('%s is told of: %s', async (select, advice) => {
    const { mcp } = await serve({ reply: json({ birds: [{ name: 'Pip' }] }) })
    const { result } = await mcp.call('call_read_tool', { name: 'list_birds', select })
    expect(envelopeOf(result).note).toEqual(advice && expect.stringContaining(advice))
  })

  test("that fails on a write's answer does not lose it", async () => {
    const { mcp } = await serve()
    const { result } = await mcp.call('call_write_tool', {
      name: 'delete_bird',
      arguments: { id: 1 },
      select: 'length(ok)',
    })
    expect(envelopeOf(result)).toMatchObject({ note: expect.stringContaining('succeeded'), data: { ok: true } })
  })

  test("of the operator's applies on every way to a pinned tool, which has no output schema", async () => {
    const tools = { list_birds: { pinned: true, select: 'birds[].{name: name}' } }
    const { mcp } = await serve({ server: { tools }, reply: json({ birds: [{ id: 1, name: 'Pip' }] }) })
    const listed = await mcp.list()
    expect(listed.map(({ name }: { name: string }) => name)).toEqual([...BUILTINS, 'list_birds'])
    expect(listed[5]).not.toHaveProperty('outputSchema')
    expect(envelopeOf((await mcp.call('list_birds')).result).data).toEqual([{ name: 'Pip' }])
    const { result } = await mcp.call('call_read_tool', { name: 'list_birds', select: '[0].[id, name]' })
    expect(envelopeOf(result).data).toEqual([null, 'Pip'])
  })

  test.each([
    { body: '{"name":"Pip","pin":1234}', data: 'Pip' },
    { body: '{"name":"Pip","pin":1234', data: null },
  ])("of the operator's hides what it leaves out of the text $body", async ({ body, data }) => {
    const reply = { headers: { 'content-type': 'text/plain' }, body }
    const { mcp } = await serve({ server: { tools: { list_birds: { select: 'name' } } }, reply })
    expect(envelopeOf((await mcp.call('list_birds')).result).data).toBe(data)
  })
})

test.each([
  ['GET /birds', 'call_read_tool'],
  ['POST /birds', 'call_write_tool'],
])('a server with only %s lists, and speaks of, only %s', async (route, callTool) => {
  const { url } = await serve({ document: documentOf({ [route]: {} }) })
  const client = await connect(OFFICIAL_CLIENTS[0], { url })
  expect(JSON.stringify([await client.listTools(), client.getInstructions()]).match(/call_\w+_tool/g)).toEqual([
    callTool,
    callTool,
  ])
})

describe('access', () => {
  const guarded = {
    server: { tools: { delete_bird: { scopes: ['write'], pinned: true }, list_birds: { rate_limit: '1/hour' } } },
    consumers: {
      reader: holderOf('reader'),
      writer: holderOf('writer', { zoo: { scopes: ['write'], rate_limit: '1/hour' } }),
    },
  }

  test('a caller cannot list, find, describe, be told of or call what it may not use', async () => {
    const { as, backend } = await serve(guarded)
    const traces = async (key: string) => {
      const mcp = as(bearer(key))
      const answers = await Promise.all([
        mcp.request('tools/list'),
        mcp.call('search_tools', { query: 'delete_bird' }),
        mcp.call('describe_tool', { name: 'delete_birds' }),
        mcp.call('delete_birds'),
      ])
      const described = await mcp.call('describe_tool', { name: 'delete_bird' })
      return [...answers.map(({ raw }) => /delete_bird\b/.test(raw)), !described.result.isError]
    }
    expect(await traces('writer')).toEqual([true, true, true, true, true])
    expect(await traces('reader')).toEqual([false, false, false, false, false])
    for (const via of ['call_read_tool', 'call_write_tool']) {
      expect((await as(bearer('reader')).call(via, { name: 'delete_bird', arguments: { id: 1 } })).status).toBe(403)
    }
    expect(backend.requests).toEqual([])
  })

  test("calls count toward the operation's limit by either name, and searches toward none", async () => {
    const { as } = await serve(guarded)
    const [reader, writer] = [as(bearer('reader')), as(bearer('writer'))]
    expect((await reader.call('list_birds')).status).toBe(200)
    expect((await reader.call('call_read_tool', { name: 'list_birds' })).status).toBe(429)
    await writer.call('search_tools', { query: 'birds' })
    await writer.call('describe_tool', { name: 'list_birds' })
    expect((await writer.call('call_read_tool', { name: 'list_birds' })).status).toBe(200)
  })
})
