import { expect, test } from 'vitest'
import { offering, serveSite, writeSite } from '../gateway/support.ts'
import { bearer, holderOf, serveZoo } from '../support/gateway.ts'
import { documentOf } from '../support/openapi.ts'

const USERS = { 'DELETE /users': { operationId: 'delete' }, 'GET /ping': { operationId: 'ping' } }
const WITH_TWIN = documentOf({ 'DELETE /orders': { operationId: 'delete' }, ...USERS })
const consumers = { bot: holderOf('bot') }

test('a served name stays with its operation while that exists', async () => {
  const { mcp, files, gateway, backend } = await serveZoo({ document: documentOf(USERS) })
  files.write('zoo.json', WITH_TWIN)
  await expect(gateway.reload()).rejects.toThrow('"delete" would move from DELETE /users to DELETE /orders')
  await mcp.call('delete')
  files.write('zoo.json', documentOf({ 'DELETE /v2/users': { operationId: 'delete' } }))
  await gateway.reload()
  await mcp.call('delete')
  expect(backend.requests.map(({ url }) => url)).toEqual(['/users', '/v2/users'])
})

test.each([
  ['scopes', { tools: { delete: { scopes: ['admin'] } } }, ['ping']],
  ['scopes under the name of its API', { tools: { zoo_delete: { scopes: ['admin'] } } }, ['ping']],
  ['scopes, but for its own entry', { tools: { delete: { scopes: ['admin'] }, delete_2: {} } }, ['delete_2', 'ping']],
])('a numbered tool takes on %s', async (_, server, names) => {
  const { as } = await serveZoo({ document: WITH_TWIN, server, consumers })
  expect(await as(bearer('bot')).names()).toEqual(names)
})

test('an excluded name excludes the tools that were numbered from it', async () => {
  const document = documentOf({
    ...USERS,
    'PUT /a': { operationId: 'wipe_all' },
    'PUT /b': { operationId: 'wipe.all' },
  })
  const { mcp } = await serveZoo({ document, server: { apis: { zoo: { exclude: ['wipe_all'] } } } })
  expect(await mcp.names()).toEqual(['delete', 'ping'])
})

test('between APIs a served name stays, and a newcomer gets the prefix', async () => {
  const site = await writeSite()
  const api = (openapi: string) => ({ openapi, base_url: site.backend.url })
  const apis = { farm: api(site.write('farm.json', offering('feed'))), zoo: api('zoo.json') }
  site.configure({ apis, servers: { zoo: { apis: { farm: {}, zoo: {} } } } })
  const { gateway, mcp } = await serveSite(site)
  site.write('farm.json', offering('feed', 'list'))
  await gateway.reload()
  expect(await mcp.names()).toEqual(['feed', 'farm_list', 'list'])
})

test('a prefix goes before each name, but not in patterns', async () => {
  const tools = { my_delete: { scopes: ['admin'] } }
  const server = { apis: { zoo: { prefix: 'my_', include: ['delete*', 'ping'] } }, tools }
  const { as } = await serveZoo({ document: WITH_TWIN, server, consumers })
  expect(await as(bearer('bot')).names()).toEqual(['my_ping'])
})
