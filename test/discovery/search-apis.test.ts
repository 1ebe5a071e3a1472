import { expect, test } from 'vitest'
import { clientOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { bearer, holderOf, serveZoo, startGateway } from '../support/gateway.ts'
import { documentOf } from '../support/openapi.ts'

/** One server of two APIs. Only the keeper has the scope that the vault's tool needs. */
async function serveBoth() {
  const files = scratch()
  const api = (name: string, route: string, summary: string) => ({
    openapi: files.write(`${name}.json`, documentOf({ [route]: { operationId: `${name}_delete`, summary } })),
    base_url: 'http://127.0.0.1:9',
  })
  const { origin } = await startGateway({
    apis: {
      cluster: api('a', 'DELETE /secrets', 'Delete a secret'),
      vault: api('b', 'DELETE /secret/data', 'Delete data'),
    },
    servers: {
      all: { apis: { cluster: {}, vault: {} }, discovery: 'search', tools: { b_delete: { scopes: ['vault'] } } },
    },
    consumers: { keeper: holderOf('keeper', { all: { scopes: ['vault'] } }), guest: holderOf('guest', { all: {} }) },
  })
  return async (key: string, args: object) =>
    (await clientOf(`${origin}/all/mcp`, bearer(key)).call('search_tools', args)).result
}

test.each([
  [{ query: 'delete secret' }, ['cluster', 'vault']],
  [{ query: 'vault delete secret' }, ['vault', 'cluster']],
  [{ query: 'delete secret', api: 'Vault' }, ['vault']],
  [{ query: 'a_delete', api: 'vault' }, ['vault']],
  [{ query: 'delete secret', api: '' }, ['cluster', 'vault']],
])('%j finds tools of %j', async (args, apis) => {
  const search = await serveBoth()
  expect((await search('keeper', args)).structuredContent.tools).toMatchObject(apis.map((api) => ({ api })))
})

test('an API that is hidden from a caller is as unknown as one that does not exist', async () => {
  const search = await serveBoth()
  for (const api of ['vault', 'bank']) {
    const result = await search('guest', { query: 'delete secret', api })
    expect(result.isError).toBe(true)
    expect(textOf(result)).toContain(`There is no API named "${api}". Leave "api" out, or use one of: cluster.`)
  }
  expect((await search('guest', { query: 'vault' })).structuredContent.tools).toEqual([])
})

test.each(['rehome a bird', 'birds/drop'])(
  '%s finds a tool that the operator renamed and gave keywords',
  async (query) => {
    const document = documentOf({
      'PUT /birds': { operationId: 'birds/put', summary: 'Drop in birds' },
      'DELETE /birds': { operationId: 'birds/drop', summary: 'Deregister an animal' },
    })
    const tools = { birds_drop: { name: 'farewell', keywords: ['rehome'] } }
    const { mcp } = await serveZoo({ document, server: { discovery: 'search', tools } })
    expect((await mcp.call('search_tools', { query })).result.structuredContent.tools[0].name).toBe('farewell')
  },
)
