import { describe, expect, test } from 'vitest'
import { json, type Received, startBackend, write } from '../support/backend.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { bearer, holderOf, type Setup, serveZoo } from '../support/gateway.ts'
import { startIssuer } from '../support/issuer.ts'
import { documentOf, ZOO } from '../support/openapi.ts'
import { times } from '../support/statuses.ts'

const formOf = ({ text }: Received) => Object.fromEntries(new URLSearchParams(text))

/** The token endpoint gives `token-1`, `token-2` and so on. The backend refuses those in `refused`. */
async function serveWithTokens(client: object = {}, setup: Setup = {}, expires_in = 3600) {
  const endpoint = await startBackend((response) =>
    write(response, json({ access_token: `token-${endpoint.requests.length}`, expires_in })),
  )
  const oauth = { type: 'oauth2', flows: { clientCredentials: { tokenUrl: `${endpoint.url}/token` } } }
  const refused = new Set<string | undefined>()
  const zoo = await serveZoo({
    document: { ...ZOO, security: [{ oauth: ['birds'] }], components: { securitySchemes: { oauth } } },
    api: { credentials: { oauth: { client_id: 'gate way', client_secret: 's:1', ...client } } },
    reply: (response, { headers }) => write(response, json({}, refused.has(headers.authorization) ? 401 : 200)),
    ...setup,
  })
  const sent = () => zoo.backend.requests.map(({ headers }) => headers.authorization?.replace('Bearer ', ''))
  return { ...zoo, endpoint, sent, refuse: (token: string) => refused.add(`Bearer ${token}`) }
}

describe('client credentials', () => {
  test.each([
    [{}, `Basic ${btoa('gate%20way:s%3A1')}`, { scope: 'birds' }],
    [{ client_auth: 'post', scopes: [] }, undefined, { client_id: 'gate way', client_secret: 's:1' }],
    [{ scopes: ['a', 'b'], audience: 'zoo' }, expect.any(String), { scope: 'a b', audience: 'zoo' }],
  ])('%j asks for its token as RFC 6749 says', async (client, authorization, fields) => {
    const { mcp, endpoint } = await serveWithTokens(client)
    await mcp.call('list')
    expect(endpoint.requests.map((request) => [request.headers.authorization, formOf(request)])).toEqual([
      [authorization, { grant_type: 'client_credentials', ...fields }],
    ])
  })

  test('many calls share one token, and one renewal when the backend refuses it', async () => {
    const { mcp, endpoint, refuse } = await serveWithTokens()
    const burst = () => Promise.all(times(30, async () => envelopeOf((await mcp.call('list')).result).status))
    expect([await burst(), endpoint.requests.length]).toEqual([times(30, () => 200), 1])
    refuse('token-1')
    expect([await burst(), endpoint.requests.length]).toEqual([times(30, () => 200), 2])
  })

  test('a read is sent again only once', async () => {
    const { mcp, sent, refuse } = await serveWithTokens()
    for (const token of ['token-1', 'token-2']) refuse(token)
    expect([envelopeOf((await mcp.call('list')).result).status, sent()]).toEqual([401, ['token-1', 'token-2']])
  })

  test('a write is not sent again, but the next call has a new token', async () => {
    const { mcp, sent, refuse } = await serveWithTokens()
    refuse('token-1')
    expect([envelopeOf((await mcp.call('add')).result).status, sent()]).toEqual([401, ['token-1']])
    expect([envelopeOf((await mcp.call('add')).result).status, sent()]).toEqual([200, ['token-1', 'token-2']])
  })

  test('a token is replaced when it runs out', async () => {
    const { mcp, sent } = await serveWithTokens({}, {}, 1)
    await expect.poll(() => mcp.call('list').then(sent)).toContain('token-2')
  })

  test('a failure is told by its code alone, and is not remembered', async () => {
    const { mcp, endpoint, sent } = await serveWithTokens()
    const { reply } = endpoint
    endpoint.reply = json({ error: 'invalid_client', error_description: 's:1 is wrong' }, 401)
    expect(textOf((await mcp.call('add')).result)).toMatch(/answered 401 \(invalid_client\)\. Nothing was sent\.$/)
    endpoint.reply = reply
    await mcp.call('add')
    expect(sent()).toEqual(['token-2'])
  })

  test("an OpenID Connect scheme's token URL is discovered", async () => {
    const idp = await startBackend((response, { url }) =>
      write(response, json(url === '/token' ? { access_token: 'found' } : { token_endpoint: `${idp.url}/token` })),
    )
    const oauth = { type: 'openIdConnect', openIdConnectUrl: `${idp.url}/metadata` }
    const document = { ...ZOO, security: [{ oauth: [] }], components: { securitySchemes: { oauth } } }
    const { mcp, sent } = await serveWithTokens({}, { document })
    await mcp.call('list')
    expect(sent()).toEqual(['found'])
  })
})

describe('a scheme with several flows', () => {
  const scopes = (...names: string[]) => ({ scopes: Object.fromEntries(names.map((name) => [name, ''])) })
  const CLIENT = { client_id: 'gate', client_secret: 's1' }
  const LOGIN = { username: 'ana', password: 'p&ss' }
  const BY_PASSWORD = { grant_type: 'password', ...LOGIN, scope: 'user both' }

  test.each([
    [CLIENT, '/app', `Basic ${btoa('gate:s1')}`, { grant_type: 'client_credentials', scope: 'app both' }],
    [LOGIN, '/login', undefined, BY_PASSWORD],
    [{ ...LOGIN, client_id: 'gate', grant: 'password' }, '/login', undefined, { ...BY_PASSWORD, client_id: 'gate' }],
    [{ ...LOGIN, ...CLIENT }, '/login', `Basic ${btoa('gate:s1')}`, BY_PASSWORD],
  ])('%j uses the token URL and the scopes of its own flow', async (oauth, url, authorization, form) => {
    const endpoint = await startBackend(json({ access_token: 't1' }))
    const flows = {
      authorizationCode: { tokenUrl: `${endpoint.url}/code`, ...scopes('user', 'profile', 'both') },
      password: { tokenUrl: `${endpoint.url}/login`, ...scopes('user', 'both') },
      clientCredentials: { tokenUrl: `${endpoint.url}/app`, ...scopes('app', 'both') },
    }
    const operations = {
      'GET /birds': { operationId: 'list', security: [{ oauth: ['user'] }, { oauth: ['app'] }] },
      'GET /me': { security: [{ oauth: ['profile', 'both'] }] },
    }
    const document = documentOf(operations, { components: { securitySchemes: { oauth: { type: 'oauth2', flows } } } })
    const { mcp, backend } = await serveZoo({ document, api: { credentials: { oauth } } })
    await mcp.call('list')
    expect(endpoint.requests.map((one) => [one.url, one.headers.authorization, formOf(one)])).toEqual([
      [url, authorization, form],
    ])
    expect(backend.requests[0]?.headers.authorization).toBe('Bearer t1')
  })
})

test("token exchange gives each user their own token, and the backend never sees the caller's", async () => {
  const issuer = await startIssuer()
  const access = { oauth: { issuer: issuer.url, subscriptions: { zoo: {} } }, consumers: { bot: holderOf('key-1') } }
  const { as, url, endpoint, sent } = await serveWithTokens({ grant: 'token_exchange', audience: 'zoo' }, access)
  const [ana, ben] = [await issuer.sign(url), await issuer.sign(url, { sub: 'ben' })]
  for (const token of [ana, ben, ana]) await as(bearer(token)).call('list')
  expect(endpoint.requests.map(formOf)).toEqual(
    [ana, ben].map((subject_token) => ({
      grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
      subject_token,
      subject_token_type: 'urn:ietf:params:oauth:token-type:access_token',
      scope: 'birds',
      audience: 'zoo',
    })),
  )
  expect(textOf((await as(bearer('key-1')).call('list')).result)).toContain("needs the caller's OAuth token")
  expect(sent()).toEqual(['token-1', 'token-2', 'token-1'])
})
