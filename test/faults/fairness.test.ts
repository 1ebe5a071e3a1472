import type { ServerResponse } from 'node:http'
import { expect, test } from 'vitest'
import { json, write } from '../support/backend.ts'
import { clientOf, textOf } from '../support/client.ts'
import { bearer, holderOf, serveZoo } from '../support/gateway.ts'
import { start } from '../support/process.ts'
import { call, METHODS, MiB, twoApis } from './support.ts'

const consumers = { greedy: holderOf('greedy'), modest: holderOf('modest') }

test('one consumer cannot take all of the calls in flight, and has them back afterwards', async () => {
  const held: ServerResponse[] = []
  const { as, backend } = await serveZoo({ consumers, api: { max_calls_in_flight: 8 }, reply: (one) => held.push(one) })
  const refused: number[] = []
  const calls = Array.from({ length: 8 }, async () => {
    const { status } = await as(bearer('greedy')).call('list')
    if (status !== 200) refused.push(status)
  })
  await expect.poll(() => [held.length, refused]).toEqual([6, [503, 503]])
  backend.reply = json({})
  expect((await as(bearer('modest')).call('list')).status).toBe(200)
  for (const response of held) write(response, json({}))
  await Promise.all(calls)
  expect((await as(bearer('greedy')).call('list')).status).toBe(200)
})

async function serveOnHeap(megabytes: number, setup: Parameters<typeof twoApis>[0]) {
  const { backend, config } = await twoApis(setup)
  const env = { NODE_OPTIONS: `--max-old-space-size=${megabytes}` }
  const running = await start(['serve', '--config', config], { env })
  return { backend, running, url: `${running.origin}/zoo/mcp` }
}

test('messages that grow when parsed count as what they take, and are refused as results', async () => {
  const held: ServerResponse[] = []
  const { url, backend } = await serveOnHeap(384, { reply: (response) => held.push(response) })
  const mcp = clientOf(url, { 'mcp-protocol-version': '2025-06-18' })
  const args = `{"requestBody":[${'{},'.repeat(1_300_000)}{}]}`
  const refusals: string[] = []
  const calls = Array.from({ length: 16 }, async () => {
    const { status, result } = await mcp.call('upload', args)
    if (result.isError) refusals.push(`${status} ${textOf(result)}`)
  })
  await expect.poll(() => held.length + refusals.length, { timeout: 50_000 }).toBe(16)
  expect(held).not.toEqual([])
  expect(new Set(refusals)).toEqual(new Set([expect.stringMatching(/^200 .*max_total_request_size.*not carried out/)]))
  backend.reply = json({})
  for (const response of held) write(response, json({}))
  await Promise.all(calls)
  expect((await mcp.call('upload', args)).result.isError).toBeUndefined()
})

test('a batch of large reads fits a small heap, and each dropped result is logged as an error', async () => {
  const { url, running } = await serveOnHeap(128, {
    document: METHODS,
    api: { max_total_response_size: '256MiB' },
    reply: json({ text: 'x'.repeat(0.9 * MiB) }),
  })
  const { raw } = await clientOf(url).post(Array.from({ length: 100 }, (_, id) => call(id, 'get')))
  const dropped = JSON.parse(raw).filter(({ result }) => result.isError)
  expect(dropped.length).toBeGreaterThan(0)
  expect(dropped.length).toBeLessThan(100)
  expect(textOf(dropped[0].result)).toContain('max_unread_size')
  await expect.poll(() => running.stdout.match(/"outcome":"error"/g)?.length).toBe(dropped.length)
})
