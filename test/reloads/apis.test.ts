import type { ServerResponse } from 'node:http'
import { rootCertificates } from 'node:tls'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { offering, serveEditable, serveSite, writeSite } from '../gateway/support.ts'
import { json, startBackend, write } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { bearer, holderOf, startGateway } from '../support/gateway.ts'

/** The local API `zoo`, and `late`, whose document answers 503 for now. */
async function withLateApi(rest: object = {}) {
  const site = await writeSite()
  const publisher = await startBackend({ status: 503 })
  const base_url = site.backend.url
  const apis = { zoo: { openapi: `${site.folder}/zoo.json`, base_url }, late: { openapi: publisher.url, base_url } }
  return { ...site, publisher, config: { apis, ...rest } }
}

test('an API that cannot be reached is tried again while the others serve', async () => {
  const { config, publisher } = await withLateApi()
  const { origin } = await startGateway(config)
  const late = clientOf(`${origin}/late/mcp`)
  expect(await clientOf(`${origin}/zoo/mcp`).names()).toEqual(['list'])
  expect([(await late.request('tools/list')).status, (await fetch(`${origin}/readyz`)).status]).toEqual([503, 200])
  publisher.reply = json(offering('arrived'))
  await expect.poll(late.names, { timeout: 15_000 }).toEqual(['arrived'])
})

test('the start still fails for a mistake in a local file, or if no API loads', async () => {
  const { config, write } = await withLateApi()
  await expect(startGateway({ apis: { late: config.apis.late } })).rejects.toThrow('503')
  write('zoo.json', '{')
  await expect(startGateway(config)).rejects.toThrow('Not valid JSON')
})

test('an API that arrives late takes no name, and loses no restriction', async () => {
  const tools = { list: { scopes: ['admin'] }, late_wipe: { scopes: ['admin'] } }
  const consumers = { bot: holderOf('bot', { all: {} }), boss: holderOf('boss', { all: { scopes: ['admin'] } }) }
  const { config, publisher } = await withLateApi({
    servers: { all: { apis: { zoo: {}, late: {} }, tools } },
    consumers,
  })
  const { origin, gateway } = await startGateway(config)
  publisher.reply = json(offering('list', 'wipe', 'ping'))
  await gateway.reload()
  const names = (key: string) => clientOf(`${origin}/all/mcp`, bearer(key)).names()
  expect([await names('boss'), await names('bot')]).toEqual([['list', 'late_list', 'wipe', 'ping'], ['ping']])
})

test('a restricted operation cannot shed its name while another API is down', async () => {
  const servers = { all: { apis: { zoo: {}, late: {} }, tools: { wipe: { scopes: ['admin'] } } } }
  const { config, write } = await withLateApi({ servers })
  write('zoo.json', offering('list', 'wipe'))
  const { origin, gateway } = await startGateway(config)
  write('zoo.json', offering('list', 'wipe_all'))
  await gateway.reload().catch(() => {})
  expect(await clientOf(`${origin}/all/mcp`).names()).toEqual(['list'])
})

test('a document that no longer fits holds back no other, even on its own server', async () => {
  const site = await writeSite()
  const api = (name: string) => ({
    openapi: site.write(`${name}.json`, offering(name, 'old')),
    base_url: site.backend.url,
  })
  const servers = { zoo: { apis: { a: { exclude: ['old'] }, b: { include: ['b*'] } } } }
  site.configure({ apis: { a: api('a'), b: api('b') }, servers })
  const { gateway, mcp } = await serveSite(site)
  site.write('a.json', offering('a', 'renamed'))
  site.write('b.json', offering('b2'))
  await expect(gateway.reload()).rejects.toThrow('"old" matches no operation')
  expect(await mcp.names()).toEqual(['a', 'b2'])
  site.write('b.json', offering('b3'))
  await expect.poll(mcp.names).toEqual(['a', 'b3'])
})

test("an API's settings can change while its document is held back", async () => {
  const servers = { zoo: { apis: { zoo: { include: ['list'] } } } }
  const { write, configure, gateway, mcp, backend } = await serveEditable({ servers })
  write('zoo.json', offering('renamed'))
  configure({ servers, api: { headers: { 'X-Key': 'rotated' } } })
  await expect(gateway.reload()).rejects.toThrow('matches no operation')
  await mcp.call('list')
  expect(backend.requests[0]?.headers['x-key']).toBe('rotated')
})

test('an edit of an API keeps its count of calls in flight', async () => {
  const { backend, mcp, gateway, configure } = await serveEditable({ api: { max_calls_in_flight: 1 } })
  const held = new Promise<ServerResponse>((resolve) => Object.assign(backend, { reply: resolve }))
  const calling = mcp.call('list')
  const response = await held
  backend.reply = json({})
  configure({ api: { max_calls_in_flight: 1, timeout: '20s' } })
  await gateway.reload()
  const { status } = await mcp.call('list')
  write(response, json({}))
  expect([status, (await calling).status]).toEqual([503, 200])
})

test('a rotated certificate closes the connections made with the earlier one', async () => {
  const site = await writeSite({ api: { tls: { ca: 'ca.pem' } } })
  site.write('ca.pem', rootCertificates[0])
  site.backend.server.keepAliveTimeout = 60_000
  const { mcp } = await serveSite(site)
  const connections = promisify(site.backend.server.getConnections.bind(site.backend.server))
  await mcp.call('list')
  expect(await connections()).toBe(1)
  site.write('ca.pem', rootCertificates[1])
  await expect.poll(connections).toBe(0)
  expect((await mcp.call('list')).result.isError).toBeFalsy()
})
