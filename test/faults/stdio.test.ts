import { expect, test } from 'vitest'
import type { Setup } from '../support/gateway.ts'
import { CLI, launch } from '../support/process.ts'
import { CAPPED, call, LONG_LIST, MiB, message, times, twoApis, upload } from './support.ts'

async function serveStdio(setup?: Setup) {
  const { backend, config } = await twoApis(setup)
  const running = launch(process.execPath, [CLI, 'serve', '--config', config, '--stdio', '--server', 'zoo'], CAPPED)
  const { stdin } = running.child
  stdin.on('error', () => {})
  const send = (...messages: object[]) => stdin.write(messages.map((one) => `${JSON.stringify(one)}\n`).join(''))
  const replies = () => (running.stdout.match(/.*\n/g) ?? []).map((line) => JSON.parse(line))
  async function finish() {
    stdin.end()
    expect(await running.closed).toBe(0)
    return replies()
  }
  return { ...running, backend, send, replies, finish }
}

const namingSetting = (replies: { error?: { message: string } }[], setting: string) =>
  replies.filter(({ error }) => error?.message.includes(`(${setting})`))

test('a line far past max_request_size is refused once, and the next is served', async () => {
  const { child, send, finish } = await serveStdio()
  const block = Buffer.alloc(MiB, 'x')
  for (let count = 0; count < 200; count += 1) child.stdin.write(block)
  child.stdin.write('\n')
  send(message(1, 'ping'))
  expect(await finish()).toMatchObject([
    { error: { message: expect.stringContaining('(max_request_size)') } },
    { id: 1, result: {} },
  ])
})

test('a flood of calls gets an answer each, and no more than max_calls_in_flight are sent', async () => {
  const { backend, send, replies, finish } = await serveStdio({ api: { max_calls_in_flight: 8 }, reply: () => {} })
  send(...times(5000, (id) => call(id, 'post')))
  await expect.poll(() => [backend.requests.length, replies().length], { interval: 200 }).toEqual([8, 4992])
  await backend.stop()
  const all = await finish()
  expect(new Set(all.map(({ id }) => id)).size).toBe(5000)
  expect(namingSetting(all, 'max_calls_in_flight')).toHaveLength(4992)
})

test('large messages in progress hold max_total_request_size at most', async () => {
  const { backend, send, replies } = await serveStdio({ limits: { max_total_request_size: '8MiB' }, reply: () => {} })
  for (let id = 0; id < 100; id += 1) send(call(id, 'upload', upload(MiB)))
  await expect.poll(() => namingSetting(replies(), 'max_total_request_size').length).toBe(96)
  expect(replies().map(({ id }) => id)).toEqual(times(96, (index) => index + 4))
  await expect.poll(() => backend.requests.length).toBe(4)
})

test('a flood of tool lists holds max_unread_size at most, and reading gives it back', async () => {
  const { send, replies, finish } = await serveStdio({ ...LONG_LIST, limits: { max_unread_size: '4MiB' } })
  send(...times(500, (id) => message(id, 'tools/list')))
  await expect.poll(() => replies().length, { interval: 200 }).toBe(500)
  expect(namingSetting(replies(), 'max_unread_size').length).toBeGreaterThan(450)
  send(message(500, 'tools/list'))
  expect((await finish()).at(-1).result.tools).toHaveLength(6)
})

test('it exits cleanly when its client stops reading for good', async () => {
  const { child, closed, send } = await serveStdio(LONG_LIST)
  child.stdout.destroy()
  send(message(1, 'tools/list'))
  expect(await closed).toBe(0)
})
