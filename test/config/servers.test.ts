import { expect, test } from 'vitest'
import { startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { QUIET, serveZoo, startGateway } from '../support/gateway.ts'
import { documentOf, param, ZOO } from '../support/openapi.ts'

const byId = { parameters: [param('path id')] }
const document = documentOf({
  'GET /birds': { operationId: 'listBirds', tags: ['birds'] },
  'POST /birds': { operationId: 'birds.add', tags: ['birds', 'staff only'] },
  'GET /nests': { operationId: 'listNests' },
  'GET /nests/{id}': { operationId: 'getNest', ...byId },
  'DELETE /nests/{id}/eggs': { operationId: 'takeEggs', ...byId },
  'GET /nestlings': { operationId: 'listNestlings' },
})

test.each([
  [{ include: ['getNest'] }, 'getNest'],
  [{ include: ['list*s'] }, 'listBirds listNests listNestlings'],
  [{ include: ['birds.add'] }, 'birds_add'],
  [{ include: ['tag:birds'], exclude: ['tag:staff *'] }, 'listBirds'],
  [{ include: ['GET /nests/**'] }, 'listNests getNest'],
  [{ include: ['* /nests/*'] }, 'getNest'],
  [{ include: ['delete /**'] }, 'takeEggs'],
  [{ include: ['GET /nests/{id}'] }, 'getNest'],
  [{ exclude: ['GET /**'] }, 'birds_add takeEggs'],
  [{ include: ['* /nests/**'], read_only: true }, 'listNests getNest'],
])('%j serves %s', async (selection, names) => {
  const { mcp } = await serveZoo({ document, server: { apis: { zoo: selection } } })
  expect(await mcp.names()).toEqual(names.split(' '))
})

test('a tool is renamed, described and marked, and its old name is gone', async () => {
  const tools = {
    add: { name: 'find_birds', description: 'Finds birds.', read_only: true },
    list: { read_only: false },
  }
  const { mcp, backend } = await serveZoo({ server: { apis: { zoo: { read_only: true } }, tools } })
  expect(await mcp.list()).toMatchObject([
    { name: 'find_birds', description: 'Finds birds.', annotations: { readOnlyHint: true } },
  ])
  expect([(await mcp.call('add')).error.code, (await mcp.call('list')).error.code]).toEqual([-32602, -32602])
  await mcp.call('find_birds')
  expect(backend.requests.map(({ method }) => method)).toEqual(['POST'])
})

async function serveTwo(servers?: object) {
  const { write } = scratch()
  const backend = await startBackend()
  write('documents/zoo.json', ZOO)
  write(
    'documents/farm.json',
    documentOf({ 'GET /cows': { operationId: 'list' }, 'POST /milk': { operationId: 'milk' } }),
  )
  write('documents/no-milk.json', { overlay: '1.0.0', actions: [{ target: "$.paths['/milk']", remove: true }] })
  const api = (name: string) => ({ openapi: `documents/${name}.json`, base_url: `${backend.url}/${name}` })
  const apis = { zoo: api('zoo'), farm: api('farm'), dry: { ...api('farm'), overlays: ['documents/no-milk.json'] } }
  const { origin } = await startGateway(write('ferrule.yaml', { ...QUIET, apis, servers }))
  return { backend, at: (server: string) => clientOf(`${origin}/${server}/mcp`) }
}

test('without servers, each API is a server, with paths relative to the config and its own overlays', async () => {
  const { at } = await serveTwo()
  const names = await Promise.all(['zoo', 'farm', 'dry'].map((server) => at(server).names()))
  expect(names).toEqual([['list', 'add'], ['list', 'milk'], ['list']])
  expect((await at('other').call('list')).status).toBe(404)
})

test("a name that two APIs share gets the API's name in front, in whichever order they come", async () => {
  const { at, backend } = await serveTwo({
    one: { apis: { zoo: {}, farm: {} } },
    two: { apis: { farm: {}, zoo: {} }, tools: { zoo_list: { name: 'birds' } } },
    three: { apis: { zoo: { exclude: ['list'] }, farm: {} } },
  })
  expect(await at('one').names()).toEqual(['zoo_list', 'add', 'farm_list', 'milk'])
  expect(await at('two').names()).toEqual(['farm_list', 'milk', 'birds', 'add'])
  expect(await at('three').names()).toEqual(['add', 'list', 'milk'])
  for (const name of ['farm_list', 'birds']) await at('two').call(name)
  expect(backend.requests.map(({ url }) => url)).toEqual(['/farm/cows', '/zoo/birds'])
  expect((await at('zoo').call('list')).status).toBe(404)
})

test('settings under a name that has come to clash are an error, so a guard is never lost', async () => {
  const servers = { all: { apis: { zoo: {}, farm: {} }, tools: { list: { scopes: ['read'] } } } }
  await expect(serveTwo(servers)).rejects.toThrow('servers.all.tools.list: This server has no such tool.')
})
