import { expect, test } from 'vitest'
import { FORM_TYPE } from '../../src/base/media-type.ts'
import { holding } from '../protocol/peers.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { request } from '../support/messages.ts'
import { documentOf, takes } from '../support/openapi.ts'
import { times } from '../support/statuses.ts'
import { byteByByte, call, head, KiB, LONG_LIST, MiB, posted, serveCapped, upload } from './support.ts'

test.for([
  ['nothing', '', 408, 'request_timeout'],
  ['half its headers', 'POST /zoo/mcp HTTP/1.1\r\nhost: loc', 408, 'request_timeout'],
  ['half its body', posted(call(1, 'post')).slice(0, -5), 408, 'request_timeout'],
  ['endless headers', head(`cookie: ${'x'.repeat(20 * KiB)}`), 431, 'max-http-header-size'],
  ['no HTTP', 'EHLO localhost\r\n', 400, 'not an HTTP'],
] as const)('a client that sends %s is told why it is cut off', async ([, bytes, status, reason]) => {
  const { open, backend } = await serveCapped({ limits: { request_timeout: '200ms' } })
  const raw = (await open()).read()
  raw.socket.write(bytes)
  await raw.closed
  expect(raw.statuses()).toEqual([status])
  expect(raw.text).toContain(reason)
  expect(backend.requests).toEqual([])
})

test('a message that comes a byte at a time takes no more memory than its size', async () => {
  const { open, backend } = await serveCapped()
  const raw = (await open()).read()
  raw.socket.write(head('transfer-encoding: chunked') + byteByByte(JSON.stringify(call(1, 'upload', upload(MiB)))))
  await expect.poll(raw.statuses).toEqual([200])
  expect(backend.requests[0]?.text).toHaveLength(MiB + 2)
})

test('unfinished messages hold max_total_request_size at most, small calls go on, and leaving frees it', async () => {
  const { open, mcp } = await serveCapped({ limits: { max_total_request_size: '2MiB' } })
  const senders = await Promise.all(times(30, async () => (await open()).read()))
  for (const { socket } of senders) socket.write(posted(call(1, 'upload', upload(1.5 * MiB))).slice(0, -1))
  const refused = () => senders.filter(({ text }) => /^HTTP\/1.1 503.*\(max_total_request_size\)/s.test(text))
  await expect.poll(() => refused().length).toBeGreaterThanOrEqual(29)
  expect((await mcp.call('upload', upload(KiB))).status).toBe(200)

  for (const { socket } of senders) socket.resetAndDestroy()
  await expect.poll(async () => (await mcp.call('upload', upload(1.9 * MiB))).status).toBe(200)
})

test('a message counts for as long as its call lasts, though its client has left', async () => {
  const { reply, arrived, release } = holding()
  const { open, farm } = await serveCapped({
    limits: { max_total_request_size: '2MiB' },
    reply,
  })
  const { socket, closed } = (await open()).read()
  socket.end(posted(call(1, 'upload', upload(1.5 * MiB))))
  await closed
  await arrived()
  const status = async () => (await farm.call('upload', upload(MiB))).status
  expect(await status()).toBe(503)
  release()
  await expect.poll(status).toBe(200)
})

test('a small message that makes a large request counts with it', async () => {
  const document = documentOf({ 'POST /forms': { operationId: 'fill', ...takes({ type: 'object' }, FORM_TYPE) } })
  const { mcp, backend } = await serveCapped({ document, limits: { max_total_request_size: '2MiB' }, reply: () => {} })
  const requestBody = { ['k'.repeat(2 * KiB)]: Array(2 * KiB).fill(1) }
  const stalled = mcp.call('fill', { requestBody })
  await expect.poll(() => backend.requests.length).toBe(1)
  expect((await mcp.call('fill', { requestBody })).error.message).toContain('(max_total_request_size)')
  await backend.stop()
  await stalled
})

test('calls go on when the reader of the log stalls, and when it leaves', async () => {
  const { mcp, running } = await serveCapped()
  for (const misbehave of ['pause', 'destroy'] as const) {
    running.child.stdout[misbehave]()
    for (let count = 0; count < 30; count += 1) await mcp.post(times(100, (id) => call(id, 'unknown')))
    expect(envelopeOf((await mcp.call('get')).result).status).toBe(200)
  }
})

test('clients that do not read hold max_unread_size at most, and are cut off', async () => {
  const body = 'x'.repeat(9 * MiB)
  const { open, mcp, farm, backend } = await serveCapped({
    limits: { max_unread_size: '12MiB', request_timeout: '2s' },
    reply: { body },
  })
  for (let count = 1; count <= 16; count += 1) {
    ;(await open()).socket.write(posted(call(count, 'get')))
    await expect.poll(() => backend.requests.length).toBe(count)
  }
  const dropped = /\(max_unread_size\)\. The request may have been carried out/
  await expect
    .poll(async () => {
      ;(await open()).socket.write(posted(call(0, 'get')))
      return textOf((await mcp.call('post')).result).slice(0, 500)
    })
    .toMatch(dropped)
  expect(envelopeOf((await farm.call('get')).result).status).toBe(200)
  await expect.poll(async () => (await mcp.call('get')).raw.length, { interval: 250 }).toBeGreaterThan(body.length)
})

test('a batch cannot multiply the tool list past max_unread_size', async () => {
  const { mcp } = await serveCapped({ ...LONG_LIST, limits: { max_unread_size: '4MiB' } })
  for (const _round of [1, 2]) {
    const replies = JSON.parse((await mcp.post(times(100, (id) => request(id, 'tools/list')))).raw)
    expect(replies.filter(({ result }) => result)).toHaveLength(4)
    expect(replies.filter(({ error }) => error?.message.includes('(max_unread_size)'))).toHaveLength(96)
  }
})

test('pipelined requests are answered one at a time, in order, and a flood of them gets 503', async () => {
  const { open, mcp } = await serveCapped({ ...LONG_LIST, limits: { max_unread_size: '4MiB' } })
  const deaf = await open()
  deaf.socket.write(posted(request(1, 'tools/list')).repeat(5000))
  expect(await mcp.list()).toHaveLength(6)

  const raw = (await open()).read()
  raw.socket.write(times(200, (id) => posted(id < 10 ? request(id, 'tools/list') : call(id, 'get'))).join(''))
  await expect.poll(() => raw.statuses().length, { interval: 200 }).toBe(200)
  const ids = Array.from(raw.text.matchAll(/"id":(\d+),"result"/g), ([, id]) => Number(id))
  expect(ids.slice(0, 129)).toEqual(times(129, (id) => id))
  expect(raw.statuses().filter((status) => status === 503)).toHaveLength(200 - ids.length)
  expect(ids.length).toBeLessThan(200)
})

test('max_streams refuses by name, and a client that vanishes gives back its streams, pipelined ones too', async () => {
  const { open, backend } = await serveCapped({ limits: { max_streams: 1 }, reply: () => {} })
  const listen = head('accept: text/event-stream\r\nmcp-protocol-version: 2025-11-25').replace('POST', 'GET')
  const ask = async (bytes: string) => {
    const raw = (await open()).read()
    raw.socket.write(bytes)
    await expect.poll(() => raw.text).toMatch(/event-stream|max_streams/)
    return raw
  }
  const first = await ask(listen)
  expect((await ask(listen)).text).toMatch(/^HTTP\/1.1 503.*\(max_streams\)/s)
  first.socket.resetAndDestroy()

  const behindCall = await open()
  behindCall.socket.write(posted(call(1, 'get')) + listen)
  await expect.poll(() => backend.requests.length).toBe(1)
  behindCall.socket.resetAndDestroy()
  await expect.poll(async () => (await ask(listen)).statuses()).toEqual([200])
})

test('a connection past max_connections gets 503, until another closes', async () => {
  const { open, mcp } = await serveCapped({ limits: { max_connections: 3 } })
  const held = await Promise.all(times(3, open))
  const [silent, { status, error }] = [(await open()).read(), await mcp.call('get')]
  expect([status, error.message]).toEqual([503, 'Too many connections are open (max_connections).'])
  await silent.closed
  held[0]?.socket.destroy()
  await expect.poll(async () => (await mcp.call('get')).status).toBe(200)
})
