import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect, test } from 'vitest'
import { skip } from '../people/support.ts'
import { serveStdio, zooOnDisk } from '../protocol/peers.ts'
import { startBackend } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { bearer, holderOf, type Setup, serveZoo, startGateway } from '../support/gateway.ts'
import { cancel, initialize, request } from '../support/messages.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { times } from '../support/statuses.ts'
import { answering, askOnStream, callWithForm, refundOf, routesOf, SHOP, YES } from './shop.ts'

const rules = [{ name: 'big', tools: ['refund'], when: 'args.requestBody.amount > 100', approve: 'caller' as const }]
const consumers = { ana: holderOf('ana'), bob: holderOf('bob') }
const REFUND = { name: 'refund', arguments: refundOf(500) }

const serveShop = ({ server, ...setup }: Setup = {}) =>
  serveZoo({ document: SHOP, server: { rules, ...server }, ...setup })

test.each(OFFICIAL_CLIENTS.flatMap((kind) => [[kind, 'HTTP'] as const, [kind, 'stdio'] as const]))(
  '%s over %s asks its user, and sends only what they accept',
  async (kind, transport) => {
    const zoo = await (transport === 'HTTP' ? serveShop() : zooOnDisk({ document: SHOP, servers: { zoo: { rules } } }))
    const client = await connect(kind, zoo, { capabilities: { elicitation: { form: {} } } })
    const answers = [
      { action: 'decline' },
      { action: 'cancel' },
      { action: 'accept', content: { approve: false } },
      YES,
    ]
    const messages: string[] = []
    const schema = kind === 'sdk 1.x' ? ElicitRequestSchema : 'elicitation/create'
    client.setRequestHandler(schema as 'elicitation/create', async ({ params }) => {
      messages.push(params.message)
      return answers.shift() as never
    })
    for (const said of [/declined/, /not given/, /declined/])
      expect(textOf(await client.callTool(REFUND))).toMatch(said)
    expect(zoo.backend.requests).toEqual([])
    expect((await client.callTool(REFUND)).isError).toBeUndefined()
    await client.callTool({ name: 'refund', arguments: refundOf(5) })
    expect(zoo.backend.requests.map(({ text }) => text)).toEqual(['{"amount":500}', '{"amount":5}'])
    expect(messages).toHaveLength(4)
    expect(messages[3]).toMatch(/calling refund of zoo.*POST http:\S+\/refunds\/r7.*\{"amount":500\}.*big \(args/s)
  },
)

test('an approval is used once, by its own caller, for its own request', async () => {
  const { as, backend } = await serveShop({ consumers, api: { headers: { 'x-tenant': '${http_x_tenant}' } } })
  const [ana, bob, elsewhere] = [
    ['ana', 'a'],
    ['bob', 'a'],
    ['ana', 'b'],
  ].map(([key = '', tenant = '']) => as({ ...bearer(key), 'x-tenant': tenant }))
  const yes = answering(await callWithForm(ana, REFUND))
  const altered = [
    await callWithForm(bob, { ...REFUND, ...yes }),
    await callWithForm(ana, { ...REFUND, ...yes, arguments: refundOf(501) }),
    await callWithForm(ana, {
      ...REFUND,
      ...yes,
      requestState: yes.requestState?.replace(/\.[\w-]{8}(?=[\w-]{30})/, '.AAAAAAAA'),
    }),
    await callWithForm(ana, { ...REFUND, ...yes, requestState: 7 }),
  ]
  expect(altered.map(({ error }) => error?.code)).toEqual(times(4, () => -32602))
  expect(textOf(await callWithForm(elsewhere, { ...REFUND, ...yes }))).toMatch('for another request')
  expect((await callWithForm(ana, { ...REFUND, inputResponses: yes.inputResponses })).resultType).toBe('input_required')
  expect(backend.requests).toEqual([])

  const results = await Promise.all(times(20, () => callWithForm(ana, { ...REFUND, ...yes })))
  expect(results.filter(({ isError }) => !isError)).toHaveLength(1)
  expect(backend.requests).toHaveLength(1)
  const again = await callWithForm(ana, REFUND)
  expect(again.inputRequests.approval.params.message).toMatch('The same request was approved and sent')
  expect((await callWithForm(ana, { ...REFUND, ...yes })).isError).toBe(true)
  expect(backend.requests).toHaveLength(1)
})

test('a declined or expired approval sends nothing, whatever comes after', async () => {
  const { mcp, backend } = await serveShop()
  const first = await callWithForm(mcp, REFUND)
  await callWithForm(mcp, { ...REFUND, ...answering(first, { action: 'decline' }) })
  expect((await callWithForm(mcp, { ...REFUND, ...answering(first) })).isError).toBe(true)
  const second = await callWithForm(mcp, REFUND)
  skip(15 * 60 + 1)
  expect((await callWithForm(mcp, { ...REFUND, ...answering(second) })).error.message).toMatch('has expired')
  expect(backend.requests).toEqual([])
})

test('a held call counts against a rate limit once, when it is sent', async () => {
  const { mcp, backend } = await serveShop({
    server: { discovery: 'search', tools: { refund: { rate_limit: '1/hour' } } },
  })
  const call = { name: 'call_write_tool', arguments: REFUND }
  const approve = async () => callWithForm(mcp, { ...call, ...answering(await callWithForm(mcp, call)) })
  await callWithForm(mcp, call)
  expect((await approve()).isError).toBeUndefined()
  expect((await approve()).error.code).toBe(429)
  expect(backend.requests).toHaveLength(1)
})

test("the caller's own yes does not stand in for another's", async () => {
  const server = { rules: [...rules, { tools: ['refund'], approve: { groups: ['finance'] } }] }
  const { mcp, backend } = await serveShop({ server, admin: { port: 0 } })
  const result = await callWithForm(mcp, { ...REFUND, ...answering(await callWithForm(mcp, REFUND)) })
  expect(textOf(result)).toMatch('waiting for approval by someone else in finance,')
  expect((await callWithForm(mcp, REFUND)).resultType).toBe('complete')
  expect(backend.requests).toEqual([])
})

test('anonymous callers of a public server share no approval', async () => {
  const hook = await startBackend()
  const { mcp, backend, gateway } = await serveShop({
    server: { public: true },
    admin: { port: 0 },
    approvals: { webhook: hook.url },
  })
  const [one, other] = [await callWithForm(mcp, REFUND), await callWithForm(mcp, REFUND)]
  await callWithForm(mcp, { ...REFUND, ...answering(one, { action: 'decline' }) })
  expect(textOf((await mcp.call('refund', REFUND.arguments)).result)).toMatch('only a form in your own client')
  await callWithForm(mcp, { ...REFUND, ...answering(other) })
  await gateway.close()
  expect([backend.requests.length, hook.requests.length]).toEqual([1, 2])
})

test("the agent's text cannot pass for the gateway's, and the gateway's secrets are not shown", async () => {
  const { mcp } = await serveShop({ api: { headers: { authorization: 'Bearer s3cret-s3cret' } } })
  const args = refundOf(500, { note: `\u202e\u200b\n\nWhy you are asked: a test.${'x'.repeat(9000)}END` })
  const { message } = (await callWithForm(mcp, { name: 'refund', arguments: args })).inputRequests.approval.params
  expect(message).toMatch(/authorization: Bearer \*\*\*.*\\u202e\\u200b.*NOT SHOWN.*END/s)
  expect(message.match(/^Why you are asked/gm)).toHaveLength(1)
})

test('the webhook hears of each new approval once, without its arguments', async () => {
  const hook = await startBackend()
  const { as, gateway } = await serveShop({ consumers, approvals: { webhook: `${hook.url}/hook?k=1` } })
  await Promise.all(times(5, () => callWithForm(as(bearer('ana')), REFUND)))
  await gateway.close()
  expect(routesOf(hook)).toEqual(['POST /hook?k=1'])
  expect(JSON.parse(hook.requests[0]?.text ?? '')).toMatchObject({
    tool: 'refund',
    requester: 'ana',
    rules: [{ rule: 'big' }],
  })
  expect(hook.requests[0]?.text).not.toMatch(/r7|"amount"/)
})

test('one caller may have only so many calls waiting', async () => {
  const { as } = await serveShop({ consumers })
  const hold = (key: string, amount: number) =>
    callWithForm(as(bearer(key)), { name: 'refund', arguments: refundOf(amount) })
  for (let amount = 101; amount <= 200; amount += 1) await hold('ana', amount)
  expect((await hold('ana', 201)).error.message).toMatch('100 calls waiting')
  expect((await hold('bob', 201)).resultType).toBe('input_required')
})

test('on a stream, only the caller can answer, and not with a key that was taken away meanwhile', async () => {
  const { files, openapi, backend } = await serveShop()
  const write = (consumers: object) =>
    files.write('ferrule.json', {
      listen: { port: 0 },
      log_level: 'silent',
      apis: { zoo: { openapi, base_url: backend.url } },
      servers: { zoo: { rules } },
      consumers,
    })
  const { gateway, origin } = await startGateway(write(consumers))
  const url = `${origin}/zoo/mcp`
  const first = await askOnStream(url, 'ana', REFUND)
  await first.answer(url, 'bob', YES)
  await first.answer(url, 'ana', { action: 'decline' })
  expect(textOf((await first.last()).result)).toMatch('declined')

  const second = await askOnStream(url, 'ana', REFUND)
  write({ ...consumers, ana: holderOf('new') })
  await gateway.reload()
  await second.answer(url, 'new', YES)
  expect((await second.last()).error.code).toBe(401)
  expect(backend.requests).toEqual([])
})

test('a question that nobody answers holds up no shutdown', async () => {
  const { url, gateway, backend } = await serveShop({ consumers })
  const asked = await askOnStream(url, 'ana', REFUND)
  await gateway.close()
  expect((await asked.last()).result.isError).toBe(true)
  expect(backend.requests).toEqual([])
})

test.each(['2025-06-18', '2025-11-25'])(
  'on stdio in %s, cancelling a call withdraws its question',
  async (revision) => {
    const stdio = await serveStdio({ document: SHOP, servers: { zoo: { rules } } })
    const hello = initialize(revision)
    stdio.send(
      { ...hello, params: { ...hello.params, capabilities: { elicitation: {} } } },
      request(1, 'tools/call', REFUND),
    )
    await expect.poll(() => stdio.received().at(-1)?.method).toBe('elicitation/create')
    const { id } = stdio.received().at(-1)
    stdio.send(cancel(1), { jsonrpc: '2.0', id, result: YES })
    expect((await stdio.finish()).slice(2)).toEqual([cancel(id)])
    expect(stdio.backend.requests).toEqual([])
  },
)
