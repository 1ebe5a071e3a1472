import { readFileSync } from 'node:fs'
import { dump } from 'js-yaml'
import { describe, expect, test } from 'vitest'
import { createGateway } from '../../src/index.ts'
import { offering, serveEditable, serveSite, writeSite } from '../gateway/support.ts'
import { exchange } from '../protocol/peers.ts'
import { startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { bearer, holderOf } from '../support/gateway.ts'
import { start } from '../support/process.ts'

const SERVERS = { zoo: { apis: { zoo: { exclude: ['purge'] } }, tools: { wipe: { scopes: ['admin'] } } } }
const bot = (scopes: string[] = []) => ({ bot: holderOf('key', { zoo: { scopes } }) })
const namesFor = (url: string, key = 'key') => clientOf(url, bearer(key)).names()

/** The built command, on a YAML config whose top-level keys come in the order given. */
async function runGuarded(settings: object) {
  const site = await writeSite()
  site.write('zoo.json', offering('list', 'wipe', 'purge'))
  const apis = { zoo: { openapi: 'zoo.json', base_url: site.backend.url } }
  const save = (edit: object) => site.write('ferrule.yaml', dump({ apis, ...edit }))
  const text = readFileSync(save(settings), 'utf8')
  const running = await start(['serve', '--config', site.config])
  const cutBefore = (words: string) => site.write('ferrule.yaml', text.slice(0, text.indexOf(words)))
  return { ...site, running, url: running.url, save, text, cutBefore }
}

describe('a save that stalls', () => {
  test('before consumers opens nothing until SIGHUP', async () => {
    const { running, url, cutBefore } = await runGuarded({ servers: SERVERS, consumers: bot() })
    cutBefore('consumers:')
    await running.waitFor(/"warn".*half written.*access control is removed|Reloaded/)
    expect([(await clientOf(url).call('list')).status, await namesFor(url)]).toEqual([401, ['list']])
    running.child.kill('SIGHUP')
    await expect.poll(async () => (await clientOf(url).call('list')).status).toBe(200)
  })

  test.each(['servers:', '    tools:'])('before "%s" drops no scope or exclusion, and may go on', async (words) => {
    const { running, url, cutBefore, write, text } = await runGuarded({ consumers: bot(), servers: SERVERS })
    cutBefore(words)
    await running.waitFor(/half written.*servers.zoo.tools.wipe.scopes loses admin|Reloaded/)
    expect(await namesFor(url)).toEqual(['list'])
    write('ferrule.yaml', text.replace('scopes: []', 'scopes: [admin]'))
    await expect.poll(() => namesFor(url)).toEqual(['list', 'wipe'])
  })

  test('still takes away at once, and documents are still followed', async () => {
    const consumers = { ...bot(['admin']), gone: holderOf('gone') }
    const { running, url, save, write } = await runGuarded({ consumers, servers: SERVERS })
    save({ consumers: { ...bot(), added: holderOf('added') } })
    await running.waitFor(/half written|Reloaded/)
    const statuses = ['gone', 'added'].map(async (key) => (await clientOf(url, bearer(key)).call('list')).status)
    expect([await Promise.all(statuses), await namesFor(url)]).toEqual([[401, 401], ['list']])
    write('zoo.json', offering('list', 'more', 'wipe', 'purge'))
    await expect.poll(() => namesFor(url)).toEqual(['list', 'more'])
  })
})

test('a whole edit that opens something up applies, with a warning that says what', async () => {
  const { running, url, save } = await runGuarded({ servers: SERVERS, consumers: bot() })
  save({ servers: { zoo: { tools: SERVERS.zoo.tools } }, consumers: bot(['admin']) })
  await running.waitFor(/Reloaded/)
  expect(running.stdout).toMatch(/"warn".*consumers.bot.subscriptions.zoo.scopes gains admin; .*exclude loses purge/)
  expect(await namesFor(url)).toEqual(['list', 'wipe', 'purge'])
})

test('a rejected edit leaves log_level alone', async () => {
  const { running, url, save } = await runGuarded({})
  save({ log_level: 'silent', servers: { zoo: { apis: { zoo: { exclude: ['list', 'wpie'] } } } } })
  await running.waitFor(/"wpie\\" matches no operation/)
  await clientOf(url).call('wipe')
  await running.waitFor(/"tool":"wipe"/)
})

describe('what an edit takes away stops at once', () => {
  const servers = { zoo: { tools: { list: { scopes: ['read'] } } } }
  const troubles: [string, () => Promise<object>][] = [
    ['its document is down', async () => ({ api: { openapi: (await startBackend({ status: 503 })).url } })],
    ['its document stalls', async () => ({ api: { openapi: (await startBackend(() => {})).url, timeout: '10m' } })],
    ["an API's setting is not valid", async () => ({ api: { timeout: 'soon' } })],
    ['a server names an API that is gone', async () => ({ servers: { zoo: { apis: { gone: {} } } } })],
    [
      'a pattern matches nothing',
      async () => ({ servers: { zoo: { ...servers.zoo, apis: { zoo: { include: ['x'] } } } } }),
    ],
  ]

  test.each(troubles)('though %s, and what it gives waits', async (_, trouble) => {
    const reader = (key: string) => holderOf(key, { zoo: { scopes: ['read'] } })
    const { configure, statusAs } = await serveEditable({
      servers,
      consumers: { a: reader('a'), b: reader('b'), c: reader('c') },
    })
    configure({
      servers,
      consumers: { a: reader('a'), b: holderOf('b'), c: holderOf('c', {}), d: reader('d') },
      ...(await trouble()),
    })
    await expect.poll(() => Promise.all(['a', 'b', 'c', 'd'].map(statusAs))).toEqual([200, 403, 403, 401])
  })

  test('a new scope on a tool, beside a misspelt one', async () => {
    const { configure, gateway, statusAs } = await serveEditable({ consumers: bot() })
    configure({ consumers: bot(), servers: { zoo: { tools: { ...servers.zoo.tools, lsit: {} } } } })
    await expect(gateway.reload()).rejects.toThrow('no such tool')
    expect(await statusAs('key')).toBe(403)
  })

  test("the line of a consumer's only key", async () => {
    const { write, text, url } = await runGuarded({ consumers: bot() })
    write('ferrule.yaml', text.replace(/ +- (>-\s+)?sha256.*\n/, ''))
    await expect.poll(async () => (await clientOf(url, bearer('key')).call('list')).status).toBe(401)
  })
})

test('a config with several mistakes shows each, with its line', async () => {
  const { write } = await writeSite()
  const lines = [
    'apis:',
    '  zoo:',
    '    openapi: ${env.ZOO_UNSET}',
    '    timeout: 30',
    '    colour: red',
    '    refrsh: 1m',
  ]
  const config = write('ferrule.yaml', [...lines, 'consumers:', '  bot: { subscriptions: { zo: {} } }'].join('\n'))
  const { message } = await createGateway(config).catch((error) => error)
  expect(message.match(/(?<=yaml:)\d+/g)).toEqual(['3', '4', '5', '6', '8'])
})

test('a config that is large enough for another thread reads as a small one does', async () => {
  const crowd = Object.fromEntries(Array.from({ length: 400 }, (_, at) => [`c${at}`, holderOf(`key${at}`)]))
  const site = await writeSite()
  const { gateway, statusAs } = await serveSite(site)
  const apis = { zoo: { openapi: 'zoo.json', base_url: site.backend.url } }
  const save = (edit: object) => site.write('ferrule.yaml', dump({ log_level: 'silent', apis, ...edit }))
  save({ consumers: crowd })
  await gateway.reload()
  expect([await statusAs('key399'), await statusAs('other')]).toEqual([200, 401])
  save({ servers: { zoo: { apis: { zoo: { include: ['lsit'] } } } }, consumers: crowd })
  await expect(gateway.reload()).rejects.toThrow('ferrule.yaml:11: servers.zoo.apis.zoo.include[0]: "lsit" matches no')
  save({ apis: { zoo: { openapi: 7, timeout: 1 } }, consumers: { ...crowd, c0: {} } })
  await expect(gateway.reload()).rejects.toThrow('ferrule.yaml:5: apis.zoo.timeout')
  expect([await statusAs('key0'), await statusAs('key1')]).toEqual([401, 200])
})

test('a save that stalls just after "servers:" stops no server', async () => {
  const { running, url, cutBefore } = await runGuarded({ servers: SERVERS })
  cutBefore('  zoo:\n    apis:')
  await running.waitFor(/Name at least one server/)
  expect(await clientOf(url).names()).toEqual(['list'])
})

test('of the clients that listen, only those whose own list changed are told', async () => {
  const consumers = { ...bot(), boss: holderOf('boss', { zoo: { scopes: ['admin'] } }) }
  const { url, gateway, configure } = await serveEditable({ consumers })
  const open = (key: string) => exchange(url, 'GET', { accept: 'text/event-stream', ...bearer(key) })
  const streams = [await open('key'), await open('boss')]
  configure({ consumers, servers: { zoo: { tools: { list: { scopes: ['admin'] } } } } })
  await gateway.reload()
  await gateway.close()
  await Promise.all(streams.map(({ ended }) => ended))
  expect(streams.map((stream) => stream.events().length)).toEqual([1, 0])
})
