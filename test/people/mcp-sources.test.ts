import { expect, test } from 'vitest'
import { textOf } from '../support/client.ts'
import { bearer, holderOf, serveZoo, startGateway } from '../support/gateway.ts'
import { connect } from '../support/official-clients.ts'
import { browserOf, linkIn, serveSignIn } from './support.ts'

/** The source is another gateway with a sign-in of its own, so its metadata and registration are real. */
async function serveProtectedSource(server = {}) {
  const source = await serveSignIn()
  const credentials = { oauth: { personal: 'oauth' as const } }
  const api = () => ({ openapi: undefined, base_url: undefined, mcp: `${source.origin}/zoo/mcp`, credentials })
  const outer = await serveSignIn({ api, servers: { zoo: server } })

  /** Gives a function by which the person revokes the connection at the source. */
  async function follow(link: string, user: string) {
    const browser = browserOf(user)
    const consent = await (await browser.open(link)).submit()
    expect((await consent.submit({ action: 'allow' })).text).toContain('zoo is connected')
    return async () => {
      const account = await browser.open(`${source.origin}/account`)
      await account.submit({ client: /name="client" value="([^"]+)"/.exec(account.text)?.[1] })
    }
  }
  return { ...outer, source, follow }
}

test('a source is listed for each person once they connect, and its tools keep to the rules', async () => {
  const { signIn, follow, source } = await serveProtectedSource({ rules: [{ tools: ['add'], deny: 'Not today.' }] })
  const [{ mcp }, bob] = [await signIn('ana'), await signIn('bob')]
  expect(await mcp.names()).toEqual(['connect_zoo'])
  const revoke = await follow(linkIn((await mcp.call('connect_zoo')).result), 'ana')
  expect(textOf((await mcp.call('connect_zoo')).result)).toContain('zoo is connected')
  expect([await mcp.names(), await bob.mcp.names()]).toEqual([['list', 'add'], ['connect_zoo']])
  expect(textOf((await mcp.call('list')).result)).toContain('"ana"')
  expect((await bob.mcp.call('list')).error.message).toContain('first call connect_zoo')
  expect([(await mcp.call('add')).raw, source.backend.requests.length]).toEqual([
    expect.stringContaining('Not today.'),
    1,
  ])

  await revoke()
  await follow(linkIn((await mcp.call('list')).result), 'ana')
  expect(textOf((await mcp.call('list')).result)).toContain('"ana"')
})

test('a client that opens links connects within its call, and hears that the list has changed', async () => {
  const { signIn, follow, origin } = await serveProtectedSource()
  const target = { url: `${origin}/zoo/mcp`, headers: bearer((await signIn('ana')).tokens.access_token) }
  const client = await connect('client 2.x, legacy', target, { capabilities: { elicitation: { url: {} } } })
  const followed: ReturnType<typeof follow>[] = []
  client.setRequestHandler('elicitation/create', async ({ params }) => {
    followed.push(follow((params as { url: string }).url, 'ana'))
    return { action: 'accept' }
  })
  const changed = new Promise((resolve) => client.setNotificationHandler('notifications/tools/list_changed', resolve))
  await client.listTools()
  expect(textOf(await client.callTool({ name: 'connect_zoo' }))).toContain('zoo is connected')
  await changed
  await (await followed[0])?.()
  expect([textOf(await client.callTool({ name: 'list' })), followed.length]).toEqual([
    expect.stringContaining('"ana"'),
    2,
  ])
  await Promise.all(followed)
})

test("a consumer's own credential goes to a source in place of the API's", async () => {
  const consumers = { common: holderOf('common', { zoo: { read_only: true } }), own: holderOf('own') }
  const source = await serveZoo({ consumers, api: { headers: { 'X-Who': '${caller.name}' } } })
  const { origin } = await startGateway({
    apis: { zoo: { mcp: source.url, credentials: { token: 'common' }, sessions: { shared: true } } },
    consumers: { one: { ...holderOf('k1'), credentials: { zoo: { token: 'own' } } }, two: holderOf('k2') },
  })
  for (const key of ['k1', 'k2', 'k1']) {
    await (await connect('sdk 1.x', { url: `${origin}/zoo/mcp`, headers: bearer(key) })).callTool({ name: 'list' })
  }
  expect(source.backend.requests.map(({ headers }) => headers['x-who'])).toEqual(['own', 'common', 'own'])
})

test("a misspelt exclude, which cannot be checked at load, hides the person's tool all the same", async () => {
  const source = await serveZoo({ server: { tools: { add: { name: 'add_animal' } } } })
  const credentials = { token: { personal: 'paste' as const } }
  const { signIn } = await serveSignIn({
    api: () => ({ openapi: undefined, base_url: undefined, mcp: source.url, credentials }),
    servers: { zoo: { apis: { zoo: { exclude: ['add_aminal'] } } } },
  })
  const { mcp, browser } = await signIn('ana')
  await (await browser.open(linkIn((await mcp.call('connect_zoo')).result))).submit({ token: 'of-ana' })
  expect(await mcp.names()).toEqual(['list'])
})
