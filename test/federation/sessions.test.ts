import { expect, test } from 'vitest'
import { json, type Reply, startBackend, write } from '../support/backend.ts'
import { request } from '../support/messages.ts'
import { childOf, consumersOf, listing, READS, said, serveAll, startRaw, tool } from './support.ts'

test("a caller's state lasts from call to call, and no other caller sees it", async () => {
  const { as } = await serveAll({ up: { mcp: childOf().mcp } }, {}, consumersOf('all'))
  const counts = []
  for (const key of ['ana', 'ana', 'ben', 'ana']) counts.push(await as(key).text('count'))
  expect(counts).toEqual(['1', '2', '1', '3'])
})

test('with shared sessions, or with no access control, there is one child', async () => {
  const [shared, sole] = [childOf(), childOf()]
  const { as } = await serveAll({ up: { mcp: shared.mcp, sessions: { shared: true } } }, {}, consumersOf('all'))
  const { mcp } = await serveAll({ up: { mcp: sole.mcp } })
  expect([
    await as('ana').text('count'),
    await as('ben').text('count'),
    await mcp.text('count'),
    await mcp.text('count'),
  ]).toEqual(['1', '2', '1', '2'])
  expect([shared.started().length, sole.started().length]).toEqual([1, 1])
})

test('anonymous callers of a public server share nothing, and keep their state by their session id', async () => {
  const child = childOf()
  const { mcp, as } = await serveAll({ up: { mcp: child.mcp } }, { public: true })
  expect([await mcp.text('count'), await mcp.text('count')]).toEqual(['1', '1'])
  await expect.poll(child.running).toHaveLength(1)
  const open = async () =>
    as(undefined, { 'mcp-session-id': (await mcp.request('initialize')).headers.get('mcp-session-id') })
  const [one, other] = [await open(), await open()]
  expect([await one.text('count'), await other.text('count'), await one.text('count')]).toEqual(['1', '1', '2'])
})

test('past sessions.max a newcomer is refused, until an idle session has ended', async () => {
  const child = childOf()
  const { as } = await serveAll({ up: { mcp: child.mcp, sessions: { max: 1, idle: '300ms' } } }, {}, consumersOf('all'))
  const holding = as('ana').text('hold')
  await expect.poll(() => as('ana').text('held')).toBe('1')
  expect(await as('ben').call('count')).toMatchObject({
    status: 503,
    error: { message: expect.stringContaining('sessions.max') },
  })
  await as('ana').post(request(1, 'tools/call', { name: 'log' }), { headers: { accept: 'application/json' } })
  await holding
  await expect.poll(async () => (await as('ben').call('count')).result).toEqual(said('1'))
  await expect.poll(child.running).toHaveLength(1)
})

test('a lost session is opened anew, once for all the calls that meet it', async () => {
  let done = 0
  const raw = await startRaw({ ...listing(tool('add')), 'tools/call': () => said(`${++done}`) })
  const { mcp } = await serveAll({ up: { mcp: raw.mcp } })
  raw.sessions.clear()
  expect((await Promise.all([1, 2, 3].map(() => mcp.text('add')))).sort()).toEqual(['1', '2', '3'])
  expect([done, raw.sent('initialize').length]).toEqual([3, 2])
})

test('when a connection breaks a read is sent again, and a write never', async () => {
  const seen: string[] = []
  const raw = await startRaw({
    ...listing(tool('look', READS), tool('add')),
    'tools/call': ({ name }, { response }) =>
      seen.push(name) && seen.indexOf(name) < seen.length - 1 ? said('Done.') : void response.destroy(),
  })
  const { mcp } = await serveAll({ up: { mcp: raw.mcp } })
  expect([await mcp.text('look'), await mcp.text('add')]).toEqual([
    'Done.',
    expect.stringContaining('may have been carried out'),
  ])
  expect(seen).toEqual(['look', 'look', 'add'])
})

test('a token that has expired is replaced, and the session goes on', async () => {
  const issuer = await startBackend((response) =>
    write(response, json({ access_token: `token-${issuer.requests.length}`, expires_in: 3600 })),
  )
  const raw = await startRaw({
    ...listing(tool('add')),
    'tools/call': (_, { received }) => said(`${received.headers['mcp-session-id']}`),
  })
  const { mcp } = await serveAll({
    up: { mcp: raw.mcp, credentials: { oauth: { client_id: 'a', client_secret: 'b', token_url: issuer.url } } },
  })
  raw.admits = ({ headers }) => headers.authorization === 'Bearer token-2'
  expect(await mcp.text('add')).toBe('s1')
})

test("a server that needs the caller's own header is listed for each caller", async () => {
  const raw = await startRaw({
    'tools/list': (_, { received }) => ({ tools: [tool(`of_${received.headers['x-user']}`)] }),
    'tools/call': ({ name }) => said(name),
  })
  raw.admits = ({ headers }) => 'x-user' in headers
  const { as, mcp } = await serveAll({ up: { mcp: raw.mcp, headers: { 'X-User': '${http_x_user}' } } })
  const [ana, ben] = [as(undefined, { 'x-user': 'ana' }), as(undefined, { 'x-user': 'ben' })]
  expect([await ana.names(), await ben.names(), await mcp.names()]).toEqual([['of_ana'], ['of_ben'], ['connect_up']])
  expect([await ana.text('of_ana'), (await ben.call('of_ana')).error.code, await mcp.text('connect_up')]).toEqual([
    'of_ana',
    -32602,
    expect.stringContaining('401'),
  ])
})

test('a stream that the server closes in mid-call is taken up at its last event', async () => {
  const headers = { 'content-type': 'text/event-stream' }
  const raw = await startRaw({
    ...listing(tool('slow')),
    'tools/call': (_, { response, id }) => {
      const body = `data: ${JSON.stringify({ jsonrpc: '2.0', id, result: said('Done.') })}\n\n`
      raw.backend.reply = (later, received) =>
        write(later, received.headers['last-event-id'] === 'e1' ? { headers, body } : { status: 400 })
      write(response, { headers, body: 'id: e1\nretry: 10\ndata:\n\n' })
      return undefined
    },
  })
  expect(await (await serveAll({ up: { mcp: raw.mcp } })).mcp.text('slow')).toBe('Done.')
})

test('a redirect within the origin is followed', async () => {
  const raw = await startRaw({ ...listing(tool('look')), 'tools/call': () => said('Done.') })
  const serve = raw.backend.reply as (...args: unknown[]) => void
  raw.backend.reply = (response, received) =>
    received.url === '/mcp'
      ? write(response, { status: 307, headers: { location: '/mcp/' } })
      : serve(response, received)
  expect(await (await serveAll({ up: { mcp: raw.mcp } })).mcp.text('look')).toBe('Done.')
})

test.each(['reject', 'serve'])('a child on the official SDK works with legacy: %s', async (legacy) => {
  const program = `import { McpServer } from '@modelcontextprotocol/server'
    import { serveStdio } from '@modelcontextprotocol/server/stdio'
    serveStdio(({ era }) => {
      const server = new McpServer({ name: 'child', version: '1' })
      server.registerTool('era', {}, () => ({ content: [{ type: 'text', text: era }] }))
      return server
    }, { legacy: '${legacy}' })`
  const { mcp } = await serveAll({
    up: { mcp: { command: process.execPath, args: ['--input-type=module', '-e', program] } },
  })
  expect(await mcp.text('era')).toBe(legacy === 'reject' ? 'modern' : 'legacy')
})

test.each([
  [400, -32602],
  [400, -32603],
  [404, -32601],
])("a %i with the request's own error %i neither ends the session nor repeats a write", async (status, code) => {
  const error = { code, message: 'The feeding session is full.' }
  const raw = await startRaw({
    ...listing(tool('book')),
    'tools/call': (_, { response, id }) => void write(response, json({ jsonrpc: '2.0', id, error }, status)),
  })
  const { mcp } = await serveAll({ raw: { mcp: raw.mcp } })
  const reply = await mcp.call('book')
  expect([reply.error, raw.sent('tools/call').length, raw.sessions.size]).toEqual([error, 1, 1])
})

test('an older server that hangs up on a method it does not know is still greeted', async () => {
  const raw = await startRaw({ ...listing(tool('look')) })
  const answer = raw.backend.reply as Extract<Reply, (...args: never) => unknown>
  raw.backend.reply = (response, received) =>
    received.text.includes('server/discover') ? response.destroy() : answer(response, received)
  expect(await (await serveAll({ raw: { mcp: raw.mcp } })).mcp.names()).toEqual(['look'])
})

test('a list that is null, as Go writes an empty one, is empty', async () => {
  const resources = [{ uri: 'zoo://map', name: 'map' }]
  const methods = { 'tools/list': () => ({ tools: null }), 'resources/list': () => ({ resources }) }
  const { mcp } = await serveAll({ raw: { mcp: (await startRaw(methods, { tools: {}, resources: {} })).mcp } })
  expect((await mcp.request('resources/list')).result?.resources).toEqual(resources)
})

test('a child that starts its output with a byte order mark is understood', async () => {
  const { mcp } = childOf()
  const args = ['--import', 'data:text/javascript,process.stdout.write(Buffer.of(0xef, 0xbb, 0xbf))', ...mcp.args]
  expect(await (await serveAll({ child: { mcp: { ...mcp, args } } })).mcp.names()).not.toEqual([])
})
