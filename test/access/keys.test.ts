import { describe, expect, test } from 'vitest'
import { clientOf } from '../support/client.ts'
import { bearer, holderOf, serveZoo } from '../support/gateway.ts'

const consumers = {
  reader: holderOf('reader-key'),
  writer: holderOf('writer-key', { zoo: { scopes: ['write', 'birds'] } }),
  halfway: holderOf('halfway-key', { zoo: { scopes: ['write'] } }),
  outsider: holderOf('outsider-key', {}),
}
const tools = { add: { scopes: ['write', 'birds'] } }

test.each([
  [{}, 401],
  [bearer('wrong'), 401],
  [bearer(consumers.reader.keys[0] as string), 401],
  [{ authorization: 'reader-key' }, 401],
  [{ 'x-api-key': '' }, 401],
  [bearer('outsider-key'), 403],
  [bearer('reader-key'), 200],
  [{ authorization: 'bearer reader-key' }, 200],
  [{ 'x-api-key': 'reader-key' }, 200],
  [{ 'x-api-key': 'reader-key', ...bearer('of-a-proxy') }, 200],
])('%j gets %i for every method, and its key goes no further', async (headers, status) => {
  const { as, backend } = await serveZoo({ consumers })
  const mcp = as(headers)
  for (const answer of [await mcp.call('list'), await mcp.request('tools/list'), await mcp.request('ping')]) {
    expect([answer.status, answer.headers.has('www-authenticate')]).toEqual([status, status === 401])
  }
  expect(backend.requests).toHaveLength(status === 200 ? 1 : 0)
  expect(JSON.stringify(backend.requests)).not.toContain('-key')
})

test('a subscription is to one server, and an empty list of consumers admits nobody', async () => {
  const { origin } = await serveZoo({ consumers, servers: { zoo: {}, other: { apis: { zoo: {} } } } })
  expect((await clientOf(`${origin}/other/mcp`, bearer('reader-key')).call('list')).status).toBe(403)
  expect((await (await serveZoo({ consumers: {} })).mcp.call('list')).status).toBe(401)
})

describe('scopes', () => {
  test.each([
    ['writer-key', true],
    ['halfway-key', false],
    ['reader-key', false],
  ])('one decision for %s serves list, search, describe and call', async (key, may) => {
    const servers = { zoo: { tools }, large: { apis: { zoo: {} }, tools, discovery: 'search' as const } }
    const { subscriptions } = consumers[key.replace('-key', '') as keyof typeof consumers]
    const holder = holderOf(key, { zoo: subscriptions.zoo, large: subscriptions.zoo })
    const { as, origin, backend } = await serveZoo({ consumers: { holder }, servers })
    const [listed, searched] = [as(bearer(key)), clientOf(`${origin}/large/mcp`, bearer(key))]
    const sees = [
      (await listed.names()).includes('add'),
      (await searched.call('search_tools', { query: 'add birds' })).raw.includes('POST'),
      (await searched.call('describe_tool', { name: 'add' })).raw.includes('inputSchema'),
      (await listed.call('addd')).raw.includes('Did you mean'),
    ]
    expect(sees).toEqual([may, may, may, may])
    const calls = [listed.call('add'), searched.call('add'), searched.call('call_write_tool', { name: 'add' })]
    for (const { status } of await Promise.all(calls)) expect(status).toBe(may ? 200 : 403)
    expect(backend.requests).toHaveLength(may ? 3 : 0)
  })

  test('a public server serves anyone, but its scoped tools only those who have the scopes', async () => {
    const { as } = await serveZoo({ consumers, server: { public: true, tools } })
    const statuses = async (headers: Record<string, string>) =>
      Promise.all(['list', 'add'].map(async (tool) => (await as(headers).call(tool)).status))
    expect(await statuses({})).toEqual([200, 401])
    expect(await statuses(bearer('wrong'))).toEqual([200, 401])
    expect(await statuses(bearer('reader-key'))).toEqual([200, 403])
    expect(await statuses(bearer('writer-key'))).toEqual([200, 200])
  })
})

describe("a caller's credential", () => {
  test.each([
    { headers: { Authorization: '${http_authorization}' } },
    { headers: { 'X-Who': 'key ${http_X_API_KEY}' } },
    { base_url: 'http://127.0.0.1:1/${http_x_api_key}' },
  ])('may not be forwarded by %j', async (api) => {
    await expect(serveZoo({ consumers, api })).rejects.toThrow('so it may not go to a backend')
  })

  test('may be forwarded where it admits nobody', async () => {
    const { as, backend } = await serveZoo({ api: { headers: { Authorization: '${http_authorization}' } } })
    await as(bearer('for-the-backend')).call('list')
    expect(backend.requests[0]?.headers.authorization).toBe('Bearer for-the-backend')
  })
})

test.each([
  [{}, 'Anyone who can reach 0.0.0.0 could call the server "zoo".'],
  [{ oauth: { issuer: 'http://127.0.0.1:1' } }, 'listen.public_url: With "oauth", set this'],
])('with %j the gateway does not listen beyond loopback', async (access, words) => {
  await expect(serveZoo({ listen: { host: '0.0.0.0' }, ...access })).rejects.toThrow(words)
})

test.each([
  ['keys alone', { consumers }, true],
  ['no access control', {}, false],
])('a client that tries to register for OAuth with %s is told whether it needs a key', async (_, config, isTold) => {
  const response = await fetch(`${(await serveZoo(config)).origin}/register`, { method: 'POST' })
  const { error_description = '' } = await response.json()
  expect([response.status, error_description.startsWith('A key is needed')]).toEqual([404, isTold])
})
