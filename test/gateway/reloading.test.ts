import { rmSync } from 'node:fs'
import type { ServerResponse } from 'node:http'
import { describe, expect, test } from 'vitest'
import { json, startBackend, write } from '../support/backend.ts'
import { clientOf, envelopeOf } from '../support/client.ts'
import { bearer, holderOf } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { tally, times } from '../support/statuses.ts'
import { offering, serveEditable } from './support.ts'

type Served = Awaited<ReturnType<typeof serveEditable>>

const excluding = (name: string) => ({ servers: { zoo: { apis: { zoo: { exclude: [name] } } } } })

test.each<[string, (served: Served) => unknown, string]>([
  ['a config that is not YAML', ({ write }) => write('ferrule.yaml', 'apis: ['), 'Not valid YAML'],
  ['an empty config', ({ write }) => write('ferrule.yaml', ''), 'ferrule.yaml'],
  ['a deleted config', ({ config }) => rmSync(config), 'There is no such file'],
  ['a pattern that matches nothing', ({ configure }) => configure(excluding('lsit')), 'matches no operation'],
  ['a missing document', ({ configure }) => configure({ api: { openapi: 'gone.json' } }), 'There is no such file'],
  ['a cut document', ({ write }) => write('zoo.json', '{"openapi":'), 'Not valid JSON'],
  ['a document without operations', ({ write }) => write('zoo.json', offering()), 'no longer has any operation'],
])('%s leaves the last good state serving, says so, and can be mended', async (_, spoil, words) => {
  const served = await serveEditable()
  spoil(served)
  await expect(served.gateway.reload()).rejects.toThrow(words)
  expect(envelopeOf((await served.mcp.call('list')).result).status).toBe(200)
  served.configure()
  served.write('zoo.json', offering('mended'))
  await expect.poll(served.mcp.names).toEqual(['mended'])
})

test('a bad config holds back no good document, nor a bad document a good config', async () => {
  const { write, configure, mcp } = await serveEditable()
  write('ferrule.yaml', 'apis: [')
  write('zoo.json', offering('one', 'two', 'three'))
  await expect.poll(mcp.names).toEqual(['one', 'two', 'three'])
  write('zoo.json', '{')
  configure(excluding('one'))
  await expect.poll(mcp.names).toEqual(['two', 'three'])
})

test('a document that renames an excluded operation is not served', async () => {
  const { write, configure, gateway, mcp } = await serveEditable()
  write('zoo.json', offering('list', 'purge'))
  configure(excluding('purge'))
  await gateway.reload()
  write('zoo.json', offering('list', 'purge_all'))
  await expect(gateway.reload()).rejects.toThrow('"purge" matches no operation')
  expect(await mcp.names()).toEqual(['list'])
})

test('a call in flight finishes, though its tool and its backend are gone', async () => {
  const { backend, mcp, gateway, configure, write: writeFile } = await serveEditable()
  const held = new Promise<ServerResponse>((resolve) => Object.assign(backend, { reply: resolve }))
  const calling = mcp.call('list')
  const response = await held
  writeFile('zoo.json', offering('other'))
  configure({ api: { base_url: (await startBackend()).url } })
  await gateway.reload()
  expect(await mcp.names()).toEqual(['other'])
  write(response, json({ late: true }))
  expect(envelopeOf((await calling).result).data).toEqual({ late: true })
})

test('counters survive, and meet a changed limit', async () => {
  const limited = (rate_limit: string) => ({ consumers: { bot: holderOf('key', { zoo: { rate_limit } }) } })
  const { url, configure, gateway } = await serveEditable(limited('3/hour'))
  const burst = () => tally(times(6, () => clientOf(url, bearer('key')).call('list')))
  expect(await burst()).toEqual({ 200: 3, 429: 3 })
  configure(limited('5/hour'))
  await gateway.reload()
  expect(await burst()).toEqual({ 200: 2, 429: 4 })
})

describe('a removed key stops', () => {
  const kept = { consumers: { kept: holderOf('kept') } }
  const both = { consumers: { ...kept.consumers, gone: holderOf('gone') } }
  const stalling = async () => ({ openapi: (await startBackend(() => {})).url, timeout: '10m' })

  test.each<[string, (served: Served) => unknown]>([
    ['in a plain edit', ({ configure }) => configure(kept)],
    ['while the document is broken', ({ configure, write }) => [write('zoo.json', '{'), configure(kept)]],
    ['though the same edit cannot be served', ({ configure }) => configure({ ...kept, ...excluding('lsit') })],
    ["while the same edit's document stalls", async ({ configure }) => configure({ ...kept, api: await stalling() })],
  ])('%s', async (_, edit) => {
    const served = await serveEditable(both)
    expect(await served.statusAs('gone')).toBe(200)
    await edit(served)
    await expect.poll(() => served.statusAs('gone')).toBe(401)
    expect(await served.statusAs('kept')).toBe(200)
  })

  test('when it goes with the whole of consumers, in an edit that cannot be served', async () => {
    const oauth = { issuer: (await startBackend()).url }
    const served = await serveEditable({ ...both, oauth })
    served.configure({ oauth, ...excluding('lsit') })
    await expect.poll(() => served.statusAs('gone'), { timeout: 5000 }).toBe(401)
  })

  test("while an earlier edit's document stalls, which holds up no later edit", async () => {
    const { configure, statusAs } = await serveEditable(both)
    const publisher = await startBackend(() => {})
    configure({ ...both, api: { openapi: publisher.url, timeout: '10m' } })
    await expect.poll(() => publisher.requests).toHaveLength(1)
    configure({ consumers: { added: holderOf('added') } })
    await expect.poll(async () => [await statusAs('gone'), await statusAs('added')]).toEqual([401, 200])
  })
})

test.each(OFFICIAL_CLIENTS)('%s is told that the list changed', async (kind) => {
  const { url, write } = await serveEditable()
  let [heard, edits] = [0, 0]
  const onChanged = () => {
    heard += 1
  }
  await connect(kind, { url }, { listChanged: { tools: { onChanged, debounceMs: 0 } } })
  // A client opens its stream some time after it has connected.
  const editAndCount = () => write('zoo.json', offering(`tool_${edits++}`)) && heard
  await expect.poll(editAndCount, { interval: 500 }).toBeGreaterThan(0)
})

test('100 reloads under load fail no call', async () => {
  const consumers = { bot: holderOf('key', { zoo: { rate_limit: '1000000/hour' } }) }
  const { url, gateway, write, configure, backend } = await serveEditable({ consumers })
  const mcp = clientOf(url, bearer('key'))
  const outcomes = new Set<unknown>()
  let isReloading = true
  const callers = times(8, async () => {
    while (isReloading) {
      const { result, raw } = await mcp.call('list')
      outcomes.add(result && !result.isError ? 'ok' : raw)
    }
  })
  for (let round = 1; round <= 100; round += 1) {
    write('zoo.json', offering('list', `tool_${round}`))
    configure({ consumers, api: { headers: { 'X-Round': round } } })
    await gateway.reload()
    expect(await mcp.names()).toEqual(['list', `tool_${round}`])
  }
  isReloading = false
  await Promise.all(callers)
  expect([...outcomes]).toEqual(['ok'])
  expect(new Set(backend.requests.map(({ headers }) => headers['x-round'])).size).toBeGreaterThan(50)
})
