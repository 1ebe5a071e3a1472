import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'libsql'
import { describe, expect, test } from 'vitest'
import { CONSOLE_LINK } from '../operations/setup.ts'
import { json, startBackend, write } from '../support/backend.ts'
import { clientOf, textOf } from '../support/client.ts'
import { bearer, holderOf, startGateway } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { ZOO } from '../support/openapi.ts'
import { CLI, launch, run } from '../support/process.ts'
import { times } from '../support/statuses.ts'
import { browserOf, configureSignIn, linkIn, SECRET, serveSignIn, skip } from './support.ts'

const PASTE = { api: () => ({ credentials: { token: { personal: 'paste' as const } } }) }
const OAUTH = {
  api: (url: string) => ({
    credentials: {
      token: {
        personal: 'oauth' as const,
        client_id: 'app',
        authorize_url: `${url}/authorize`,
        token_url: `${url}/token`,
      },
    },
  }),
}

type Mcp = ReturnType<typeof clientOf>
const list = async (mcp: Mcp) => textOf((await mcp.call('list')).result)

describe('personal: sign_in', () => {
  test('each person is themselves, and a key is nobody', async () => {
    const { signIn, as, backend } = await serveSignIn({
      consumers: { staff: { ...holderOf('key'), groups: ['staff'] } },
    })
    const [ana, bob] = [await signIn('ana'), await signIn('bob')]
    expect([await list(ana.mcp), await list(bob.mcp)]).toEqual([
      expect.stringContaining('"ana"'),
      expect.stringContaining('"bob"'),
    ])
    expect([await list(as('key')), backend.requests.length]).toEqual([expect.stringContaining('has signed in'), 2])
  })

  test('calls and refreshes on two gateways share one refresh at the provider', async () => {
    const { signIn, provider, config, files } = await serveSignIn()
    const second = await startGateway(files.write('second.json', { ...config, listen: { ...config.listen, port: 0 } }))
    provider.lifetime = 600
    const { mcp, tokens, refresh } = await signIn('ana')
    const replicas = [mcp, clientOf(`${second.origin}/zoo/mcp`, bearer(tokens.access_token))]
    skip(590)
    const texts = await Promise.all(times(20, (i) => list(replicas[i % 2] as Mcp)))
    expect([texts.filter((text) => !text.includes('"ana"')), provider.refreshes]).toEqual([[], 1])
    const refreshed = await Promise.all(times(5, () => refresh(tokens.refresh_token)))
    expect(refreshed.map(({ status }) => status)).toEqual(times(5, () => 200))
  })

  test('after a 401 a read is sent again with a new token, and a write is not', async () => {
    const { signIn, provider, backend } = await serveSignIn()
    const { mcp } = await signIn('ana')
    provider.expire()
    expect(await list(mcp)).toContain('"ana"')
    provider.expire()
    expect(textOf((await mcp.call('add')).result)).toContain('call again')
    expect((await mcp.call('add')).result.isError).toBeFalsy()
    expect(backend.requests.map(({ method }) => method)).toEqual(['GET', 'GET', 'POST', 'POST'])
  })
})

test.each([
  ['sign_in', {}],
  ['oauth', OAUTH],
])('personal: %s: a revoked token leads to a new link', async (kind, setup) => {
  const { signIn, provider } = await serveSignIn(setup)
  const { mcp, browser } = await signIn('ana')
  const follow = async () => (await browser.open(linkIn((await mcp.call('list')).result))).submit()
  if (kind === 'oauth') await follow()
  expect(await list(mcp)).toContain('"ana"')
  provider.revoke('ana')
  expect(await list(mcp)).toMatch(/refused your credential.*\/connect\/zoo/)
  expect((await follow()).text).toContain('zoo is connected')
  expect(await list(mcp)).toContain('"ana"')
})

test('a wrong client secret ends no connection', async () => {
  const { signIn, provider } = await serveSignIn()
  const { mcp } = await signIn('ana')
  provider.expire()
  provider.tokenError = 'unauthorized_client'
  expect(await list(mcp)).toContain('refused your credential')
  provider.tokenError = ''
  expect(await list(mcp)).toContain('"ana"')
})

describe('a link', () => {
  test.each([
    ['paste', PASTE],
    ['oauth', OAUTH],
  ])('for %s connects nothing for another account', async (_, setup) => {
    const { signIn, backend } = await serveSignIn(setup)
    const [ana, bob] = [await signIn('ana'), await signIn('bob')]
    const link = linkIn((await ana.mcp.call('list')).result)
    const bobsOwn = await bob.browser.open(linkIn((await bob.mcp.call('list')).result))
    const csrf = /name="csrf" value="([^"]+)"/.exec(bobsOwn.text)?.[1] ?? ''
    expect((await browserOf('bob').open(link)).status).toBe(403)
    expect((await bob.browser.open(link, { csrf, token: 'bobs-token' })).status).toBe(403)
    expect([await list(ana.mcp), await list(bob.mcp)]).toEqual(times(2, () => expect.stringContaining('not connected')))
    expect(backend.requests).toEqual([])
  })

  test("and the backend's own consent link is of no use in another browser", async () => {
    const { signIn } = await serveSignIn(OAUTH)
    const [ana, bob] = [await signIn('ana'), await signIn('bob')]
    const consent = await (await ana.browser.open(linkIn((await ana.mcp.call('list')).result))).submit(
      {},
      /\/authorize\?/,
    )
    expect((await bob.browser.open(consent.url)).status).toBe(400)
    expect(await list(ana.mcp)).toContain('not connected')
  })

  test.each(OFFICIAL_CLIENTS)('is opened by %s, whose call then goes on', async (kind) => {
    const { signIn, origin } = await serveSignIn(OAUTH)
    const { tokens, browser } = await signIn('ana')
    const target = { url: `${origin}/zoo/mcp`, headers: bearer(tokens.access_token) }
    const client = await connect(kind, target, { capabilities: { elicitation: { url: {} } } })
    const actions = ['decline', 'accept']
    client.fallbackRequestHandler = async ({ params }) => {
      const action = actions.shift()
      // The person takes longer than the client.
      if (action === 'accept') void browser.open(String(params?.url)).then((page) => page.submit())
      return { action }
    }
    if (kind !== 'sdk 1.x') client.setRequestHandler('elicitation/create', client.fallbackRequestHandler as never)
    expect(textOf(await client.callTool({ name: 'add' }))).toContain('/connect/zoo')
    expect(textOf(await client.callTool({ name: 'add' }))).toContain('"ana"')
  })
})

describe('personal: paste', () => {
  test('is checked, sent, kept after a 401, and removed on the account page', async () => {
    const api = () => ({ credentials: { 'header:X-Key': { personal: 'paste' as const, prefix: 'token' } } })
    const { signIn, backend, origin } = await serveSignIn({ document: ZOO, api })
    const { mcp, browser } = await signIn('ana')
    const page = await browser.open(linkIn((await mcp.call('list')).result))
    expect((await page.submit({ token: 'two\nlines' })).text).toContain('line break')
    expect((await page.submit({ token: 'anas-own-token', csrf: '' })).status).toBe(403)
    await page.submit({ token: ' anas-own-token\n' })
    expect(await list(mcp)).toContain('refused your credential')
    backend.reply = (response, { headers }) => write(response, json({ echo: headers['x-key'] }))
    expect([await list(mcp), backend.requests[1]?.headers['x-key']]).toEqual([
      expect.stringContaining('token ***'),
      'token anas-own-token',
    ])
    const account = await browser.open(`${origin}/account`)
    const connection = /name="connection" value="([^"]+)"/.exec(account.text)?.[1]?.replaceAll('&#34;', '"')
    await account.submit({ connection })
    expect(await list(mcp)).toContain('not connected')
  })

  test('never goes to another backend of the same name', async () => {
    const { signIn, edit, config, gateway, provider } = await serveSignIn(PASTE)
    const { mcp, browser } = await signIn('ana')
    await (await browser.open(linkIn((await mcp.call('list')).result))).submit({ token: 'anas-own-token' })
    edit({ apis: { zoo: { ...config.apis.zoo, base_url: provider.url } } })
    await gateway.reload()
    expect(await list(mcp)).toContain('not connected')
  })
})

test('a kill loses no sign-in, a wrong secret destroys none, and no token is in the log or the store', async () => {
  const { signIn, file, edit, config, provider, files } = await configureSignIn({
    log_level: 'info',
    audit: { path: 'audit', arguments: true },
  })
  const serve = async () => {
    const running = launch(process.execPath, [CLI, 'serve', '--config', file])
    await running.waitFor(/Serving/)
    return running
  }
  const first = await serve()
  const finished: Awaited<ReturnType<typeof signIn>>[] = []
  const signingIn = times(3, async () => {
    for (;;) if (finished.push(await signIn('ana')) === 6) first.child.kill('SIGKILL')
  })
  await Promise.allSettled(signingIn)

  const secret = 'another secret, just as long'
  edit({ store: { ...config.store, secret } })
  expect(await run(['serve', '--config', file])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('another secret'),
  })
  edit({ store: { ...config.store, secret, previous_secret: SECRET } })
  const second = await serve()
  const results = await Promise.all(finished.map(({ mcp }) => list(mcp)))
  expect(results).toEqual(times(Math.max(6, finished.length), () => expect.stringContaining('"ana"')))
  await second.waitFor(/"subject":"ana".*"call"/)

  const kept = readdirSync(files.folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /\.db|\.jsonl/.test(name),
  )
  const seen = [
    ...results,
    first.stdout,
    first.stderr,
    second.stdout,
    ...kept.map((name) => readFileSync(join(files.folder, name), 'latin1')),
  ].join()
  const tokens = [...provider.issued, ...finished.flatMap(({ tokens }) => [tokens.access_token, tokens.refresh_token])]
  expect([kept.length > 1, tokens.filter((token) => seen.includes(token))]).toEqual([true, []])
})

test('a call reads nothing from the store while its token and credential are remembered', async () => {
  const { signIn, config } = await serveSignIn()
  const { mcp } = await signIn('ana')
  await list(mcp)
  new Database(config.store.path).exec('DELETE FROM records')
  expect(await list(mcp)).toContain('"ana"')
  skip(61)
  expect((await mcp.call('list')).status).toBe(401)
})

test('no token is in a trace or in the console', async () => {
  const { signIn, file, provider, files } = await configureSignIn({ admin: { port: 0 } })
  const collector = await startBackend(json({}))
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, XDG_CONFIG_HOME: files.folder }
  const login = launch(process.execPath, [CLI, 'login', 'zoo', '--port', '0', '--config', file], { env })
  await browserOf('bob').open((await login.waitFor(/http\S+(?=\n)/))[0])
  await login.closed
  const running = launch(process.execPath, [CLI, 'serve', '--config', file], { env })
  const [, , admin, token = ''] = await running.waitFor(CONSOLE_LINK)
  const { mcp, tokens } = await signIn('ana')
  await list(mcp)
  const headers = { ...bearer(token), 'content-type': 'application/json' }
  const body = JSON.stringify({ id: crypto.randomUUID(), server: 'zoo', tool: 'list', arguments: '{}' })
  const played = await (await fetch(`${admin}/api/call`, { method: 'POST', headers, body })).text()
  const traffic = await (await fetch(`${admin}/api/traffic`, { headers })).text()
  running.child.kill('SIGTERM')
  await running.closed
  const spans = collector.requests.map(({ text }) => text).join()
  expect([played, traffic, spans]).toEqual(
    ['bob', 'ana', 'tools/call list'].map((word) => expect.stringContaining(word)),
  )
  const seen = played + traffic + spans
  expect([...provider.issued, tokens.access_token].filter((secret) => seen.includes(secret))).toEqual([])
})

describe('ferrule login', () => {
  async function onOwnMachine(setup: Parameters<typeof configureSignIn>[0]) {
    const { edit, files, ...rest } = await configureSignIn(setup)
    const file = setup
      ? edit({ sign_in: undefined, store: undefined, consumers: undefined, listen: { port: 0 }, log_level: 'info' })
      : edit()
    const env = { XDG_CONFIG_HOME: join(files.folder, 'home') }
    const ferrule = (args: string, input?: string) => run([...args.split(' '), '--config', file], { env, input })
    const start = (args: string) => launch(process.execPath, [CLI, ...args.split(' '), '--config', file], { env })
    return { ...rest, files, ferrule, start }
  }

  test.each([
    ['oauth', OAUTH],
    ['sign_in', undefined],
  ])('connects %s in a browser, and calls refresh its token', async (_, setup) => {
    const { ferrule, start, provider, files } = await onOwnMachine(setup)
    expect((await ferrule('call list')).stdout).toContain('Run "ferrule login zoo"')
    expect(readdirSync(files.folder)).not.toContain('home')
    const login = start('login zoo --port 0')
    const [link] = await login.waitFor(/http\S+(?=\n)/)
    expect([(await browserOf('ana').open(link)).status, await login.closed]).toEqual([200, 0])
    provider.expire()
    expect((await ferrule('call list')).stdout).toContain('"ana"')
  })

  test('takes a pasted token, which a running server on loopback then uses', async () => {
    const { ferrule, start, backend } = await onOwnMachine(PASTE)
    const [, url = ''] = await start('serve').waitFor(/Serving .* at (http[^"\s]+)/)
    expect(await list(clientOf(url))).toContain('ferrule login zoo')
    expect(await ferrule('login zoo', '')).toMatchObject({ code: 1, stderr: expect.stringContaining('empty') })
    expect((await ferrule('login zoo', 'my-own-token\n')).code).toBe(0)
    await list(clientOf(url))
    await ferrule('login zoo --remove')
    await ferrule('call list')
    expect(backend.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer my-own-token'])
  })
})
