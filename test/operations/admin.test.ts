import { expect, test } from 'vitest'
import { Traffic } from '../../src/admin/traffic/traffic.ts'
import { json, startBackend } from '../support/backend.ts'
import { bearer, holderOf } from '../support/gateway.ts'
import { documentOf, named, param, takes } from '../support/openapi.ts'
import { CLI, launch, run } from '../support/process.ts'
import { CONSOLE_LINK, get, runConsole, writeZoo } from './setup.ts'

test('the API needs the token, a Host that cannot be rebound, and its own Origin', async () => {
  const { admin, token } = await runConsole()
  const { port } = new URL(admin)
  const cases: [Record<string, string>, number][] = [
    [bearer(token), 200],
    [{ ...bearer(token), origin: admin }, 200],
    [{ ...bearer(token), host: 'localhost:9000', origin: 'http://localhost:9000' }, 200],
    [{}, 401],
    [bearer(token.slice(1)), 401],
    [{ ...bearer(token), host: `rebound.example:${port}` }, 403],
    [{ ...bearer(token), origin: 'http://127.0.0.1:1' }, 403],
    [{ ...bearer(token), origin: 'null' }, 403],
  ]
  for (const [headers, status] of cases) {
    expect([headers, (await get(`${admin}/api/overview`, headers)).status]).toEqual([headers, status])
  }
})

test('the page comes with a strict policy, and no other file is served', async () => {
  const { admin, token } = await runConsole()
  const page = await get(admin)
  expect(page.body).toContain('<title>Ferrule</title>')
  expect(page.body).not.toContain(token)
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/)
  expect(page.headers['referrer-policy']).toBe('no-referrer')
  expect((await get(`${admin}/..%2f..%2fpackage.json`, bearer(token))).status).toBe(404)
})

test('under stdio the link goes to stderr at any log level, and the listener ends with the input', async () => {
  const { args } = await writeZoo({ log_level: 'silent' })
  const running = launch(process.execPath, [CLI, ...args, '--stdio'])
  const [, , admin, token = ''] = await running.waitFor(CONSOLE_LINK)
  expect((await get(`${admin}/api/overview`, bearer(token))).status).toBe(200)
  running.child.stdin.end()
  expect(await running.closed).toBe(0)
  expect(running.stdout).toBe('')
})

test('an admin port that is in use is named', async () => {
  const { args } = await writeZoo({ admin: { port: (await startBackend()).port } })
  const { code, stderr } = await run([...args, '--port', '0'])
  expect([code, stderr]).toEqual([1, expect.stringContaining('choose another with admin.port')])
})

test('it reports tools, diagnostics and a failed reload', async () => {
  const document = documentOf({
    'GET /birds': { operationId: 'list', summary: 'List birds' },
    'POST /birds': { operationId: 'add', ...takes(named('Missing')) },
  })
  const { api, files } = await runConsole({ document })
  expect((await api('tools?server=zoo'))[0]).toMatchObject({ name: 'list', route: { method: 'GET', path: '/birds' } })
  const tool = await api('tool?server=zoo&name=list')
  expect(tool).toMatchObject({ description: 'List birds', isReadOnly: true, size: tool.definition.length })
  expect(JSON.stringify((await api('report?server=zoo')).apis[0].findings)).toMatch(/zoo\.json.*Missing/)
  files.write('ferrule.yaml', 'apis: 7')
  await expect.poll(async () => (await api('overview')).edit.problems).toEqual([expect.stringContaining('apis')])
})

test('traffic names the consumer and the tool, and keeps no argument or body', async () => {
  const { as, api } = await runConsole({
    document: documentOf({ 'GET /birds': { operationId: 'list', parameters: [param('query name')] } }),
    consumers: { keeper: holderOf('key-1') },
    reply: json({ found: 'private' }, 404),
  })
  await as(bearer('key-1')).call('list', { name: 'private' })
  const traffic = await api('traffic')
  expect(traffic.calls).toMatchObject([
    { consumer: 'keeper', server: 'zoo', tool: 'list', outcome: 'error', status: 404 },
  ])
  expect(JSON.stringify(traffic)).not.toMatch(/private|key-1/)
})

const CALL = {
  server: 'zoo',
  caller: undefined,
  api: 'zoo',
  tool: 'list',
  outcome: 'ok',
  reason: undefined,
  status: 200,
  milliseconds: 2,
} as const

test('traffic stays bounded, says so, keeps a failure through a flood, and forgets old periods', () => {
  const traffic = new Traffic()
  traffic.record({ ...CALL, outcome: 'error' }, 1000)
  for (let second = 500; second < 2000; second += 1) traffic.record(CALL, second * 1000)
  const { calls, total, dropped, periods } = traffic.view({}, 2_005_000)
  expect([calls.length, calls[0]?.at, total, dropped]).toEqual([200, 1_999_000, 1001, 500])
  expect(periods.map((period) => period.calls)).toEqual([...Array(58).fill(5), 0, 0])
  expect(traffic.view({ outcome: 'failed' }).calls).toMatchObject([{ at: 1000 }])
})

test("no caller's failures push another's out of the list", () => {
  const traffic = new Traffic()
  const fail = (name: string) => traffic.record({ ...CALL, outcome: 'error', caller: { kind: 'consumer', name } })
  fail('quiet')
  for (let count = 0; count < 5000; count += 1) fail(`noisy${count % 3}`)
  expect(traffic.view({ outcome: 'failed' }).calls.at(-1)).toMatchObject({ consumer: 'quiet' })
  expect(traffic.view({ consumer: 'quiet' }).total).toBe(1)
})

test.each(['list', 'search'] as const)('search ranks as search_tools does, with discovery: %s', async (discovery) => {
  const document = documentOf({
    'GET /repos/{id}/hooks': {
      operationId: 'hooks/get',
      summary: 'Get a repository webhook',
      parameters: [param('path id')],
    },
    'GET /repos/{id}': { operationId: 'repos/get', summary: 'Get a repository', parameters: [param('path id')] },
    'POST /issues': { operationId: 'issues/create', summary: 'Open a ticket' },
  })
  const { api } = await runConsole({ document, server: { discovery } })
  const first = async (search: string) =>
    (await api(`tools?${new URLSearchParams({ server: 'zoo', search })}`))[0]?.name
  expect(await first('Get a repository')).toBe('repos_get')
  expect(await first('issues/create')).toBe('issues_create')
  expect(await first('ssues_cr')).toBe('issues_create')
  expect((await api('traffic')).calls).toEqual([])
})

test('traffic names a known consumer that is refused, and counts malformed calls and wrong paths once each', async () => {
  const { api, running } = await runConsole({
    consumers: { keeper: holderOf('key-1'), visitor: { ...holderOf('key-2'), subscriptions: {} } },
  })
  const post = (key: string, body: string, url = running.url) =>
    fetch(url, { method: 'POST', body, headers: { ...bearer(key), 'content-type': 'application/json' } })
  const message = (method: string, params: object) => JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })
  await post('key-2', message('tools/list', {}))
  await post('key-1', '{"jsonrpc":')
  await post('key-1', message('tools/call', { name: 7 }))
  await post('key-1', message('tools/call', { name: 'gone' }))
  await post('key-1', message('resources/list', {}))
  await post('key-1', '{}', new URL('/sse', running.url).href)
  expect((await api('traffic')).calls.reverse()).toMatchObject([
    { consumer: 'visitor', reason: 'forbidden' },
    { consumer: 'keeper', reason: 'invalid_json' },
    { consumer: 'keeper', reason: 'invalid_request' },
    { consumer: 'keeper', reason: 'unknown_tool' },
    { reason: 'wrong_path' },
  ])
})
