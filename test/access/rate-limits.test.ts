import { expect, test } from 'vitest'
import { bearer, holderOf, type Setup, serveZoo } from '../support/gateway.ts'
import { tally, times } from '../support/statuses.ts'

async function serveLimited(rate_limit: string | undefined, server: Setup['server'] = {}) {
  const [ana, spare, ben] = ['ana', 'spare', 'ben'].map((key) => holderOf(key, { zoo: { rate_limit } }))
  const consumers = { ana: { ...ana, keys: [...ana.keys, ...spare.keys] }, ben }
  const { as, ...zoo } = await serveZoo({ consumers, server })
  return { ...zoo, ana: as(bearer('ana')), spare: as(bearer('spare')), ben: as(bearer('ben')) }
}

test("a subscription's limit is exact, covers all of a consumer's keys, and is its own", async () => {
  const { ana, spare, ben, backend } = await serveLimited('5/hour')
  expect(await tally(times(20, (i) => (i % 2 ? ana : spare).call('list')))).toEqual({ 200: 5, 429: 15 })
  expect(backend.requests).toHaveLength(5)
  const { headers, error } = await ana.call('list')
  expect(Number(headers.get('retry-after'))).toBeGreaterThan(3500)
  expect(error.message).toContain("Over the subscription's rate_limit of 5 in 3600 s.")
  expect((await ben.call('list')).status).toBe(200)
})

test('a call that one limit refuses does not use up the other', async () => {
  const { ana, ben } = await serveLimited('5/hour', { tools: { add: { rate_limit: '2/hour' } } })
  expect(await tally(times(20, () => ana.call('add')))).toEqual({ 200: 2, 429: 18 })
  expect(await tally(times(5, () => ana.call('list')))).toEqual({ 200: 3, 429: 2 })
  expect((await ben.call('add')).status).toBe(200)
})

test('only calls of operations count, by whichever tool they are made', async () => {
  const { ana } = await serveLimited('2/hour', { discovery: 'search', tools: { add: { scopes: ['write'] } } })
  const free = () => [
    ana.request('tools/list'),
    ana.request('ping'),
    ana.call('search_tools', { query: 'birds' }),
    ana.call('describe_tool', { name: 'list' }),
    ana.call('no_such_tool'),
    ana.call('add'),
  ]
  expect(await tally(free())).toEqual({ 200: 5, 403: 1 })
  const counted = times(4, (i) => (i % 2 ? ana.call('list') : ana.call('call_read_tool', { name: 'list' })))
  expect(await tally(counted)).toEqual({ 200: 2, 429: 2 })
  expect(await tally(free())).toEqual({ 200: 5, 403: 1 })
})

test('a window ends, though its caller keeps asking', async () => {
  const { ana, backend } = await serveLimited('1/second')
  await expect.poll(() => ana.call('list').then(() => backend.requests.length)).toBe(2)
})

test("callers without credentials share a tool's limit", async () => {
  const { mcp } = await serveZoo({ server: { tools: { list: { rate_limit: '3/hour' } } } })
  expect(await tally(times(5, () => mcp.call('list')))).toEqual({ 200: 3, 429: 2 })
})
