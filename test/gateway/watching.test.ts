import { renameSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { json, startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { documentOf } from '../support/openapi.ts'
import { start } from '../support/process.ts'
import { offering, serveEditable, serveSite, writeSite } from './support.ts'

type Site = Awaited<ReturnType<typeof writeSite>>

test.each<[string, (site: Site, name: string) => unknown]>([
  ['is written', ({ write }, name) => write('zoo.json', offering(name))],
  [
    'is replaced by a rename',
    ({ write, folder }, name) => renameSync(write('new', offering(name)), join(folder, 'zoo.json')),
  ],
  [
    'is deleted and made again',
    ({ write, folder }, name) => {
      rmSync(join(folder, 'zoo.json'))
      write('zoo.json', offering(name))
    },
  ],
  [
    'is another in the config',
    ({ write, configure }, name) => configure({ api: { openapi: write(name, offering(name)) } }),
  ],
])('a document that %s is followed, time and again', async (_, change) => {
  const site = await serveEditable()
  for (const name of ['one', 'two']) {
    change(site, name)
    await expect.poll(site.mcp.names).toEqual([name])
  }
})

test('a folder that is swapped by its symlink is followed, config and document alike', async () => {
  const site = await writeSite()
  function release(version: string) {
    const apis = { zoo: { openapi: 'zoo.json', base_url: site.backend.url } }
    const servers = { zoo: { tools: { [version]: { name: `${version}_renamed` } } } }
    site.write(`${version}/ferrule.yaml`, { listen: { port: 0 }, log_level: 'silent', apis, servers })
    site.write(`${version}/zoo.json`, offering(version))
    symlinkSync(version, join(site.folder, 'next'))
    renameSync(join(site.folder, 'next'), join(site.folder, 'current'))
  }
  release('one')
  const { mcp } = await serveSite({ ...site, config: join(site.folder, 'current/ferrule.yaml') })
  for (const version of ['two', 'three']) {
    release(version)
    await expect.poll(mcp.names).toEqual([`${version}_renamed`])
  }
})

test('files that a document refers to, and overlays, are followed too', async () => {
  const site = await writeSite({ api: { overlays: ['overlay.json'] } })
  const overlay = (summary: string) => ({ overlay: '1.0.0', actions: [{ target: '$..get', update: { summary } }] })
  const { paths } = offering('list')
  site.write('zoo.json', documentOf({}, { paths: { ...paths, '/more': { $ref: 'paths/more.json' } } }))
  site.write('paths/more.json', { post: { operationId: 'one' } })
  site.write('overlay.json', overlay('Old.'))
  const { mcp } = await serveSite(site)
  site.write('paths/more.json', { post: { operationId: 'two' } })
  await expect.poll(mcp.names).toEqual(['list', 'two'])
  site.write('overlay.json', overlay('New.'))
  await expect.poll(async () => (await mcp.list())[0].description).toBe('New.')
})

test('a URL is checked again, and served as it was while it is down', async () => {
  const publisher = await startBackend(json(offering('one')))
  const { mcp } = await serveEditable({ api: { openapi: publisher.url, refresh: '50ms' } })
  publisher.reply = json(offering('two'))
  await expect.poll(mcp.names).toEqual(['two'])
  for (const fault of [{ status: 503 }, { body: '<html>Sign in</html>' }, json(offering())]) {
    const asked = publisher.requests.length
    publisher.reply = fault
    await expect.poll(() => publisher.requests.length).toBeGreaterThan(asked + 3)
    expect(await mcp.names()).toEqual(['two'])
  }
  publisher.reply = json(offering('three'))
  await expect.poll(mcp.names).toEqual(['three'])
})

test('SIGHUP reads everything again, and the log tells of a bad edit', async () => {
  const publisher = await startBackend(json(offering('one')))
  const settings = { log_level: 'info', api: { openapi: publisher.url } }
  const { config, configure } = await writeSite(settings)
  const { child, url, waitFor } = await start(['serve', '--config', config])
  publisher.reply = json(offering('two'))
  child.kill('SIGHUP')
  await waitFor(/Reloaded\./)
  configure({ ...settings, listn: {} })
  await waitFor(/"error".*the last good state is still served\. .*ferrule\.yaml:1: listn: Unknown key/)
  expect(await clientOf(url).names()).toEqual(['two'])
})
