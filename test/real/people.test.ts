// Gitea is both the identity provider and the backend. People use Chromium, with scripts off on the gateway's pages.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { createServer as createHttpServer, request } from 'node:http'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { auth, UnauthorizedError } from '@modelcontextprotocol/client'
import type { Page } from 'playwright-core'
import { expect, onTestFinished, test } from 'vitest'
import { launchChromium } from '../external/chromium.ts'
import { freePort, startRedis } from '../external/redis-server.ts'
import { linkIn, SECRET, userAgent } from '../people/support.ts'
import { listen, startBackend } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { connect } from '../support/official-clients.ts'
import { CLI, launch, run } from '../support/process.ts'
import { startGitea } from './servers/gitea.ts'

const PASSWORD = 'correct horse battery'
const TOOLS = ['userGetCurrent', 'issueCreateIssue', 'repoGet']
const SECRET_REPOSITORY = { owner: 'ana', repo: 'diary' }

/** Gitea with two people in one team, of whom Ana has a private repository. */
async function startCompany() {
  const [{ url, token, stop }, browser] = await Promise.all([startGitea('keeper', true), launchChromium()])
  onTestFinished(stop)
  const basic = (user: string) => `Basic ${btoa(`${user}:${PASSWORD}`)}`
  async function api(route: string, body?: object, user?: string) {
    const [method, path] = route.split(' ')
    const headers = { authorization: user ? basic(user) : `token ${token}`, 'content-type': 'application/json' }
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) })
    const text = await response.text()
    expect(response.ok, text).toBe(true)
    return text && JSON.parse(text)
  }
  await api('POST /orgs', { username: 'zoo' })
  const team = await api('POST /orgs/zoo/teams', { name: 'staff', permission: 'read', units: ['repo.code'] })
  for (const username of ['ana', 'bob']) {
    const email = `${username}@example.com`
    await api('POST /admin/users', { username, email, password: PASSWORD, must_change_password: false })
    await api(`PUT /teams/${team.id}/members/${username}`)
  }
  await api('POST /user/repos', { name: 'diary', private: true }, 'ana')

  async function application(redirect: string) {
    const body = { name: redirect, redirect_uris: [redirect], confidential_client: true }
    const { client_id, client_secret } = await api('POST /user/applications/oauth2', body)
    return { client_id, client_secret }
  }

  /** A person's browser. `follow` opens a link, and says yes to each page until one has nothing more to ask. */
  async function browserOf(user: string) {
    const page = await (await browser.newContext({ javaScriptEnabled: false })).newPage()
    async function follow(link: string, token = ''): Promise<Page> {
      await page.goto(link)
      const next = page.getByRole('button', { name: /^(Allow|Connect|Sign In|Authorize Application)$/ })
      while ((await next.count()) > 0) {
        for (const [name, value] of Object.entries({ user_name: user, password: PASSWORD, token })) {
          for (const input of await page.locator(`input[name=${name}]`).all()) await input.fill(value)
        }
        await Promise.all([page.waitForEvent('load'), next.click()])
      }
      return page
    }
    return { follow }
  }

  const files = scratch()
  const apiOf = (credential: object) => ({
    openapi: `${url}/swagger.v1.json`,
    credentials: { AuthorizationHeaderToken: credential },
  })

  /** A gateway in a process of its own. `apis` is given its origin. */
  async function configure(apis: (origin: string) => Promise<Record<string, object>>, more = {}, signIn = {}) {
    const port = await freePort()
    const origin = `http://127.0.0.1:${port}`
    const all = await apis(origin)
    const byName = (value: (name: string) => object) =>
      Object.fromEntries(Object.keys(all).map((name) => [name, value(name)]))
    const file = files.write(`${port}.json`, {
      listen: { port, public_url: origin },
      store: { path: `${port}.db`, secret: SECRET },
      sign_in: { issuer: url, ...(await application(`${origin}/callback`)), ...signIn },
      apis: all,
      servers: byName((name) => ({ apis: { [name]: { include: TOOLS } } })),
      consumers: { staff: { groups: ['zoo:staff'], subscriptions: byName(() => ({})) } },
      ...more,
    })
    async function serve(args: string[] = [], env = {}) {
      const running = launch(process.execPath, [CLI, 'serve', '--config', file, ...args], { env })
      await running.waitFor(/Serving/)
      return running
    }
    return { origin, serve }
  }

  const redirectUrl = `${(await startBackend({ body: 'Done.' })).url}/back`

  /** The official client, which is given only the server's URL. */
  async function signIn(user: string, serverUrl: string, more = {}) {
    const clientMetadata = { client_name: 'Agent', redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' }
    const [{ kept, authProvider }, { follow }] = [
      userAgent({ redirectUrl, clientMetadata, ...more }),
      await browserOf(user),
    ]
    await expect(connect('client 2.x, legacy', { url: serverUrl, authProvider })).rejects.toThrow(UnauthorizedError)
    const { code, iss } = Object.fromEntries(new URL((await follow(String(kept.page))).url()).searchParams)
    await auth(authProvider, { serverUrl, authorizationCode: code, iss })
    const call = async (name: string, args = {}) =>
      (await connect('client 2.x, 2026-07-28', { url: serverUrl, authProvider })).callTool({ name, arguments: args })
    return { call, follow, kept, refresh: () => auth(authProvider, { serverUrl }) }
  }

  type Person = Awaited<ReturnType<typeof signIn>>
  async function expectEachAsThemselves(ana: Pick<Person, 'call'>, bob: Pick<Person, 'call'>) {
    const title = crypto.randomUUID()
    await ana.call('issueCreateIssue', { ...SECRET_REPOSITORY, requestBody: { title } })
    const issues = await api('GET /repos/ana/diary/issues', undefined, 'ana')
    expect(issues).toContainEqual(expect.objectContaining({ title, user: expect.objectContaining({ login: 'ana' }) }))
    expect(textOf(await bob.call('userGetCurrent'))).toContain('"login":"bob"')
    expect(textOf(await bob.call('repoGet', SECRET_REPOSITORY))).toContain('"status":404')
  }
  return {
    url,
    api,
    team,
    files,
    application,
    apiOf,
    browserOf,
    configure,
    redirectUrl,
    signIn,
    expectEachAsThemselves,
  }
}

test('people sign in, act as themselves, and stay signed in over a kill, until they leave their team', async () => {
  const { api, team, apiOf, configure, signIn, expectEachAsThemselves } = await startCompany()
  const { origin, serve } = await configure(async () => ({ git: apiOf({ personal: 'sign_in' }) }))
  const first = await serve()
  const [ana, bob] = [await signIn('ana', `${origin}/git/mcp`), await signIn('bob', `${origin}/git/mcp`)]
  await expectEachAsThemselves(ana, bob)
  first.child.kill('SIGKILL')
  await first.closed
  await serve()
  await expectEachAsThemselves(ana, bob)

  await api(`DELETE /teams/${team.id}/members/bob`)
  expect([await ana.refresh(), await bob.refresh()]).toEqual(['AUTHORIZED', 'AUTHORIZED'])
  expect(textOf(await ana.call('userGetCurrent'))).toContain('"login":"ana"')
  await expect(bob.call('userGetCurrent')).rejects.toThrow(/no subscription|403/)

  const account = await ana.follow(`${origin}/account`)
  await account.getByRole('button', { name: 'Remove Agent on git' }).click()
  await expect(ana.call('userGetCurrent')).rejects.toThrow()
})

test('a client known by its metadata document signs in across two replicas', async () => {
  const { files, apiOf, configure, redirectUrl, signIn, expectEachAsThemselves } = await startCompany()
  const certificate = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem'
  const openssl = `req ${certificate} -subj /CN=client -addext subjectAltName=IP:127.0.0.1`
  execFileSync('openssl', openssl.split(' '), { cwd: files.folder, stdio: 'ignore' })
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => readFileSync(join(files.folder, name)))
  const publisher = createServer({ cert, key }, (_, response) =>
    response.end(JSON.stringify({ client_id: clientMetadataUrl, client_name: 'Agent', redirect_uris: [redirectUrl] })),
  )
  const clientMetadataUrl = `https://127.0.0.1:${(await listen(publisher)).port}/client.json`

  const { origin, serve } = await configure(
    async () => ({ git: apiOf({ personal: 'sign_in' }) }),
    { redis: (await startRedis()).url },
    { trusted_client_hosts: ['127.0.0.1'] },
  )
  const ports = [await freePort(), await freePort()]
  const env = { NODE_EXTRA_CA_CERTS: join(files.folder, 'cert.pem') }
  const [first] = await Promise.all(ports.map((port) => serve(['--port', `${port}`], env)))
  await listen(roundRobin(ports), Number(new URL(origin).port))

  const person = (user: string) => signIn(user, `${origin}/git/mcp`, { clientMetadataUrl })
  const [ana, bob] = [await person('ana'), await person('bob')]
  expect(ana.kept.client).toMatchObject({ client_id: clientMetadataUrl })
  await expectEachAsThemselves(ana, bob)
  ports.shift()
  first?.child.kill('SIGKILL')
  expect(await ana.refresh()).toBe('AUTHORIZED')
  await expectEachAsThemselves(ana, bob)
})

/** A load balancer that sends each request to the next port. */
function roundRobin(ports: number[]) {
  let turn = 0
  return createHttpServer((incoming, outgoing) => {
    const { method, url: path, headers } = incoming
    const onward = request({
      host: '127.0.0.1',
      port: ports[turn++ % ports.length],
      method,
      path,
      headers,
      agent: false,
    })
    onward.on('response', (reply) =>
      pipeline(reply, outgoing.writeHead(reply.statusCode ?? 502, reply.headers), () => {}),
    )
    incoming.pipe(onward).on('error', () => outgoing.destroy())
  })
}

test('people connect by consent, by pasting a token, and to an MCP source that has its own sign-in', async () => {
  const { url, api, application, apiOf, configure, signIn, expectEachAsThemselves } = await startCompany()
  const source = await configure(async () => ({ git: apiOf({ personal: 'sign_in' }) }))
  const { origin, serve } = await configure(async (origin) => ({
    oauth: apiOf({
      personal: 'oauth',
      ...(await application(`${origin}/connect/oauth/callback`)),
      authorize_url: `${url}/login/oauth/authorize`,
      token_url: `${url}/login/oauth/access_token`,
    }),
    paste: apiOf({ personal: 'paste', prefix: 'token' }),
    mcp: { mcp: `${source.origin}/git/mcp`, credentials: { oauth: { personal: 'oauth' } } },
  }))
  const [first] = await Promise.all([serve(), source.serve()])

  async function connected(user: string, server: string) {
    const person = await signIn(user, `${origin}/${server}/mcp`)
    const token =
      server === 'paste' && (await api(`POST /users/${user}/tokens`, { name: 'own', scopes: ['all'] }, user))
    const link = linkIn(await person.call(server === 'mcp' ? 'connect_mcp' : 'userGetCurrent'))
    expect(await (await person.follow(link, token.sha1)).title()).toContain(`${server} is connected`)
    return person
  }
  const pairs = []
  for (const server of ['oauth', 'paste', 'mcp']) {
    const pair = await Promise.all([connected('ana', server), connected('bob', server)])
    await expectEachAsThemselves(...pair)
    pairs.push(pair)
  }
  first.child.kill('SIGKILL')
  await first.closed
  await serve()
  for (const pair of pairs) await expectEachAsThemselves(...pair)

  await api('DELETE /users/bob/tokens/own', undefined, 'bob')
  expect(textOf(await pairs[1]?.[1].call('userGetCurrent'))).toMatch(/refused your credential.*\/connect\/paste/)
})

test('ferrule login connects the operator', async () => {
  const { url, files, application, apiOf, browserOf } = await startCompany()
  const port = await freePort()
  const endpoints = { authorize_url: `${url}/login/oauth/authorize`, token_url: `${url}/login/oauth/access_token` }
  const git = apiOf({ personal: 'oauth', ...(await application(`http://127.0.0.1:${port}/callback`)), ...endpoints })
  files.write('ferrule.yaml', { apis: { git } })
  const options = { cwd: files.folder, env: { XDG_CONFIG_HOME: files.folder } }
  const login = launch(process.execPath, [CLI, 'login', 'git', '--port', `${port}`], options)
  await (await browserOf('ana')).follow((await login.waitFor(/http\S+(?=\n)/))[0])
  expect(await login.closed).toBe(0)
  const { stdout } = await run(
    ['call', '--config', 'ferrule.yaml', 'repoGet', JSON.stringify(SECRET_REPOSITORY)],
    options,
  )
  expect(stdout).toContain('ana/diary')
})
