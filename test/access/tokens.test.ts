import { SignJWT, UnsecuredJWT } from 'jose'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { clientOf } from '../support/client.ts'
import { bearer, type Setup, serveZoo } from '../support/gateway.ts'
import { inSeconds, signingKey, startIssuer } from '../support/issuer.ts'
import { tally, times } from '../support/statuses.ts'

afterEach(() => void vi.restoreAllMocks())

async function serveWithOauth({ oauth, ...setup }: Omit<Setup, 'oauth'> & { oauth?: object } = {}, isDown = false) {
  const issuer = Object.assign(await startIssuer(), { isDown })
  const zoo = await serveZoo({
    oauth: { issuer: issuer.url, subscriptions: { zoo: {} }, ...oauth },
    server: { tools: { add: { scopes: ['write'] } } },
    ...setup,
  })
  const call = async (token: string | Promise<string>, tool = 'list') => zoo.as(bearer(await token)).call(tool)
  const statusOf = async (...args: Parameters<typeof call>) => (await call(...args)).status
  return { ...zoo, issuer, call, statusOf }
}

type Served = Awaited<ReturnType<typeof serveWithOauth>>

test.each<[string, (served: Served) => Promise<string> | string]>([
  ['expired', ({ issuer, url }) => issuer.sign(url, { exp: inSeconds(-1) })],
  ['without an expiry', ({ issuer, url }) => issuer.sign(url, { exp: undefined })],
  ['not yet valid', ({ issuer, url }) => issuer.sign(url, { nbf: inSeconds(120) })],
  ['for another server', ({ issuer, origin }) => issuer.sign(`${origin}/farm/mcp`)],
  ['for the whole origin', ({ issuer, origin }) => issuer.sign(origin)],
  ['without an audience', ({ issuer, url }) => issuer.sign(url, { aud: undefined })],
  ['of another issuer', ({ issuer, url }) => issuer.sign(url, { iss: `${issuer.url}/other` })],
  ['signed by another key', async ({ issuer, url }) => issuer.sign(url, {}, await signingKey('first'))],
  ['unsigned', ({ issuer, url }) => new UnsecuredJWT(issuer.claimsFor(url)).encode()],
  [
    'signed by HMAC with the public key',
    ({ issuer, url }) =>
      new SignJWT(issuer.claimsFor(url))
        .setProtectedHeader({ alg: 'HS256', kid: 'first' })
        .sign(Buffer.from(JSON.stringify(issuer.keys[0]?.jwk))),
  ],
  ['that is no JWT', () => 'opaque'],
  ['that is an ID token by its nonce', ({ issuer, url }) => issuer.sign(url, { nonce: 'n', roles: ['write'] })],
  ['that is an ID token by its at_hash', ({ issuer, url }) => issuer.sign(url, { at_hash: 'h', scope: 'write' })],
  ["that is Cognito's ID token", ({ issuer, url }) => issuer.sign(url, { token_use: 'id' })],
  ["that is Keycloak's ID token", ({ issuer, url }) => issuer.sign(url, { typ: 'ID', azp: 'app' })],
  ["that is Entra's ID token", ({ issuer, url }) => issuer.sign(url, { uti: 'u', roles: ['write'] })],
])('a token %s is refused', async (_, make) => {
  const served = await serveWithOauth()
  const { status, headers } = await served.call(make(served))
  expect([status, served.backend.requests]).toEqual([401, []])
  expect(headers.get('www-authenticate')).toMatch(/^Bearer .*error="invalid_token".*resource_metadata="http/)
  expect(await served.statusOf(served.issuer.sign(served.url))).toBe(200)
})

test('a token that one server has admitted is still refused by another', async () => {
  const { issuer, url, origin, statusOf } = await serveWithOauth({
    oauth: { subscriptions: { zoo: {}, farm: {} } },
    servers: { zoo: {}, farm: { apis: { zoo: {} } } },
  })
  const token = await issuer.sign(url)
  expect(await statusOf(token)).toBe(200)
  expect((await clientOf(`${origin}/farm/mcp`, bearer(token)).call('list')).status).toBe(401)
})

test("a token from a clock that is a little ahead is taken, and stops at its expiry though it's remembered", async () => {
  const { issuer, url, statusOf } = await serveWithOauth()
  const exp = inSeconds(30)
  const token = await issuer.sign(url, { nbf: inSeconds(5), exp })
  expect(await statusOf(token)).toBe(200)
  vi.spyOn(Date, 'now').mockReturnValue(exp * 1000)
  expect(await statusOf(token)).toBe(401)
})

test.each([
  [{ listen: { public_url: 'https://mcp.localhost/gw/' } }, 'https://mcp.localhost/gw/zoo/mcp'],
  [{ oauth: { audience: 'api://zoo' } }, 'api://zoo'],
])('with %j the audience is %s', async (setup, audience) => {
  const { issuer, url, statusOf } = await serveWithOauth(setup)
  const listed = issuer.sign(url, { aud: ['other', audience] })
  expect([await statusOf(listed), await statusOf(issuer.sign(url))]).toEqual([200, 401])
})

test('a 401 points to the metadata, and a 403 names the scopes to ask for', async () => {
  const listen = { public_url: 'https://mcp.localhost/gw' }
  const { issuer, origin, mcp, call } = await serveWithOauth({ listen })
  const [resource, path] = [`${listen.public_url}/zoo/mcp`, '/.well-known/oauth-protected-resource/gw/zoo/mcp']
  const pointer = `scope="write", resource_metadata="https://mcp.localhost${path}"`
  expect((await mcp.call('list')).headers.get('www-authenticate')).toBe(`Bearer realm="ferrule", ${pointer}`)
  const metadata = await (await fetch(origin + path)).json()
  expect(metadata).toMatchObject({ resource, authorization_servers: [issuer.url], scopes_supported: ['write'] })
  const { status, headers } = await call(issuer.sign(resource, { scope: 'read' }), 'add')
  expect([status, headers.get('www-authenticate')]).toEqual([
    403,
    `Bearer realm="ferrule", error="insufficient_scope", ${pointer}`,
  ])
})

describe('scope_prefix', () => {
  const oauth = { audience: 'APP', scope_prefix: 'api://APP/' }

  test('stands before each scope that a client is told to ask for', async () => {
    const { issuer, origin, mcp, call } = await serveWithOauth({ oauth })
    const metadata = await (await fetch(`${origin}/.well-known/oauth-protected-resource/zoo/mcp`)).json()
    expect(metadata).toMatchObject({ scopes_supported: ['api://APP/write'] })
    for (const { headers } of [await mcp.call('list'), await call(issuer.sign('APP', { scp: 'read' }), 'add')]) {
      expect(headers.get('www-authenticate')).toContain('scope="api://APP/write"')
    }
  })

  test.each([
    ['write', 200],
    ['api://APP/write', 200],
    ['api://OTHER/write', 403],
  ])('lets a token with %s write with %i', async (scp, status) => {
    const { issuer, statusOf } = await serveWithOauth({ oauth })
    expect(await statusOf(issuer.sign('APP', { scp }), 'add')).toBe(status)
  })
})

describe('audience_claim', () => {
  test.each([
    [{ client_id: 'two', aud: undefined }, 200],
    [{ client_id: 'other' }, 401],
    [{ aud: 'two' }, 401],
  ])('client_id gives a token with %j a %i', async (claims, status) => {
    const oauth = { audience: ['one', 'two'], audience_claim: 'client_id' }
    const { issuer, url, statusOf } = await serveWithOauth({ oauth })
    expect(await statusOf(issuer.sign(url, claims))).toBe(status)
  })

  test('needs an audience', async () => {
    await expect(serveWithOauth({ oauth: { audience_claim: 'client_id' } })).rejects.toThrow('Set "audience"')
  })
})

describe('rights', () => {
  const consumers = {
    keeper: { client_ids: ['keeper'], subscriptions: { zoo: { scopes: ['write'] } } },
    viewer: { client_ids: ['viewer'], subscriptions: { zoo: {} } },
    outsider: { client_ids: ['outsider'] },
  }

  test.each([
    [{}, { zoo: {} }, [200, 403]],
    [{ scope: 'read write' }, { zoo: {} }, [200, 200]],
    [{ scp: ['write'] }, { zoo: {} }, [200, 200]],
    [{ scope: 'write' }, { zoo: { scopes: ['read'] } }, [200, 403]],
    [{ scope: 'write' }, {}, [403, 403]],
    [{}, { zoo: { scopes: ['write'] } }, [200, 403]],
    [{ roles: ['write'], uti: 'u', azp: 'app' }, { zoo: {} }, [200, 200]],
    [{ roles: ['write'], scp: 'read' }, { zoo: {} }, [200, 403]],
    [{ roles: ['write'], scope: '' }, { zoo: {} }, [200, 403]],
    [{ nonce: 'n', scope: 'write' }, { zoo: {} }, [200, 200]],
    [{ appid: 'keeper', roles: ['read'] }, {}, [200, 403]],
    [{ client_id: 'keeper' }, {}, [200, 200]],
    [{ azp: 'keeper', scope: 'read' }, {}, [200, 403]],
    [{ client_id: 'viewer', scope: 'write' }, { zoo: {} }, [200, 403]],
    [{ client_id: 'outsider', scope: 'write' }, { zoo: {} }, [403, 403]],
    [{ sub: 'keeper' }, {}, [403, 403]],
  ])('%j under oauth.subscriptions %j reads and writes with %j', async (claims, subscriptions, statuses) => {
    const { issuer, url, statusOf } = await serveWithOauth({ consumers, oauth: { subscriptions } })
    const token = issuer.sign(url, claims)
    expect([await statusOf(token), await statusOf(token, 'add')]).toEqual(statuses)
  })

  test('calls are counted for each subject, whichever token it brings', async () => {
    const { issuer, url, call } = await serveWithOauth({ oauth: { subscriptions: { zoo: { rate_limit: '2/hour' } } } })
    const calls = times(10, (i) => call(issuer.sign(url, { sub: i % 2 ? 'ana' : 'ben', jti: `${i}` })))
    expect(await tally(calls)).toEqual({ 200: 4, 429: 6 })
  })
})

describe("the issuer's keys", () => {
  test('follow rotation, with one fetch however many calls wait', async () => {
    const { issuer, url, call, statusOf } = await serveWithOauth()
    expect(await statusOf(issuer.sign(url))).toBe(200)
    const second = await signingKey('second')
    issuer.keys = [second]
    expect(await tally(times(20, () => call(issuer.sign(url, {}, second))))).toEqual({ 200: 20 })
    expect(issuer.requests.filter((request) => request.url === '/keys')).toHaveLength(2)
    expect(await statusOf(issuer.sign(url))).toBe(401)
  })

  test('are each tried for a token that names none', async () => {
    const { issuer, url, statusOf } = await serveWithOauth()
    const [second, foreign] = [await signingKey('second'), await signingKey('foreign')]
    issuer.keys.push(second)
    const statusBy = (key: object, claims = {}) => statusOf(issuer.sign(url, claims, { ...key, kid: undefined }))
    const statuses = [statusBy(issuer.keys[0]), statusBy(second), statusBy(foreign), statusBy(second, { aud: 'other' })]
    expect(await Promise.all(statuses)).toEqual([200, 200, 401, 401])
  })

  test('follow rotation for tokens that name none', async () => {
    const { issuer, url, statusOf } = await serveWithOauth()
    for (const key of [issuer.keys[0], await signingKey('second')]) {
      issuer.keys = [key]
      expect(await statusOf(issuer.sign(url, {}, { ...key, kid: undefined }))).toBe(200)
    }
  })

  test('are fetched again when they are old, so a withdrawn one stops', async () => {
    const { issuer, url, statusOf } = await serveWithOauth()
    expect(await statusOf(issuer.sign(url))).toBe(200)
    issuer.keys = []
    const now = performance.now.bind(performance)
    vi.spyOn(performance, 'now').mockImplementation(() => now() + 301_000)
    await expect.poll(() => statusOf(issuer.sign(url))).toBe(401)
  })

  test('are awaited with 503 when it is down at the start', async () => {
    const { issuer, url, call, statusOf } = await serveWithOauth({}, true)
    const { status, headers } = await call(issuer.sign(url))
    expect([status, headers.has('retry-after')]).toEqual([503, true])
    issuer.isDown = false
    expect(await statusOf(issuer.sign(url))).toBe(200)
  })

  test('serve on when it goes down later, also across a reload', async () => {
    const { issuer, url, statusOf, gateway } = await serveWithOauth()
    expect(await statusOf(issuer.sign(url))).toBe(200)
    issuer.isDown = true
    expect(await statusOf(issuer.sign(url, {}, await signingKey('unknown')))).toBe(503)
    await gateway.reload()
    expect(await statusOf(issuer.sign(url, { sub: 'ben' }))).toBe(200)
  })
})
