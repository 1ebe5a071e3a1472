import { createServer } from 'node:net'
import { auth } from '@modelcontextprotocol/client'
import { auth as auth1 } from '@modelcontextprotocol/sdk/client/auth.js'
import { SignJWT } from 'jose'
import { describe, expect, test } from 'vitest'
import { listen } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { holderOf } from '../support/gateway.ts'
import { signingKey } from '../support/issuer.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { tally, times } from '../support/statuses.ts'
import { browserOf, oauthClientOf, REDIRECT, serveSignIn, skip, userAgent } from './support.ts'

test.each(OFFICIAL_CLIENTS)('%s is given only the URL, signs in, and refreshes its token', async (kind) => {
  const { origin } = await serveSignIn()
  const [url, { kept, authProvider }] = [`${origin}/zoo/mcp`, userAgent()]
  await expect(connect(kind, { url, authProvider })).rejects.toThrow()
  const { query } = await (await browserOf('ana').open(String(kept.page))).submit({ action: 'allow' })
  const finish = (kind === 'sdk 1.x' ? auth1 : auth) as typeof auth
  await finish(authProvider, { serverUrl: url, authorizationCode: query.code, iss: query.iss })
  const client = await connect(kind, { url, authProvider })
  expect(textOf(await client.callTool({ name: 'list' }))).toContain('"user":"ana"')
  skip(3700)
  expect(textOf(await client.callTool({ name: 'list' }))).toContain('"user":"ana"')
})

test('the metadata has what hosted clients look for, whatever the request says of its host', async () => {
  const { origin } = await serveSignIn()
  const headers = { 'x-forwarded-host': 'localhost:1', 'x-forwarded-proto': 'https' }
  expect(await (await fetch(`${origin}/.well-known/oauth-authorization-server`, { headers })).json()).toMatchObject({
    issuer: origin,
    token_endpoint: `${origin}/token`,
    registration_endpoint: `${origin}/register`,
    revocation_endpoint: `${origin}/revoke`,
    code_challenge_methods_supported: ['S256'],
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
    token_endpoint_auth_methods_supported: expect.arrayContaining(['none', 'private_key_jwt']),
    scopes_supported: ['offline_access'],
  })
})

test('behind a proxy, URLs and cookies are those of public_url', async () => {
  const publicUrl = 'https://localhost:9/gw'
  const { local } = await serveSignIn({ listen: { port: 0, public_url: publicUrl } })
  const metadata = await (await fetch(`${local}/.well-known/oauth-authorization-server/gw`)).json()
  expect(metadata).toMatchObject({ issuer: publicUrl, authorization_endpoint: `${publicUrl}/authorize` })
  const browser = browserOf('ana')
  const proxied = ({ url }: { url: string }) => browser.open(url.replace(publicUrl, local))
  const { link } = await oauthClientOf(local).begin({ resource: `${publicUrl}/zoo/mcp` })
  const consent = await proxied(await browser.open(link))
  expect(consent.headers.getSetCookie()).toEqual([expect.stringMatching(/^__Host-.*; HttpOnly; SameSite=Lax; Secure$/)])
  const back = await proxied(await proxied(await consent.submit({ action: 'allow' })))
  expect(back.query).toMatchObject({ iss: publicUrl, code: expect.any(String) })
})

describe('consent', () => {
  test('comes before the provider, each time, and shows a name as text', async () => {
    const { begin, register, provider, signIn } = await serveSignIn()
    const { browser } = await signIn('ana')
    provider.requests.length = 0
    const { client_id } = await register({ client_name: '<b>Bank</b>', redirect_uris: ['https://localhost:9/cb'] })
    const page = await browser.open((await begin({ client_id, redirect_uri: 'https://localhost:9/cb' })).link)
    expect(page.text).toMatch(/&#60;b&#62;Bank.*zoo.*localhost:9/s)
    expect(page.headers.get('content-security-policy')).toContain("frame-ancestors 'none'")
    expect((await page.submit({ action: 'deny' })).query).toMatchObject({ error: 'access_denied', state: 'mine' })
    expect(provider.requests).toEqual([])
  })

  test('cannot be given by another page or another browser', async () => {
    const { begin } = await serveSignIn()
    const page = await browserOf('eve').open((await begin()).link)
    expect((await page.submit({ action: 'allow', csrf: 'guess' })).status).toBe(403)
    expect((await browserOf('ana').open(page.url)).status).toBe(400)
    const toProvider = await page.submit({ action: 'allow' }, /\/authorize\?/)
    expect((await browserOf('ana').open(toProvider.url)).text).toContain('did not begin in this browser')
  })

  test("a refusal at the provider reaches the client, and the provider's outage is named", async () => {
    const { begin, provider } = await serveSignIn()
    const allow = async () => (await browserOf('').open((await begin()).link)).submit({ action: 'allow' })
    provider.isDown = true
    expect(await allow()).toMatchObject({ status: 502, text: expect.stringContaining('answered 503') })
    provider.isDown = false
    expect((await allow()).query.error).toBe('access_denied')
  })
})

describe('an authorization', () => {
  test('takes its state and its code once', async () => {
    const { begin } = await serveSignIn()
    const [flow, browser] = [await begin(), browserOf('ana')]
    const callback = await (await browser.open(flow.link)).submit({ action: 'allow' }, /\/callback\?/)
    const { code } = (await browser.open(callback.url)).query
    expect((await browser.open(callback.url)).status).toBe(400)
    expect(await tally(times(5, () => flow.redeem(code)))).toEqual({ 200: 1, 400: 4 })
    expect((await flow.redeem(code)).error).toBe('invalid_grant')
  })

  test('fails with a wrong redirect, server or PKCE proof', async () => {
    const { begin, register, origin } = await serveSignIn()
    const browser = browserOf('ana')
    const ask = async (params: Record<string, string>) => browser.open((await begin(params)).link)
    expect(await ask({ redirect_uri: `${REDIRECT}/other` })).toMatchObject({
      status: 400,
      url: expect.stringContaining(origin),
    })
    expect((await ask({ resource: `${origin}/other/mcp` })).query.error).toBe('invalid_target')
    expect((await ask({ code_challenge_method: 'plain' })).query.error).toBe('invalid_request')
    const { client_id } = await register({ token_endpoint_auth_method: 'client_secret_post' })
    expect((await ask({ client_id, code_challenge: '', code_challenge_method: '' })).query.error).toBe(
      'invalid_request',
    )
    const flow = await begin()
    const { code } = (await (await browser.open(flow.link)).submit({ action: 'allow' })).query
    for (const wrong of [{ code_verifier: '' }, { code_verifier: 'x'.repeat(43) }, { redirect_uri: `${REDIRECT}2` }]) {
      expect((await flow.redeem(code, wrong)).error).toBe('invalid_grant')
    }
    expect((await flow.redeem(code)).status).toBe(200)
  })

  test("gives a token for one server, and the provider's own token admits nobody", async () => {
    const { signIn, as, provider } = await serveSignIn({
      servers: { zoo: {}, other: { apis: { zoo: {} } } },
      consumers: { staff: { ...holderOf('key', { zoo: {}, other: {} }), groups: ['staff'] } },
    })
    const { tokens } = await signIn('ana')
    const statuses = [
      as(tokens.access_token),
      as('key'),
      as(tokens.access_token, 'other'),
      as(tokens.refresh_token),
      as(`${provider.issued[0]}`),
    ]
    expect(await Promise.all(statuses.map(async (mcp) => (await mcp.request('tools/list')).status))).toEqual([
      200, 200, 401, 401, 401,
    ])
  })

  test.each([
    ['an older client, which names no server', { resource: '' }],
    ['a client that asks for an ID token and unknown scopes', { scope: 'openid profile claudeai', nonce: 'n' }],
    ['a client on another port of loopback', { redirect_uri: 'http://127.0.0.1:9/back' }],
  ])('works for %s', async (_, params) => {
    const { signIn, register } = await serveSignIn()
    const { client_id } = await register({
      redirect_uris: ['redirect_uri' in params ? 'http://127.0.0.1/back' : REDIRECT, 'cursor://app/callback'],
      grant_types: ['authorization_code', 'urn:ietf:params:oauth:grant-type:device_code'],
      scope: 'anything',
    })
    const { mcp, tokens, refresh } = await signIn('ana', { client_id, ...params })
    expect([await mcp.names(), (await refresh(tokens.refresh_token)).status]).toEqual([['list', 'add'], 200])
  })

  test('has the scopes that its client asked for and its person has', async () => {
    const { signIn } = await serveSignIn({
      servers: { zoo: { tools: { list: { scopes: ['read'] }, add: { scopes: ['write'] } } } },
      consumers: {
        staff: { groups: ['staff'], subscriptions: { zoo: { scopes: ['read'] } } },
        lead: { people: ['ana'], subscriptions: { zoo: { scopes: ['write'] } } },
      },
    })
    const names = async (user: string, scope: string) => (await signIn(user, { scope })).mcp.names()
    expect([await names('ana', ''), await names('ana', 'read'), await names('bob', 'read write')]).toEqual([
      ['list', 'add'],
      ['list'],
      ['list'],
    ])
  })
})

describe('a refresh token', () => {
  test('may be raced for 30 s, and after that ends its sign-in', async () => {
    const { signIn, as } = await serveSignIn()
    const { tokens, refresh } = await signIn('ana')
    const raced = await Promise.all(times(8, () => refresh(tokens.refresh_token)))
    expect(await tally(raced.map(({ access_token }) => as(access_token).call('list')))).toEqual({ 200: 8 })
    skip(31)
    const next = await refresh(raced[3].refresh_token)
    expect((await as(next.access_token).call('list')).result.isError).toBeFalsy()
    expect((await refresh(tokens.refresh_token)).error).toBe('invalid_grant')
    expect((await as(next.access_token).call('list')).status).toBe(401)
  })

  test.each([true, false])("reads the provider's groups again (its own refresh tokens: %s)", async (gives) => {
    const { signIn, provider } = await serveSignIn()
    provider.givesRefreshTokens = gives
    const { tokens, refresh, mcp } = await signIn('ana')
    expect((await mcp.call('list')).status).toBe(200)
    provider.users.ana = { groups: ['alumni'] }
    const next = await refresh(tokens.refresh_token)
    expect((await mcp.call('list')).status).toBe(403)
    provider.revoke('ana')
    expect((await refresh(next.refresh_token)).error).toBe('invalid_grant')
  })

  test("keeps its groups when another client's refresh overtakes it", async () => {
    const { signIn, provider } = await serveSignIn()
    const [slow, quick] = [await signIn('ana'), await signIn('ana')]
    provider.beforeUser = async () => {
      provider.beforeUser = async () => {}
      await quick.refresh(quick.tokens.refresh_token)
    }
    expect([(await slow.refresh(slow.tokens.refresh_token)).status, (await slow.mcp.call('list')).status]).toEqual([
      200, 200,
    ])
  })

  test('outlives an outage of the provider', async () => {
    const { signIn, provider } = await serveSignIn()
    const { tokens, refresh } = await signIn('ana')
    provider.isDown = true
    expect(await refresh(tokens.refresh_token)).toMatchObject({ status: 503, error: 'temporarily_unavailable' })
    provider.isDown = false
    skip(60)
    expect((await refresh(tokens.refresh_token)).status).toBe(200)
  })
})

describe('calls stop at once', () => {
  test('when a person leaves their consumer, or the provider is another', async () => {
    const { signIn, edit, gateway, config } = await serveSignIn()
    const [{ mcp }, stranger] = [await signIn('ana'), await signIn('eve')]
    expect([(await mcp.call('list')).status, (await stranger.mcp.call('list')).status]).toEqual([200, 403])
    edit({ consumers: { staff: { people: ['bob'], subscriptions: { zoo: {} } } } })
    await gateway.reload()
    expect((await mcp.call('list')).status).toBe(403)
    edit({ sign_in: { ...config.sign_in, issuer: 'http://127.0.0.1:9' } })
    await gateway.reload()
    expect((await mcp.call('list')).status).toBe(401)
  })

  test('when the client revokes its token, or the person removes the client', async () => {
    const { signIn, send, origin } = await serveSignIn()
    const [first, second, bob] = [await signIn('ana'), await signIn('ana'), await signIn('bob')]
    const statuses = () => Promise.all([first, second].map(async ({ mcp }) => (await mcp.call('list')).status))
    await send('/revoke', { client_id: bob.client_id, token: first.tokens.refresh_token })
    expect(await statuses()).toEqual([200, 200])
    await send('/revoke', { client_id: first.client_id, token: first.tokens.refresh_token })
    const account = await second.browser.open(`${origin}/account`)
    const [client, ...others] = Array.from(account.text.matchAll(/name="client" value="([^"]+)"/g), ([, id]) => id)
    await (await bob.browser.open(`${origin}/account`)).submit({ client })
    expect([await statuses(), others]).toEqual([[401, 200], []])
    await account.submit({ client })
    expect([await statuses(), (await second.refresh(second.tokens.refresh_token)).error]).toEqual([
      [401, 401],
      'invalid_grant',
    ])
  })
})

test('a plain OAuth provider names people by their id, and an unverified address counts for nothing', async () => {
  const { signIn, provider } = await serveSignIn({
    sign_in: (url) => ({
      issuer: undefined,
      authorize_url: `${url}/authorize`,
      token_url: `${url}/token`,
      user_url: `${url}/user`,
    }),
    consumers: { staff: { people: ['7', 'Bob@example.com'], subscriptions: { zoo: {} } } },
  })
  const email = 'bob@example.com'
  provider.users = { ana: { sub: undefined, id: 7 }, bob: { email, email_verified: true }, eve: { email } }
  const status = async (user: string) => (await (await signIn(user)).mcp.call('list')).status
  expect([await status('ana'), await status('bob'), await status('eve')]).toEqual([200, 200, 403])
})

describe('registration', () => {
  test('takes a client that proves itself with a key', async () => {
    const { register, begin, origin } = await serveSignIn()
    const { jwk, kid, privateKey } = await signingKey('key')
    const { client_id } = await register({ token_endpoint_auth_method: 'private_key_jwt', jwks: { keys: [jwk] } })
    const flow = await begin({ client_id })
    const { code } = (await (await browserOf('ana').open(flow.link)).submit({ action: 'allow' })).query
    const proof = async (lifetime: string) => ({
      client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
      client_assertion: await new SignJWT({ iss: client_id, sub: client_id, aud: origin, jti: lifetime })
        .setProtectedHeader({ alg: 'ES256', kid })
        .setExpirationTime(lifetime)
        .sign(privateKey),
    })
    const statuses = []
    for (const fields of [{}, await proof('1y'), await proof('5m')])
      statuses.push((await flow.redeem(code, fields)).status)
    expect(statuses).toEqual([401, 401, 200])
  })

  test('refuses metadata that is large, or whose redirect is a script', async () => {
    const { register } = await serveSignIn()
    expect((await register({ client_name: 'x'.repeat(9000) })).error).toBe('invalid_client_metadata')
    expect((await register({ redirect_uris: ['javascript:alert(1)'] })).error).toBe('invalid_redirect_uri')
  })

  test('is limited in rate', async () => {
    const { register } = await serveSignIn()
    const statuses = new Set<number>()
    for (let round = 0; round < 50 && !statuses.has(429); round++) {
      for (const { status } of await Promise.all(times(50, () => register({ redirect_uris: 0 })))) statuses.add(status)
    }
    expect([...statuses]).toEqual([400, 429])
  })

  test('never dials a private address for a metadata document', async () => {
    const { begin } = await serveSignIn()
    let connections = 0
    const { port } = await listen(createServer((socket) => socket.destroy(void connections++)))
    for (const host of ['127.0.0.1', 'localhost', '[::ffff:127.0.0.1]', '0x7f000001']) {
      const page = await browserOf('ana').open((await begin({ client_id: `https://${host}:${port}/client.json` })).link)
      expect(page.text).toContain('document fetch failed')
    }
    expect(connections).toBe(0)
  })

  test('dials one that the config trusts', async () => {
    const { begin } = await serveSignIn({ sign_in: () => ({ trusted_client_hosts: ['127.0.0.1'] }) })
    let connections = 0
    const { port } = await listen(createServer((socket) => socket.destroy(void connections++)))
    await browserOf('ana').open((await begin({ client_id: `https://127.0.0.1:${port}/client.json` })).link)
    expect(connections).toBeGreaterThan(0)
  })
})
