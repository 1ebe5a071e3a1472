import { appendFileSync, readdirSync, rmSync, statSync, truncateSync } from 'node:fs'
import { expect, test } from 'vitest'
import { runZoo, writeZoo } from '../operations/setup.ts'
import { json, write } from '../support/backend.ts'
import { clientOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { bearer, holderOf, type Setup, serveZoo } from '../support/gateway.ts'
import { documentOf, listOf, named, param, shape, takes, text } from '../support/openapi.ts'
import { CLI, launch, run } from '../support/process.ts'
import { times } from '../support/statuses.ts'
import { answering, auditIn, callWithForm, refundOf, routesOf, SHOP } from './shop.ts'

const dayOf = (daysAgo: number) => new Date(Date.now() - daysAgo * 86_400_000).toISOString().slice(0, 10)

async function serveAudited(setup: Setup = {}, options = {}) {
  const { folder } = scratch()
  const zoo = await serveZoo({ document: SHOP, audit: { path: folder, ...options }, ...setup })
  return { ...zoo, folder, lines: () => zoo.gateway.close().then(() => auditIn(folder)) }
}

test('each call and each refusal has a line, and a write has one on disk before it arrives', async () => {
  let onArrival: object[] = []
  const rules = [{ name: 'big', tools: ['refund'], when: 'args.requestBody.amount > 100', deny: true as const }]
  const { as, backend, folder, lines } = await serveAudited({
    consumers: { bot: holderOf('k') },
    server: { rules, discovery: 'search' },
  })
  backend.reply = (response, { method }) => {
    if (method === 'POST') onArrival = auditIn(folder)
    write(response, json({}, 201))
  }
  const bot = as(bearer('k'))
  await bot.call('call_write_tool', { name: 'refund', arguments: refundOf(5) })
  await bot.call('refund', refundOf(500))
  await bot.call('orders', { limit: 77 })
  await bot.call('nothing')
  await as(bearer('wrong')).call('orders')
  const [started, ...rest] = await lines()
  const refund = {
    v: 1,
    consumer: 'bot',
    server: 'zoo',
    api: 'zoo',
    tool: 'refund',
    method: 'POST',
    path: '/refunds/r7',
  }
  expect(started).toEqual({
    ...refund,
    id: expect.any(String),
    time: expect.stringMatching(/^\d{4}-.*Z$/),
    outcome: 'started',
  })
  expect(onArrival).toEqual([started])
  expect(rest).toMatchObject([
    { ...refund, id: started.id, outcome: 'ok', status: 201 },
    { ...refund, outcome: 'denied', reason: 'rule_denied', rule: 'big' },
    { tool: 'orders', path: '/orders', outcome: 'ok' },
    { consumer: 'bot', reason: 'unknown_tool' },
    { server: 'zoo', outcome: 'invalid_token' },
  ])
  expect(statSync(`${folder}/${dayOf(0)}.jsonl`).mode & 0o077).toBe(0)
})

test('failures have reasons of their own', async () => {
  const { mcp, backend, lines } = await serveAudited({ api: { timeout: '2s' } })
  await mcp.call('orders', { limit: 'many' })
  for (const reply of [json({}, 500), (response: { destroy(): void }) => response.destroy(), () => {}]) {
    backend.reply = reply
    await mcp.call('filter')
  }
  await backend.stop()
  await mcp.call('orders')
  const reasons = (await lines()).flatMap(({ reason }) => reason ?? [])
  expect(reasons).toEqual([
    'invalid_arguments',
    'backend_status',
    'backend_reset',
    'backend_timeout',
    'backend_unreachable',
  ])
})

test('arguments are kept as they are sent, without secrets', async () => {
  const schemas = {
    User: shape({
      pin: { ...text, writeOnly: true },
      word: { ...text, format: 'password' },
      friends: listOf(named('User')),
    }),
  }
  const document = documentOf(
    {
      'POST /users': {
        operationId: 'add',
        parameters: [param('query n', { type: 'integer' })],
        ...takes(named('User')),
      },
    },
    { components: { schemas } },
  )
  const { mcp, lines } = await serveAudited(
    { document, api: { headers: { 'x-api-key': 'gateway-s3cret' } } },
    { arguments: true },
  )
  const user = {
    pin: '1',
    friends: [{ word: '2', name: 'bo' }],
    api_key: '3',
    max_tokens: 4,
    echo: 'gateway-s3cret',
    long: 'x'.repeat(9000),
  }
  await mcp.call('add', { n: '7', requestBody: user })
  const masked = { pin: '***', friends: [{ word: '***', name: 'bo' }], api_key: '***', max_tokens: 4, echo: '***' }
  expect((await lines())[0].arguments).toEqual({
    n: 7,
    requestBody: { ...masked, long: expect.stringMatching(/^x{1999}… \(8.8 KiB\)$/) },
  })
})

test('a token in a path is masked', async () => {
  const parameters = [param('path token_id'), param('path token')]
  const { mcp, lines } = await serveAudited({
    document: documentOf({ 'GET /{token_id}/{token}': { operationId: 'look', parameters } }),
  })
  await mcp.call('look', { token_id: 'seven', token: 'hush hush' })
  expect((await lines())[0].path).toBe('/seven/***')
})

test("a script's calls keep to the rules, and name it as their parent", async () => {
  const rules = [
    { tools: ['refund'], when: 'args.requestBody.amount > 100', deny: true as const },
    { tools: ['delete*'], approve: 'caller' as const },
  ]
  const { mcp, backend, lines } = await serveAudited({ server: { rules, code: 'write' } })
  const code = `for (const amount of [5, 500]) await tools.refund({ id: 'r7', requestBody: { amount } }).catch(() => {})
    await tools.deleteOrder({ id: '1' })`
  await mcp.call('run_code', { code })
  expect(routesOf(backend)).toEqual(['POST /refunds/r7'])
  const all = await lines()
  const children = all.filter(({ parent }) => parent === all.at(-1).id)
  expect(children.map(({ outcome }) => outcome)).toEqual(['started', 'ok', 'denied', 'denied'])
})

test('old days are removed, half a line spoils no other, and a folder that is removed comes back', async () => {
  const { folder, write } = scratch()
  for (const name of [`${dayOf(4)}.jsonl`, `${dayOf(2)}.jsonl`, 'notes.txt']) write(name, '')
  write(`${dayOf(0)}.jsonl`, '{"v":1,"id":"cut')
  const { mcp } = await serveZoo({ document: SHOP, audit: { path: folder, keep: '3d' } })
  await mcp.call('filter')
  expect(readdirSync(folder)).toEqual([`${dayOf(2)}.jsonl`, `${dayOf(0)}.jsonl`, 'notes.txt'])
  await expect.poll(() => auditIn(folder).map(({ outcome }) => outcome)).toEqual(['started', 'ok'])
  rmSync(folder, { recursive: true })
  await mcp.call('filter')
  expect(auditIn(folder)[0].outcome).toBe('started')
})

test('after a SIGKILL under load, every write that arrived has its line', async () => {
  const { folder } = scratch()
  const { mcp, running, backend } = await runZoo({ document: SHOP, audit: { path: folder }, log_level: 'info' })
  backend.reply = (response) => {
    if (backend.requests.length === 300) running.child.kill('SIGKILL')
    write(response, json({}))
  }
  const keepDeleting = async (lane: number) => {
    for (let n = 0; ; n += 1) await mcp.call('deleteOrder', { id: `${lane}-${n}` })
  }
  await Promise.allSettled(times(16, keepDeleting))
  const recorded = new Set(auditIn(folder).map(({ path }) => path))
  expect(backend.requests.length).toBeGreaterThanOrEqual(300)
  expect(backend.requests.map(({ url }) => url).filter((url) => !recorded.has(url))).toEqual([])
})

test.skipIf(process.platform === 'win32')(
  'on a full disk writes are refused and reads go on, until there is room',
  async () => {
    const { folder } = scratch()
    const { args, backend } = await writeZoo({ document: SHOP, audit: { path: folder } })
    const running = launch('sh', ['-c', 'ulimit -f 8; exec "$@"', 'sh', process.execPath, CLI, ...args, '--port', '0'])
    const mcp = clientOf((await running.waitFor(/Serving .* at (http[^"\s]+)/))[1] ?? '')
    let refusal = ''
    for (let id = 0; id < 200 && !refusal; id += 1) {
      const { result } = await mcp.call('deleteOrder', { id: `${id}` })
      if (result.isError) refusal = textOf(result)
    }
    expect(refusal).toMatch('audit cannot be written, so this write was not sent')
    expect(auditIn(folder).map(({ path }) => path)).toEqual(
      expect.arrayContaining(backend.requests.map(({ url }) => url)),
    )
    expect((await mcp.call('orders')).result.isError).toBeUndefined()
    await running.waitFor(/cannot be written \(EFBIG\)/)

    truncateSync(`${folder}/${dayOf(0)}.jsonl`)
    await mcp.call('deleteOrder', { id: 'later' })
    expect(routesOf(backend).at(-1)).toBe('DELETE /orders/later')
    await expect
      .poll(() => auditIn(folder).map(({ tool, reason }) => reason ?? tool))
      .toEqual(expect.arrayContaining(['audit_failed', 'orders']))
  },
)

test('ferrule audit gives one row for each call that passes its filters', async () => {
  const { folder, write } = scratch()
  const line = (id: string, day: number, rest: object) =>
    `${JSON.stringify({ v: 1, id, time: `${dayOf(day)}T00:00:00.000Z`, server: 'zoo', consumer: 'bot', method: 'DELETE', ...rest })}\n`
  write(
    `${dayOf(9)}.jsonl`,
    line('a', 9, { path: '/orders/1', outcome: 'ok' }) + line('b', 9, { path: '/orders/2', outcome: 'started' }),
  )
  const today = write(`${dayOf(0)}.jsonl`, line('b', 0, { path: '/orders/2', outcome: 'error', status: 503 }))
  appendFileSync(today, `{"v":1,"id\n${line('c', 0, { consumer: 'a\nb', path: '/users/3', outcome: 'started' })}`)
  const ids = async (...filters: string[]) =>
    (await run(['audit', folder, '--json', ...filters])).stdout.match(/(?<="id":")\w/g)?.join('')
  const filters = [
    [],
    ['--since', '7d'],
    ['--until', dayOf(1)],
    ['--path', '/orders/*', '--method', 'delete'],
    ['--status', '5*'],
    ['--outcome', 'started'],
  ]
  expect(await Promise.all(filters.map((one) => ids(...one)))).toEqual(['abc', 'bc', 'a', 'ab', 'b', 'c'])
  const { stdout, stderr } = await run(['audit', folder, '--since', '2d'])
  expect(stdout.replace(/^\S+ /gm, '')).toBe(
    'bot zoo DELETE /orders/2 error 503\na\\u000ab zoo DELETE /users/3 started\n',
  )
  expect(stderr).toMatch('Skipped 1 line')
  expect((await run(['audit', folder, '--since', 'lately'])).stderr).toMatch(/--since: Expected a time/)
  expect((await run(['audit', `${folder}/none`])).stderr).toMatch('cannot be read (ENOENT)')
})

test("a call that brings another's approval has a line", async () => {
  const consumers = { ana: holderOf('a'), bob: holderOf('b') }
  const { as, lines } = await serveAudited({ consumers, server: { approve_writes: true } })
  const params = { name: 'refund', arguments: refundOf(5) }
  await callWithForm(as(bearer('b')), { ...params, ...answering(await callWithForm(as(bearer('a')), params)) })
  expect(await lines()).toMatchObject([
    { consumer: 'ana', outcome: 'waiting' },
    { consumer: 'bob', outcome: 'invalid_params' },
  ])
})
