import { expect, test } from 'vitest'
import { startBackend } from '../support/backend.ts'
import { clientOf, textOf } from '../support/client.ts'
import { startGateway } from '../support/gateway.ts'

async function serveWildcard(selection = {}) {
  const backend = await startBackend()
  const apis = { zoo: { wildcard: true, base_url: `${backend.url}/v1?tenant=fen` } }
  const { origin } = await startGateway({ apis, servers: { zoo: { apis: { zoo: selection } } } })
  return { backend, mcp: clientOf(`${origin}/zoo/mcp`) }
}

test('an API with no document has a tool for each method', async () => {
  const { mcp, backend } = await serveWildcard()
  const tools = await mcp.list()
  expect(tools.map(({ name }: { name: string }) => name)).toEqual(['get', 'post', 'put', 'patch', 'delete'])
  expect(Object.keys(tools[1].inputSchema.properties).sort()).toEqual(['path', 'query', 'requestBody'])
  await mcp.call('get', { path: '/birds/', query: { tag: ['a', 'b'], full: true } })
  await mcp.call('patch', { path: 'birds/7', requestBody: { mass: 9 } })
  expect(
    backend.requests.map(({ method, url, text }) => [method, url.replace(/tenant=fen&|.tenant=fen$/, ''), text]),
  ).toEqual([
    ['GET', '/v1/birds/?tag=a&tag=b&full=true', ''],
    ['PATCH', '/v1/birds/7', '{"mass":9}'],
  ])
})

test('a path keeps the signs that routes are written with', async () => {
  const { mcp, backend } = await serveWildcard()
  await mcp.call('post', { path: 'users/@me/birds:feed;a?' })
  expect(backend.requests[0]?.url).toBe('/v1/users/@me/birds:feed%3Ba%3F?tenant=fen')
})

test.each([
  [{ path: '../admin' }, /path segment/],
  [{ path: 'birds?page=2' }, /must not hold a query/],
  [{ path: 'a//' }, /path segment/],
  [{ path: 'a', query: { _method: 'DELETE' } }, /HTTP method/],
  [{ path: 'a', query: { Tenant: 'moor' } }, /gateway/],
  [{ path: 'a', requestBody: { _method: 'DELETE' } }, /HTTP method/],
])('a wildcard refuses %j', async (args, message) => {
  const { mcp, backend } = await serveWildcard({ exclude: ['delete'] })
  expect(textOf((await mcp.call('post', args)).result)).toMatch(message)
  expect(backend.requests).toEqual([])
})

test.each([
  [{ wildcard: true }, /needs base_url/],
  [{ wildcard: true, openapi: 'zoo.yaml', base_url: 'http://127.0.0.1:1' }, /not both/],
])('the API %j is a mistake', async (zoo, message) => {
  await expect(startGateway({ apis: { zoo } })).rejects.toThrow(message)
})
