// Ordinary mistakes must not turn a rule off, or cost an approval.
import { expect, test } from 'vitest'
import { browserOf, serveSignIn } from '../people/support.ts'
import { json, startBackend, write } from '../support/backend.ts'
import { clientOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { serveZoo, startGateway } from '../support/gateway.ts'
import { refundOf, SHOP } from './shop.ts'

const linkIn = (result: unknown) => /http\S+/.exec(textOf(result))?.[0] ?? 'no link'

/** The shop, beside an MCP source whose tools are not known when the config loads. */
async function serveBeside(state: 'down' | 'personal', server: object) {
  const backend = await startBackend()
  const absent = await startBackend((response) => write(response, json({}, 503)))
  const credentials = state === 'personal' ? { token: { personal: 'paste' as const } } : {}
  const { origin } = await startGateway({
    apis: {
      shop: { openapi: scratch().write('shop.json', SHOP), base_url: backend.url },
      tracker: { mcp: absent.url, credentials },
    },
    servers: { all: { apis: { shop: {}, tracker: {} }, ...server } },
  })
  return { mcp: clientOf(`${origin}/all/mcp`), backend }
}

test('a misspelt field of a body under has() does not load, and an undeclared one does', async () => {
  const serve = (when: string) =>
    serveZoo({ document: SHOP, server: { rules: [{ tools: ['refund'], when, deny: true }] } })
  await expect(serve('has(args.requestBody.amonut) && args.requestBody.amonut > 100')).rejects.toThrow(
    /"requestBody.amonut".*Did you mean "amount"/,
  )
  await serve("has(args.requestBody.amount) || has(args.requestBody.currency) || 'notes' in args.requestBody")
})

test("a misspelt argument of an MCP server's tool does not load", async () => {
  const { url } = await serveZoo({ document: SHOP })
  const rules = [{ tools: ['orders'], when: 'has(args.limt) && args.limt > 5', deny: true as const }]
  await expect(startGateway({ apis: { shop: { mcp: url } }, servers: { shop: { rules } } })).rejects.toThrow(
    'Did you mean "limit"',
  )
})

test.each([
  ['down', { rules: [{ tools: ['deleteOrdr'], deny: true }] }],
  ['personal', { rules: [{ tools: ['deleteOrdr'], deny: true }] }],
  ['personal', { tools: { deleteOrdr: { scopes: ['admin'] } } }],
] as const)('beside a source that is %s, %j restricts the tool that it misspells', async (state, server) => {
  const { mcp, backend } = await serveBeside(state, server)
  await mcp.call('deleteOrder', { id: '7' })
  await mcp.call('orders')
  expect(backend.requests.map(({ method }) => method)).toEqual(['GET'])
})

test.each([{ tools: ['DELETE /ordrs/*'] }, { tools: ['api:shpo'] }, { tools: ['refund'], when: 'has(args.amount)' }])(
  '%j does not load beside a personal source',
  (rule) => expect(serveBeside('personal', { rules: [{ ...rule, deny: true }] })).rejects.toThrow('rules[0]'),
)

test('rules that may be for a personal source load', async () => {
  const rules = [['api:tracker'], ['close_issue', 'refund'], ['*']].map((tools) => ({
    tools,
    when: 'has(args.repo)',
    deny: true,
  }))
  const { mcp } = await serveBeside('personal', { rules })
  expect((await mcp.call('orders')).result.isError).toBeUndefined()
})

test('a person connects their account before anyone is asked to approve', async () => {
  const { signIn, backend, provider } = await serveSignIn({
    document: SHOP,
    api: () => ({ credentials: { 'header:X-Token': { personal: 'paste' } } }),
    servers: { zoo: { rules: [{ tools: ['refund'], approve: { groups: ['finance'] } }] } },
  })
  provider.users.fay = { groups: ['finance'] }
  const { mcp, browser } = await signIn('ana')
  const call = async () => linkIn((await mcp.call('refund', refundOf(5))).result)
  const first = await call()
  expect(first).toContain('/connect/')
  await (await browser.open(first)).submit({ token: 'of-ana' })
  await (await browserOf('fay').open(await call())).submit({ decision: 'approve' })
  await call()
  expect(backend.requests).toHaveLength(1)
})

test('someone with two subjects and one address cannot approve their own call', async () => {
  const { signIn, backend, provider } = await serveSignIn({
    document: SHOP,
    api: () => ({ credentials: {} }),
    servers: { zoo: { rules: [{ tools: ['refund'], approve: { groups: ['staff'] } }] } },
  })
  const ana = { groups: ['staff'], email: 'ana@example.com', email_verified: true }
  Object.assign(provider.users, { ana, ana2: ana })
  const { mcp } = await signIn('ana')
  const call = async () => linkIn((await mcp.call('refund', refundOf(5))).result)
  await (await browserOf('ana2').open(await call())).submit({ decision: 'approve' })
  await call()
  expect(backend.requests).toEqual([])
})

test.each([
  ["tool.method == 'delete'", '"DELETE"'],
  ["tool.method in ['PUT', 'Patch']", '"PATCH"'],
  ["'Ana@Example.com' != caller.email", '"ana@example.com"'],
])('%s can never match, and does not load', (when, remedy) =>
  expect(serveZoo({ server: { rules: [{ tools: ['*'], when, deny: true }] } })).rejects.toThrow(remedy),
)
