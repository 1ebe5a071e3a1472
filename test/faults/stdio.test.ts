import { expect, test } from 'vitest'
import { serveStdio } from '../protocol/peers.ts'
import type { Setup } from '../support/gateway.ts'
import { request } from '../support/messages.ts'
import { times } from '../support/statuses.ts'
import { CAPPED, call, LONG_LIST, METHODS, MiB, upload } from './support.ts'

const serveCapped = ({ server = {}, ...setup }: Setup = {}) =>
  serveStdio({ document: METHODS, servers: { zoo: server }, ...setup }, CAPPED)

const namingSetting = (replies: { error?: { message: string } }[], setting: string) =>
  replies.filter(({ error }) => error?.message.includes(`(${setting})`))

test('a line far past max_request_size is refused once, and the next is served', async () => {
  const { stdin, send, finish } = await serveCapped()
  const block = Buffer.alloc(MiB, 'x')
  for (let count = 0; count < 200; count += 1) stdin.write(block)
  stdin.write('\n')
  send(request(1, 'ping'))
  expect(await finish()).toMatchObject([
    { error: { message: expect.stringContaining('(max_request_size)') } },
    { id: 1, result: {} },
  ])
})

test('a flood of calls gets an answer each, and no more than max_calls_in_flight are sent', async () => {
  const { backend, send, received, finish } = await serveCapped({ api: { max_calls_in_flight: 8 }, reply: () => {} })
  send(...times(5000, (id) => call(id, 'post')))
  await expect.poll(() => [backend.requests.length, received().length], { interval: 200 }).toEqual([8, 4992])
  await backend.stop()
  const all = await finish()
  expect(new Set(all.map(({ id }) => id)).size).toBe(5000)
  expect(namingSetting(all, 'max_calls_in_flight')).toHaveLength(4992)
})

test('large messages in progress hold max_total_request_size at most', async () => {
  const { backend, send, received } = await serveCapped({ limits: { max_total_request_size: '8MiB' }, reply: () => {} })
  for (let id = 0; id < 100; id += 1) send(call(id, 'upload', upload(MiB)))
  await expect.poll(() => namingSetting(received(), 'max_total_request_size').length).toBe(96)
  expect(received().map(({ id }) => id)).toEqual(times(96, (index) => index + 4))
  await expect.poll(() => backend.requests.length).toBe(4)
})

test('a flood of tool lists holds max_unread_size at most, and reading gives it back', async () => {
  const { send, received, finish } = await serveCapped({ ...LONG_LIST, limits: { max_unread_size: '4MiB' } })
  send(...times(500, (id) => request(id, 'tools/list')))
  await expect.poll(() => received().length, { interval: 200 }).toBe(500)
  expect(namingSetting(received(), 'max_unread_size').length).toBeGreaterThan(450)
  send(request(500, 'tools/list'))
  expect((await finish()).at(-1).result.tools).toHaveLength(6)
})

test('it exits cleanly when its client stops reading for good', async () => {
  const { running, send } = await serveCapped(LONG_LIST)
  running.child.stdout.destroy()
  send(request(1, 'tools/list'))
  expect(await running.closed).toBe(0)
})
