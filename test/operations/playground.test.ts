import { expect, test } from 'vitest'
import { json, type Received, startBackend, write } from '../support/backend.ts'
import { documentOf, int, param, shape, takes, text, ZOO } from '../support/openapi.ts'
import { launch } from '../support/process.ts'
import { runConsole } from './setup.ts'

const LONG = '9007199254740993123'

test.each(['list', 'search'] as const)('a write waits for its confirmation, with discovery: %s', async (discovery) => {
  const { play, backend } = await runConsole({ server: { discovery } })
  expect(await play('call', 'add')).toMatchObject({
    state: 'unconfirmed',
    exchanges: [{ request: { method: 'POST' } }],
  })
  await play('preview', 'add', {}, { isConfirmed: true })
  await play('call', 'call_write_tool', { name: 'add' })
  await play('call', 'call_read_tool', { name: 'add' })
  expect(backend.requests).toEqual([])
  const { message } = await play('call', 'add', {}, { isConfirmed: true })
  expect(JSON.parse(message).params.name).toBe(discovery === 'search' ? 'call_write_tool' : 'add')
  expect(backend.requests).toMatchObject([{ method: 'POST', url: '/birds' }])
})

test('it shows each request as the backend got it, and long integers stay exact', async () => {
  const { play, backend } = await runConsole({
    document: documentOf({ 'GET /birds/{id}': { operationId: 'get', parameters: [param('path id', int)] } }),
    reply: (response, { url }) =>
      write(response, url === '/moved' ? json(`{"id":${LONG}}`) : { status: 302, headers: { location: '/moved' } }),
  })
  const { message, exchanges, answer } = await play('call', 'get', `{"id": ${LONG}}`)
  expect(backend.requests.map(({ url }) => url)).toEqual([`/birds/${LONG}`, '/moved'])
  for (const [index, { url, headers }] of backend.requests.entries()) {
    const { connection: _, ...sent } = headers
    expect(exchanges[index].request.url).toBe(backend.url + url)
    expect(Object.fromEntries(exchanges[index].request.headers)).toEqual(sent)
  }
  for (const shown of [message, exchanges[1].reply.text, answer.message]) expect(shown).toContain(LONG)
})

test('secrets are masked, even where the backend repeats them', async () => {
  const { play, backend } = await runConsole({
    api: { headers: { 'X-Api-Token': 'very-secret' } },
    reply: (response, { headers }) =>
      write(response, json(headers, 200, { 'set-cookie': 'session=very-private; Path=/' })),
  })
  const transcript = await play('call', 'list')
  expect(backend.requests[0]?.headers['x-api-token']).toBe('very-secret')
  expect(JSON.stringify(transcript)).not.toContain('very-')
  expect(transcript.answer.hadSecret).toBe(true)
})

test('so is an access token that the gateway fetched', async () => {
  const issuer = await startBackend(json({ access_token: 'very-fetched', token_type: 'Bearer' }))
  const securitySchemes = {
    login: { type: 'oauth2', flows: { clientCredentials: { tokenUrl: issuer.url, scopes: {} } } },
  }
  const { play, backend } = await runConsole({
    document: { ...ZOO, security: [{ login: [] }], components: { securitySchemes } },
    api: { credentials: { login: { client_id: 'gateway', client_secret: 'very-secret' } } },
    reply: (response, { headers }) => write(response, json(headers)),
  })
  expect(JSON.stringify(await play('call', 'list'))).not.toContain('very-')
  expect(backend.requests[0]?.headers.authorization).toBe('Bearer very-fetched')
})

test("the caller's headers that the config reads can be given", async () => {
  const { play, api, backend } = await runConsole({ api: { headers: { 'X-Org': '${http_x_tenant}' } } })
  expect((await api('overview')).servers[0].callerHeaders).toEqual(['x-tenant'])
  await play('call', 'list', {}, { headers: { 'x-tenant': 'north' } })
  expect(backend.requests[0]?.headers['x-org']).toBe('north')
})

test('bad input is explained, and nothing is sent', async () => {
  const { play, backend } = await runConsole()
  expect((await play('call', 'list', '{')).error).toContain('Not valid JSON')
  expect((await play('call', 'list', '[]')).error).toContain('JSON object')
  expect((await play('call', 'gone')).error).toContain('no such tool')
  expect((await play('call', 'list', {}, { headers: { a: '\n' } })).error).toContain('control character')
  expect((await play('call', 'list', { wings: 2 })).answer.message).toContain('wings')
  expect(await play('call', 'add', { wings: 2 })).toMatchObject({
    state: 'previewed',
    problem: expect.stringContaining('wings'),
  })
  expect(backend.requests).toEqual([])
})

test('the curl command sends the same request from a shell', async () => {
  const awkward = `@it's "$(echo x)" \`echo y\` \\ ! {a,b} [1-2] é`
  const bytes = { type: 'string', format: 'binary' }
  const cases: [route: string, operation: object, args: object][] = [
    ['GET /a', { parameters: [param('query q', text, { allowReserved: true })] }, { q: awkward }],
    [
      'HEAD /b',
      { parameters: [param('header X-Note'), param('header X-Empty')] },
      { 'X-Note': "'$HOME'", 'X-Empty': '' },
    ],
    ['POST /c', {}, {}],
    ['PUT /d', takes(shape({ note: text })), { requestBody: { note: awkward } }],
    ['POST /e', takes(text, 'text/plain'), { requestBody: `${awkward}\n` }],
    ['POST /f', takes(text, 'text/plain'), { requestBody: 'a\r\n\tb' }],
    ['POST /h', takes(text, 'text/plain'), { requestBody: awkward.repeat(4000) }],
    ['GET /i', { parameters: [param('header X-Note')] }, { 'X-Note': "café 100% \\n 'ü'" }],
    ['POST /g', takes(bytes, 'application/octet-stream'), { requestBody: 'AP8KDQ==' }],
  ]
  const operations = cases.map(([route, operation]) => [route, { operationId: route.at(-1), ...operation }])
  const { play, backend, files } = await runConsole({ document: documentOf(Object.fromEntries(operations)) })
  const onWire = ({ headers: { connection: _, ...headers }, ...rest }: Received) => ({ ...rest, headers })
  for (const [route, , args] of cases) {
    const { exchanges } = await play('call', route.slice(-1), args, { isConfirmed: true })
    const script = files.write('request.sh', exchanges[0].request.curl)
    expect(await launch('sh', [script], { env: { no_proxy: '*' } }).closed).toBe(0)
    const [byGateway, byCurl] = backend.requests.splice(0).map(onWire)
    expect(byCurl).toEqual(byGateway)
  }
})

test('a call that arrives twice is sent once, and one that the page gave up on is never sent', async () => {
  const { play, api, backend } = await runConsole()
  const send = (id: string) => play('call', 'add', {}, { id, isConfirmed: true })
  const first = await api('call', { id: 'a', server: 'zoo', tool: 'add', arguments: '{}', isConfirmed: true })
  await api('call', { id: 'a', server: 'zoo', tool: 'add', arguments: '{}', isConfirmed: true })
  await expect.poll(() => api('call?id=a')).toMatchObject({ state: 'answered', message: first.message })
  expect((await api('call?id=b')).error).toContain('nothing was sent')
  expect((await send('b')).error).toContain('nothing was sent')
  expect(backend.requests).toHaveLength(1)
})

test('call_write_tool shows its request before the confirmation, and an operation takes a select', async () => {
  const { play } = await runConsole({ server: { discovery: 'search' }, reply: json({ name: 'Pip', age: 2 }) })
  expect(await play('call', 'call_write_tool', { name: 'add' })).toMatchObject({
    state: 'unconfirmed',
    exchanges: [{ request: { method: 'POST' } }],
  })
  const { answer } = await play('call', 'list', {}, { select: 'name' })
  expect(answer.message).toContain('Pip')
  expect(answer.message).not.toMatch(/\bage\b/)
})
