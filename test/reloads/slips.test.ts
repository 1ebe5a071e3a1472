import { dump } from 'js-yaml'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { childOf, serveAll, startRaw, tool } from '../federation/support.ts'
import { offering, serveSite, writeSite } from '../gateway/support.ts'
import { json, startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { bearer, holderOf, QUIET } from '../support/gateway.ts'
import { start } from '../support/process.ts'

const ADMIN = { scopes: ['admin'] }
const consumers = { bot: holderOf('bot') }
const namesFor = (url: string) => clientOf(url, bearer('bot')).names()

describe('while an API is down', () => {
  /** The server `zoo` has the local API `zoo`, and `late`, whose document answers 503 for now. */
  async function serveWithLateApi(server: object) {
    const site = await writeSite()
    site.write('zoo.json', offering('list', 'wipe_all'))
    const publisher = await startBackend({ status: 503 })
    const base_url = site.backend.url
    const apis = { zoo: { openapi: 'zoo.json', base_url }, late: { openapi: publisher.url, base_url } }
    const save = (edit: object) =>
      site.configure({ apis, consumers, servers: { zoo: { apis: { zoo: {}, late: {} }, ...edit } } })
    save(server)
    const { gateway, url } = await serveSite(site)
    const problems = () => gateway.reload().catch(({ message }) => message)
    return { save, problems, publisher, url }
  }

  test.each([
    ['key under tools', (name: string) => ({ tools: { [name]: ADMIN } })],
    ['pattern in a rule', (name: string) => ({ rules: [{ tools: [name], ...ADMIN }] })],
  ])('a misspelt %s sheds no restriction', async (_, restricting) => {
    const { save, problems, url } = await serveWithLateApi(restricting('wipe_all'))
    save(restricting('erase'))
    expect(await problems()).toMatch(/erase.*until "late" has loaded/)
    expect(await namesFor(url)).toEqual(['list'])
  })

  test('a misspelt pattern sheds no rule that denies', async () => {
    const { save, problems, url } = await serveWithLateApi({ rules: [{ tools: ['wipe_all'], deny: 'No.' }] })
    save({ rules: [{ tools: ['erase'], deny: 'No.' }] })
    await problems()
    expect((await clientOf(url, bearer('bot')).call('wipe_all')).result.isError).toBe(true)
  })

  test('a key that is misspelt from the start restricts the tool that it nearly names', async () => {
    const { url } = await serveWithLateApi({ tools: { wipe_al: ADMIN } })
    expect(await namesFor(url)).toEqual(['list'])
  })

  test('a restriction can be lifted, and one added for the API that is down', async () => {
    const { save, problems, publisher, url } = await serveWithLateApi({ tools: { wipe_all: ADMIN, purge: ADMIN } })
    save({ tools: { purge: ADMIN } })
    await problems()
    save({ tools: { purge: ADMIN, erase: ADMIN } })
    expect(await problems()).not.toContain('erase')
    expect(await namesFor(url)).toEqual(['list', 'wipe_all'])
    publisher.reply = json(offering('purge', 'erase', 'ping'))
    expect([await problems(), await namesFor(url)]).toEqual([undefined, ['list', 'wipe_all', 'ping']])
  })
})

test('every pattern and key that matches nothing is reported at once', async () => {
  const apis = { zoo: { include: ['list', 'one'], exclude: ['two'] } }
  const rules = [{ tools: ['five', 'six'], deny: 'No.' }]
  const site = await writeSite({ servers: { zoo: { apis, tools: { three: {}, four: {} }, rules } } })
  await expect(serveSite(site)).rejects.toThrow(/one.*\n.*two.*\n.*three.*\n.*four.*\n.*five.*\n.*six/)
})

describe('a key that an edit revokes', () => {
  const both = { ...consumers, gone: holderOf('gone') }

  test('stays revoked if the edit was refused and the next save stalls', async () => {
    const site = await writeSite()
    const text = (timeout: string, consumers: object) =>
      dump({
        apis: { zoo: { openapi: 'zoo.json', base_url: site.backend.url, timeout } },
        servers: { zoo: {} },
        consumers,
      })
    site.write('ferrule.yaml', text('5s', both))
    const running = await start(['serve', '--config', site.config])
    const statusAs = async (key: string) => (await clientOf(running.url, bearer(key)).call('list')).status
    site.write('ferrule.yaml', text('soon', consumers))
    await expect.poll(() => statusAs('gone')).toBe(401)
    for (const [words, sign] of [
      ['servers:', /lost \\"servers/],
      ['consumers:', /has lost \\"consumers\\"\./],
    ] as const) {
      site.write('ferrule.yaml', text('6s', consumers).split(words)[0])
      await running.waitFor(sign)
      expect([await statusAs('gone'), await statusAs('bot')]).toEqual([401, 200])
    }
  })

  test.each([
    ['a subscription outlives its server', { consumers: { bot: holderOf('bot', { zoo: {}, farm: {} }) } }],
    [
      'a server is mistyped, beside credentials for an API of another name',
      {
        apis: { zoo: { openapi: 'zoo.json' }, farm: { openapi: 'zoo.json' } },
        servers: { zoo: { pubic: false } },
        consumers: { bot: { ...holderOf('bot'), credentials: { farm: { key: 'k' } } } },
      },
    ],
  ])('stops though %s', async (_, edit) => {
    const { configure, gateway, statusAs } = await serveSite(await writeSite({ servers: { zoo: {} }, consumers: both }))
    configure({ servers: { zoo: {} }, ...edit })
    await expect(gateway.reload()).rejects.toThrow()
    expect([await statusAs('gone'), await statusAs('bot')]).toEqual([401, 200])
  })

  test.each([
    ['the audit cannot be written', { audit: { path: 'zoo.json/audit' } }],
    ['a new rule does not compile', { servers: { zoo: { rules: [{ tools: ['list'], when: 'args.', deny: 'No.' }] } } }],
  ])('stops though %s', async (_, edit) => {
    const { configure, gateway, statusAs } = await serveSite(await writeSite({ consumers: both }))
    configure({ consumers, ...edit })
    await gateway.reload().catch(() => {})
    expect([await statusAs('gone'), await statusAs('bot')]).toEqual([401, 200])
  })
})

test('a new scope on a tool applies beside a rule that does not compile', async () => {
  const site = await writeSite({ consumers })
  site.write('zoo.json', offering('list', 'wipe', 'purge'))
  const { configure, gateway, url } = await serveSite(site)
  const rules = [{ tools: ['list'], when: 'args.', deny: 'No.' }]
  const tools = { wipe: ADMIN, list: { select: '[[' } }
  configure({ consumers, servers: { zoo: { apis: { zoo: { exclude: ['purge'] } }, tools, rules } } })
  await expect(gateway.reload()).rejects.toThrow()
  expect(await namesFor(url)).toEqual(['list'])
})

test('after many saves in quick succession the last one is served', async () => {
  const site = await writeSite()
  const names = Array.from({ length: 12 }, (_, index) => `op${index}`)
  site.write('zoo.json', offering(...names))
  const { configure, gateway, mcp } = await serveSite(site)
  const reloads = names.map((name) => {
    configure({ api: { headers: { 'X-Edit': name } }, servers: { zoo: { apis: { zoo: { include: [name] } } } } })
    return gateway.reload()
  })
  await Promise.allSettled(reloads)
  await mcp.call('op11')
  expect([await mcp.names(), site.backend.requests[0]?.headers['x-edit']]).toEqual([['op11'], 'op11'])
})

describe('an MCP source', () => {
  test('keeps a served name with its tool while that exists', async () => {
    let tools = [tool('files.read')]
    const upstream = await startRaw({ 'tools/list': () => ({ tools }) })
    const { gateway } = await serveAll({ up: { mcp: upstream.mcp } })
    tools = [tool('files_read'), ...tools]
    await expect(gateway.reload()).rejects.toThrow('"files_read" would move from files.read to files_read')
  })

  test('keeps its process when the config is only reordered', async () => {
    vi.stubEnv('A_TOKEN', 'secret-of-a').stubEnv('B_TOKEN', 'secret-of-b')
    onTestFinished(() => void vi.unstubAllEnvs())
    const site = await writeSite()
    const { mcp, started } = childOf('sound', { A: '${env.A_TOKEN}' })
    const rest = { openapi: 'zoo.json', base_url: site.backend.url, headers: { 'X-Token': '${env.B_TOKEN}' } }
    site.write('ferrule.yaml', { ...QUIET, apis: { zoo: { mcp }, rest } })
    const { gateway } = await serveSite(site)
    const env = Object.fromEntries(Object.entries(mcp.env).reverse())
    site.write('ferrule.yaml', { apis: { rest, zoo: { mcp: { ...mcp, env } } }, ...QUIET })
    await gateway.reload()
    expect(started()).toHaveLength(1)
  })

  test('is not restarted with fewer arguments by a save that stalls', async () => {
    const site = await writeSite()
    const {
      mcp: { command, args, env },
      started,
    } = childOf()
    const text = dump({ apis: { zoo: { mcp: { command, env, args: [...args, '--read-only'] } } } })
    site.write('ferrule.yaml', text)
    const running = await start(['serve', '--config', site.config])
    site.write('ferrule.yaml', text.slice(0, text.trimEnd().lastIndexOf('\n')))
    await running.waitFor(/half written|Reloaded/)
    expect(started()).toHaveLength(1)
  })
})

test('a save that stalls before "read_only: false" does not make the tool a read', async () => {
  const site = await writeSite()
  const apis = { zoo: { openapi: 'zoo.json', base_url: site.backend.url } }
  const readers = { bot: holderOf('bot', { zoo: { read_only: true } }) }
  const text = dump({ apis, consumers: readers, servers: { zoo: { tools: { list: { read_only: false } } } } })
  site.write('ferrule.yaml', text)
  const running = await start(['serve', '--config', site.config])
  site.write('ferrule.yaml', text.split('    tools:')[0])
  await running.waitFor(/half written|Reloaded/)
  expect(await namesFor(running.url)).toEqual([])
})

test.each([
  ['rules', { servers: { zoo: { rules: [{ tools: ['list'], deny: 'No.' }] } } }, '    rules:', /rules loses 1 entry/],
  ['audit', { audit: { path: 'audit' } }, 'audit:', /audit is removed/],
])('a save that stalls before %s is held', async (_, settings, words, sign) => {
  const site = await writeSite()
  const text = dump({ apis: { zoo: { openapi: 'zoo.json', base_url: site.backend.url } }, ...settings })
  site.write('ferrule.yaml', text)
  const running = await start(['serve', '--config', site.config])
  site.write('ferrule.yaml', text.split(words)[0])
  await running.waitFor(/half written|Reloaded/)
  expect(running.stdout).toMatch(new RegExp(`half written.*${sign.source}`))
})

test('a save of an overlay that stalls brings back no operation until it is confirmed', async () => {
  const site = await writeSite({ log_level: 'info', api: { overlays: ['overlay.yaml'] } })
  site.write('zoo.json', offering('list', 'wipe', 'purge'))
  const removing = (...names: string[]) =>
    dump({ overlay: '1.0.0', actions: names.map((name) => ({ target: `$.paths['/${name}']`, remove: true })) })
  site.write('overlay.yaml', removing('wipe', 'purge'))
  const running = await start(['serve', '--config', site.config])
  const { names } = clientOf(running.url)
  site.write('overlay.yaml', removing('wipe'))
  await running.waitFor(/overlay.yaml: It may be half written|Reloaded/)
  expect(await names()).toEqual(['list'])
  running.child.kill('SIGHUP')
  await expect.poll(names).toEqual(['list', 'purge'])
})
