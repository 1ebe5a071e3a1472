import { expect, test } from 'vitest'
import { textOf } from '../support/client.ts'
import { bearer, holderOf, type Setup, serveZoo } from '../support/gateway.ts'
import { startIssuer } from '../support/issuer.ts'
import { documentOf, int, listOf, param, shape, takes } from '../support/openapi.ts'
import { refundOf, routesOf, SHOP } from './shop.ts'

type Rules = NonNullable<Setup['server']>['rules']

const serveShop = (rules: Rules, { server, ...setup }: Setup = {}) =>
  serveZoo({ document: SHOP, ...setup, server: { rules, ...server } })

test('a denial gives its reason, directly and through call_write_tool', async () => {
  const rules = [{ name: 'big', tools: ['refund'], when: 'args.requestBody.amount > 100', deny: 'Ask finance.' }]
  const { mcp, backend } = await serveShop(rules, { server: { discovery: 'search' } })
  const answers = [
    await mcp.call('refund', refundOf(101)),
    await mcp.call('call_write_tool', { name: 'refund', arguments: JSON.stringify(refundOf(101)) }),
  ]
  for (const { result } of answers) {
    expect([result.isError, textOf(result)]).toEqual([
      true,
      'The rule big denies this call, so nothing was sent. Ask finance.',
    ])
  }
  await mcp.call('refund', refundOf(100))
  expect(routesOf(backend)).toEqual(['POST /refunds/r7'])
})

test.each(['deleteOrder', 'delete*', 'shop_deleteOrder', 'drop', 'zoo_deleteOrder', 'DELETE /orders/*', 'api:z*'])(
  'a prefix and a new name do not shed the rule for %s',
  async (pattern) => {
    const server = { apis: { zoo: { prefix: 'shop_' } }, tools: { shop_deleteOrder: { name: 'drop' } } }
    const { mcp } = await serveShop([{ tools: [pattern], deny: true }], { server })
    expect(textOf((await mcp.call('drop', { id: '1' })).result)).toMatch('denies')
  },
)

test('every rule that matches applies: scopes add up, and a limit counts its tools together', async () => {
  const rules = [
    { tools: ['delete*'], scopes: ['admin'] },
    { tools: ['DELETE /**'], scopes: ['write'] },
    { tools: ['orders', 'filter'], rate_limit: '2/hour' },
  ]
  const consumers = {
    one: holderOf('1', { zoo: { scopes: ['admin'] } }),
    two: holderOf('2', { zoo: { scopes: ['admin', 'write'] } }),
  }
  const { as } = await serveShop(rules, { consumers })
  expect(await as(bearer('1')).names()).not.toContain('deleteOrder')
  expect((await as(bearer('1')).call('deleteOrder', { id: '1' })).status).toBe(403)
  expect((await as(bearer('2')).call('deleteOrder', { id: '1' })).status).toBe(200)
  const statuses = []
  for (const [key, tool] of [
    ['1', 'orders'],
    ['1', 'filter'],
    ['1', 'orders'],
    ['2', 'orders'],
  ] as const) {
    statuses.push((await as(bearer(key)).call(tool)).status)
  }
  expect(statuses).toEqual([200, 200, 429, 200])
})

test('treat_as_read keeps a POST on a read-only server', async () => {
  const { mcp } = await serveShop([{ tools: ['POST /**/filter'], treat_as_read: true }], {
    server: { apis: { zoo: { read_only: true } } },
  })
  expect(await mcp.names()).toEqual(['orders', 'filter'])
})

test('a condition sees who calls', async () => {
  const issuer = await startIssuer()
  const rules = [
    { tools: ['*'], when: '!("finance" in caller.groups) || caller.subject != "ana"', deny: true as const },
  ]
  const { as, url, backend } = await serveShop(rules, { oauth: { issuer: issuer.url, subscriptions: { zoo: {} } } })
  for (const [limit, claims] of [
    { groups: ['finance'] },
    { groups: ['sales'] },
    { groups: ['finance'], sub: 'bo' },
  ].entries()) {
    await as(bearer(await issuer.sign(url, claims))).call('orders', { limit })
  }
  expect(routesOf(backend)).toEqual(['GET /orders?limit=0'])
})

test('a path pattern holds for a wildcard and a path variable that make its path', async () => {
  const document = documentOf({
    'DELETE /*': { operationId: 'any' },
    'POST /{kind}/{id}': { operationId: 'touch', parameters: [param('path kind'), param('path id')] },
  })
  const rules = [
    { tools: ['* /admin/**'], deny: true as const },
    { tools: ['DELETE /logs/*'], scopes: ['admin'] },
  ]
  const { mcp, backend } = await serveShop(rules, { document })
  for (const path of ['admin', '/Admin/a/b', 'admin;v=1/a/b', 'logs/7/', 'a/b/c']) await mcp.call('any', { path })
  for (const kind of ['admin', 'admin/x', 'birds']) await mcp.call('touch', { kind, id: '1' })
  expect(routesOf(backend)).toEqual(['DELETE /a/b/c', 'POST /birds/1'])
})

test.each([
  [{ id: 'x', filter: { amount: 500 } }, 'must not be set by another argument'],
  [{ id: 'x', amount: 1, filter: { Amount: 500 } }, 'must not be set by another argument'],
  [{ id: 'x', envs: ['dev,prod'] }, 'within an item'],
  [{ id: 'x', raw: 'pr%6Fd' }, 'percent-encoded'],
  [{ id: 'x', Env: 'prod ' }, 'begin or end with a space'],
  [{ id: 'prod/' }, 'path segment'],
  [{ id: 'x', requestBody: { meta: { total: 500 } } }, 'must not be set by another argument'],
  [{ id: 'x', requestBody: { Total: 500 } }, 'could be taken for "total"'],
  [{ id: 'x', amount: 'many', _unchecked: true }, '_unchecked'],
])('%j could be read in two ways, and is refused', async (args, why) => {
  const form = takes(shape({ total: int, meta: { type: 'object' } }), 'application/x-www-form-urlencoded', {
    encoding: { meta: { style: 'form', explode: true } },
  })
  const parameters = [
    param('path id'),
    param('query amount', int),
    param('query filter', { type: 'object' }),
    param('query envs', listOf({ type: 'string' }), { explode: false }),
    param('query raw', undefined, { allowReserved: true }),
    param('header Env'),
  ]
  const operation = { parameters, requestBody: { ...form.requestBody, required: false } }
  const document = documentOf({
    'POST /a/{id}': { operationId: 'ruled', ...operation },
    'POST /b/{id}': { operationId: 'free', ...operation },
  })
  const rules = [{ tools: ['ruled'], when: 'args.id == "prod"', deny: true as const }]
  const { mcp, backend } = await serveShop(rules, { document, api: { unchecked_calls: 'allow' } })
  expect(textOf((await mcp.call('ruled', args)).result)).toMatch(why)
  await mcp.call('free', args)
  await mcp.call('ruled', {
    id: 'a/b',
    amount: 1,
    filter: { other: 1 },
    envs: ['a', 'b'],
    requestBody: { total: 1, meta: { a: 1 } },
  })
  expect(routesOf(backend).map((route) => route.slice(0, 7))).toEqual(['POST /b', 'POST /a'])
})

test.each([
  [{ tools: ['refnud'], deny: true }, /rules\[0\]\.tools\[0\].*matches no operation.*"refund"/],
  [{ tools: ['api:zo'], deny: true }, /matches no API/],
  [{ tools: ['refund'] }, /does nothing/],
  [{ tools: ['refund'], deny: true, approve: 'caller' }, /cannot be approved/],
  [{ tools: ['refund'], approve: 'me' }, /caller, operator/],
  [{ tools: ['refund'], when: 'true', scopes: ['a'] }, /scopes.*cannot depend on "when"/],
  [{ tools: ['*'], treat_as_read: true }, /DELETE \/orders\/\{id\}.*never a read/],
  [{ tools: ['refund'], when: 'args.id = 1', deny: true }, /rules\[0\]\.when/],
  [{ tools: ['refund'], when: 'arg.id == "1"', deny: true }, /Unknown variable: arg/],
  [{ tools: ['refund'], when: 'caller.group == "a"', deny: true }, /group/],
  [{ tools: ['refund'], when: 'size(args)', deny: true }, /true or false/],
  [{ tools: ['refund'], when: 'has(args.amount)', deny: true }, /has the argument "amount".*args\.requestBody/],
  [{ tools: ['refund'], when: 'args.id.matches("(?=a)")', deny: true }, /\(\?=/],
  [{ tools: ['refund'], when: 'args.id.matches(args.id)', deny: true }, /string in quotes/],
])('%j does not load', (rule, message) => expect(serveShop([rule as never])).rejects.toThrow(message))
