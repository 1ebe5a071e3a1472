import { describe, expect, test } from 'vitest'
import { json } from '../support/backend.ts'
import { envelopeOf } from '../support/client.ts'
import { request } from '../support/messages.ts'
import { holding, serveStdio } from './peers.ts'

const ping = (id: unknown) => JSON.stringify(request(id, 'ping'))
const pong = (id: unknown) => ({ jsonrpc: '2.0', id, result: {} })
const list = (id: unknown) => request(id, 'tools/call', { name: 'list' })

test.each([
  ['CRLF', `${ping(1)}\r\n${ping(2)}\r\n`],
  ['blank lines', `\n \t\r\n${ping(1)}\n\n${ping(2)}\n\n`],
  ['no newline at the end', `${ping(1)}\n${ping(2)}`],
  ['a byte order mark', `\ufeff${ping(1)}\n${ping(2)}\n`],
])('input with %s is read like any other', async (_, input) => {
  const stdio = await serveStdio()
  stdio.stdin.write(input)
  expect(await stdio.finish()).toEqual([pong(1), pong(2)])
})

test('a line may be split anywhere, even within a character', async () => {
  const stdio = await serveStdio()
  const bytes = Buffer.from(`${ping(1)}\n${ping('🐦')}\n`)
  const middle = bytes.indexOf('🐦') + 2
  stdio.stdin.write(bytes.subarray(0, middle))
  await stdio.answerTo(1)
  stdio.stdin.write(bytes.subarray(middle))
  expect(await stdio.finish()).toEqual([pong(1), pong('🐦')])
})

test('bytes that are not UTF-8 are refused', async () => {
  const stdio = await serveStdio()
  stdio.stdin.write(`${ping('é')}\n`, 'latin1')
  expect(await stdio.finish()).toMatchObject([{ error: { code: -32700, message: expect.stringContaining('UTF-8') } }])
})

describe.each([
  ['max_request_size', JSON.stringify('x'.repeat(300_000))],
  ['max_json_depth', `${'['.repeat(200)}${']'.repeat(200)}`],
])('a line past %s', (setting, value) => {
  const params = `"params":{"id":8,"name":"add","arguments":{"a":${value},"id":9}}`

  test('is refused under its own id, wherever that stands, and the next line is read', async () => {
    const stdio = await serveStdio({ limits: { max_request_size: '100KiB' } })
    stdio.send(
      `{"jsonrpc":"2.0","id":1,"method":"tools/call",${params}}`,
      `{"method":"tools/call",${params},"jsonrpc":"2.0","id":2}\r`,
      `{"method": "tools/call", ${params}, "id": "three", "jsonrpc": "2.0"}`,
      `{"jsonrpc":"2.0","method":"tools/call",${params}}`,
      ping(5),
    )
    const error = { message: expect.stringContaining(setting) }
    expect(await stdio.finish()).toMatchObject([...[1, 2, 'three', null].map((id) => ({ id, error })), pong(5)])
  })
})

test('a slow call holds up no other', async () => {
  const held = holding()
  const stdio = await serveStdio({ reply: held.reply })
  stdio.send(list(1), ping(2))
  expect(await stdio.answerTo(2)).toEqual(pong(2))
})

test.each([
  ['stdin ends', (stdio: Awaited<ReturnType<typeof serveStdio>>) => stdio.stdin.end()],
  ['SIGTERM comes', (stdio: Awaited<ReturnType<typeof serveStdio>>) => stdio.running.child.kill('SIGTERM')],
])('when %s, the calls in flight are answered before the exit', async (_, stop) => {
  const held = holding()
  const stdio = await serveStdio({ reply: held.reply })
  stdio.send(list(1), list(2))
  await held.arrived(2)
  stop(stdio)
  held.release()
  expect(await stdio.running.closed).toBe(0)
  expect(stdio.received().map(({ result }) => envelopeOf(result).status)).toEqual([200, 200])
})

test('when the client stops reading, the process exits quietly', async () => {
  const stdio = await serveStdio()
  stdio.running.child.stdout.destroy()
  stdio.send(ping(1))
  expect([await stdio.running.closed, stdio.running.stderr]).toEqual([0, ''])
})

test('stdout holds whole messages and nothing else; the log goes to stderr', async () => {
  const data = { text: 'é\n\u2028🐦'.repeat(20_000) }
  const stdio = await serveStdio({ reply: json(JSON.stringify(data, undefined, 2)) })
  stdio.send(...Array.from({ length: 20 }, (_, id) => list(id)))
  expect((await stdio.finish()).map(({ result }) => envelopeOf(result).data)).toEqual(Array(20).fill(data))
  expect(stdio.running.stderr.match(/"tool":"list"/g)).toHaveLength(20)
})

test.each(['pause', 'destroy'] as const)(
  'a client may %s stderr: it gets its answers, and the process exits',
  async (how) => {
    const stdio = await serveStdio()
    stdio.running.child.stderr[how]()
    stdio.send(...Array.from({ length: 5000 }, (_, id) => request(id, 'tools/call', { name: 'absent' })))
    await stdio.sync()
    expect(await stdio.finish()).toHaveLength(5000)
  },
)
