import { cpSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { serveSite, writeSite } from '../gateway/support.ts'
import { scratch } from '../support/files.ts'
import { documentOf, int, named, shape, takes, text } from '../support/openapi.ts'
import { run } from '../support/process.ts'

function zoo({ id = text, more = {} } = {}) {
  const operations = {
    'GET /birds': { operationId: 'list' },
    'POST /birds': { operationId: 'add', ...takes(named('Bird')) },
  }
  const schemas = { Bird: shape({ id: named('Id'), mate: named('Bird') }), Id: id }
  return documentOf({ ...operations, ...more }, { components: { schemas } })
}

async function lockedSite() {
  const site = await writeSite()
  site.write('zoo.json', zoo())
  const command = (name: string) => run([name, '--config', site.config])
  expect((await command('lock')).stdout).toContain('with 2 tools')
  return { ...site, command, lockFile: join(site.folder, 'ferrule.lock') }
}

test('a tool that is new or changed is withheld until the next lock, and check says why', async () => {
  const site = await lockedSite()
  const { gateway, mcp } = await serveSite(site)
  site.write('zoo.json', zoo({ id: int, more: { 'DELETE /birds': { operationId: 'wipe' } } }))
  await gateway.reload()
  expect([await mcp.names(), (await mcp.call('wipe')).error.code]).toEqual([['list'], -32602])
  const { code, stdout } = await site.command('check')
  expect(code).toBe(1)
  expect(stdout).toContain('zoo: add (POST /birds) has a changed definition.\nzoo: wipe (DELETE /birds) is new.')
  await site.command('lock')
  await expect.poll(mcp.names).toEqual(['list', 'add', 'wipe'])
})

test('a lock file that is damaged or deleted releases nothing by itself', async () => {
  const site = await lockedSite()
  site.write('zoo.json', zoo({ id: int }))
  const { gateway, mcp } = await serveSite(site)
  site.write('ferrule.lock', '{"version":')
  await expect(gateway.reload()).rejects.toThrow('ferrule.lock: This is not valid JSON')
  await expect(serveSite(site)).rejects.toThrow('ferrule.lock')
  rmSync(site.lockFile)
  site.configure({ servers: { zoo: { tools: { list: { name: 'renamed' } } } } })
  await expect.poll(mcp.names).toEqual(['renamed'])
  await gateway.reload()
  expect(await mcp.names()).toEqual(['renamed', 'add'])
})

test('a digest depends on neither the folder, the order of keys nor the config', async () => {
  const site = await writeSite()
  const parameters = [{ $ref: 'page.json' }]
  site.write('page.json', { in: 'query', name: 'page' })
  site.write('zoo.json', documentOf({ 'GET /birds': { operationId: 'list', parameters } }))
  const moved = scratch()
  cpSync(site.folder, moved.folder, { recursive: true })
  moved.write('page.json', '{ "name": "page",\n  "in": "query" }')
  site.configure({ api: { output_schema: 'off' } })
  const locks = [site, moved].map(async ({ folder }) => {
    await run(['lock'], { cwd: folder })
    return readFileSync(join(folder, 'ferrule.lock'), 'utf8')
  })
  const [here, there] = await Promise.all(locks)
  expect(here).toBe(there)
  expect(JSON.parse(here as string)).toEqual({
    version: 1,
    apis: { zoo: { list: { route: 'GET /birds', digest: expect.any(String) } } },
  })
})

const KEY = (name: string) => ({ securitySchemes: { key: { type: 'apiKey', in: 'header', name } } })

test.each([
  ['servers', { servers: [{ url: 'http://127.0.0.1:2' }] }, ['own']],
  ['security', { security: [] }, ['own']],
  ['security scheme', { components: KEY('X-Other') }, ['own']],
  ['title', { info: { title: 'Another', version: '2' } }, ['list', 'own']],
])("a change of the document's %s withholds the tools that it applies to", async (_, change, names) => {
  const servers = [{ url: 'http://127.0.0.1:1' }]
  const operations = {
    'GET /birds': { operationId: 'list' },
    'GET /own': { operationId: 'own', servers, security: [] },
  }
  const root = { servers, security: [{ key: [] }], components: KEY('X-Key') }
  const site = await writeSite()
  site.write('zoo.json', documentOf(operations, root))
  await run(['lock', '--config', site.config])
  site.write('zoo.json', documentOf(operations, { ...root, ...change }))
  expect(await (await serveSite(site)).mcp.names()).toEqual(names)
})
