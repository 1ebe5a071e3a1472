import type { ServerResponse } from 'node:http'
import { createServer } from 'node:net'
import { brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { json, listen, type Reply, write } from '../support/backend.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { serveZoo } from '../support/gateway.ts'
import { times } from '../support/statuses.ts'
import { byteByByte, METHODS, MiB, serveCapped, WRITES } from './support.ts'

const OK = 'HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\n'
const sends = (bytes: string) => (response: ServerResponse) => response.socket?.end(bytes)
const coded = (coding: string, body: Buffer) => ({ headers: { 'content-encoding': coding }, body })

function drip(response: ServerResponse) {
  const dripping = setInterval(() => response.write(' '), 20)
  response.on('close', () => clearInterval(dripping))
}

function pour(response: ServerResponse) {
  const more = () => response.write(Buffer.alloc(MiB))
  response.on('drain', more)
  more()
}

const FAULTS: [string, Reply, RegExp][] = [
  ['resets', (response) => response.socket?.resetAndDestroy(), /broke off/],
  ['closes', sends(''), /broke off/],
  ['speaks no HTTP', sends('220 ready\r\n'), /broke off/],
  ['stops in its headers', sends(OK), /broke off/],
  ['sends less than its length', sends(`${OK}content-length: 99\r\n\r\nshort`), /broke off/],
  ['states two lengths', sends(`${OK}content-length: 1\r\ncontent-length: 2\r\n\r\nab`), /broke off/],
  [
    'leaves out its last chunk',
    sends(`${OK}connection: close\r\ntransfer-encoding: chunked\r\n\r\n1\r\na\r\n`),
    /broke/,
  ],
  ['sends endless headers', sends(OK + 'x-more: more\r\n'.repeat(10_000)), /broke off/],
  ['switches protocols', sends('HTTP/1.1 101 Go\r\nconnection: upgrade\r\nupgrade: h2c\r\n\r\n'), /broke off/],
  ['stalls', () => {}, /did not answer within 1 s \(timeout\)/],
  ['drips', drip, /did not finish its answer within 1 s \(timeout\)/],
  ['never ends', pour, /\(max_response_size\)/],
  ['mislabels its coding', coded('gzip', Buffer.from('plain')), /does not decode/],
  ['cuts its gzip short', coded('gzip', gzipSync('x'.repeat(MiB)).subarray(0, -20)), /does not decode/],
]

test.for(FAULTS)('a backend that %s gets each write once, and is used again', async ([, reply, reason]) => {
  const timeout = reason.source.includes('timeout') ? '1s' : '15s'
  const { mcp, backend } = await serveZoo({ document: METHODS, api: { timeout, max_response_size: '1MiB' } })
  const callAll = () => Promise.all(['get', ...WRITES].map(async (tool) => (await mcp.call(tool)).result))
  // The fault meets connections that were kept alive, where a client is most tempted to try again.
  await callAll()
  Object.assign(backend, { reply, requests: [] })

  const results = await callAll()
  for (const [index, result] of results.entries()) {
    expect(result.isError).toBe(true)
    expect(textOf(result)).toMatch(reason)
    expect(textOf(result).includes('may have been carried out')).toBe(index > 0)
    expect(textOf(result)).not.toMatch(new RegExp(`127\\.0|${backend.port}`))
  }
  backend.reply = json({})
  expect((await callAll()).map((result) => envelopeOf(result).status)).toEqual([200, 200, 200, 200, 200])
  const count = (tool: string) => backend.requests.filter(({ method }) => method === tool.toUpperCase()).length
  expect(WRITES.map(count)).toEqual([2, 2, 2, 2])
})

test('a write to a backend that refuses connections is known to be unsent', async () => {
  const { mcp, backend } = await serveZoo({ document: METHODS })
  await backend.stop()
  expect(textOf((await mcp.call('post')).result)).toBe(
    'The backend could not be reached (ECONNREFUSED). Nothing was sent.',
  )
})

test('a write to a backend that never finishes its TLS handshake is known to be unsent', async () => {
  const { port } = await listen(createServer())
  const { mcp } = await serveZoo({ api: { base_url: `https://127.0.0.1:${port}`, timeout: '200ms' } })
  expect(textOf((await mcp.call('add')).result)).toMatch(/\(timeout\)\. Nothing was sent\.$/)
})

test('a read is sent again, once, when its connection closes as it is reused', async () => {
  const { mcp, backend } = await serveZoo({ document: METHODS })
  await mcp.call('get')
  backend.reply = (response) => {
    backend.reply = json({})
    response.socket?.destroy()
  }
  expect(envelopeOf((await mcp.call('get')).result).status).toBe(200)
  backend.reply = sends('')
  expect((await mcp.call('get')).result.isError).toBe(true)
  expect(backend.requests).toHaveLength(1 + 2 + 2)
})

test('bytes past the stated length never answer the next call', async () => {
  const answer = (text: string) => `${OK}content-length: ${text.length}\r\n\r\n${text}`
  const { mcp } = await serveZoo({
    document: METHODS,
    reply: (response) => response.socket?.write(answer('own') + answer('stray')),
  })
  for (const tool of ['get', ...WRITES]) expect(envelopeOf((await mcp.call(tool)).result).data).toBe('own')
})

test('an answer that comes a byte at a time takes no more memory than its size', async () => {
  const text = 'x'.repeat(1.5 * MiB)
  const { mcp } = await serveCapped({ reply: sends(`${OK}transfer-encoding: chunked\r\n\r\n${byteByByte(text)}`) })
  expect(envelopeOf((await mcp.call('get')).result).data).toHaveLength(text.length)
})

const quickBrotli = (bytes: Buffer) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } })

test.for([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['br', quickBrotli],
  ['gzip, br', (bytes: Buffer) => quickBrotli(gzipSync(bytes))],
] as const)('max_response_size counts a %s body after decoding', async ([coding, encode]) => {
  const { mcp, backend } = await serveZoo({ api: { max_response_size: '1MiB' } })
  const textFor = async (size: number) => {
    backend.reply = coded(coding, encode(Buffer.alloc(size, 'x')))
    return textOf((await mcp.call('list')).result)
  }
  for (const size of [100, MiB]) expect(JSON.parse(await textFor(size)).data).toHaveLength(size)
  expect(await textFor(MiB + 1)).toContain('(max_response_size)')
})

test('compression bombs hold up no call to another backend', async () => {
  const bombOf = (mebibytes: number) => coded('gzip', Buffer.concat(Array(mebibytes).fill(gzipSync(Buffer.alloc(MiB)))))
  const waiting: ServerResponse[] = []
  const { mcp, farm, backend } = await serveCapped({ reply: (response) => waiting.push(response) })
  const small = bombOf(32)
  const finished: string[] = []
  const calls = times(30, async () => finished.push(textOf((await mcp.call('get')).result)))
  await farm.call('get')
  await expect.poll(() => waiting.length).toBe(calls.length)

  for (const response of waiting) write(response, small)
  await farm.call('get')
  expect(finished.length).toBeLessThan(calls.length)
  await Promise.all(calls)
  backend.reply = bombOf(4096)
  for (const text of [...finished, textOf((await mcp.call('get')).result)])
    expect(text).toContain('(max_response_size)')
})

test('a stalled backend gets max_calls_in_flight calls, and the rest get 503 while another is served', async () => {
  const { mcp, farm, backend } = await serveCapped({ api: { max_calls_in_flight: 5 }, reply: () => {} })
  const stalled = times(5, () => mcp.call('post'))
  await expect.poll(() => backend.requests.length).toBe(5)

  for (const { status, headers, error } of await Promise.all(times(100, () => mcp.call('post')))) {
    expect([status, headers.get('retry-after')]).toEqual([503, '1'])
    expect(error.message).toContain('(max_calls_in_flight)')
  }
  expect(envelopeOf((await farm.call('get')).result).status).toBe(200)
  backend.server.closeAllConnections()
  await Promise.all(stalled)
  backend.reply = json({})
  expect((await mcp.call('post')).status).toBe(200)
  expect(backend.requests).toHaveLength(6)
})

test('by default the total of answers follows the heap', async () => {
  const { mcp, backend } = await serveCapped({})
  backend.reply = (response) => response.write(Buffer.alloc(9 * MiB))
  const answers: string[] = []
  const calls = times(12, async () => answers.push((await mcp.call('get')).raw))
  await expect.poll(() => answers[0]).toContain('(max_total_response_size)')
  backend.server.closeAllConnections()
  backend.reply = json({})
  await Promise.all(calls)
})

test('answers that never finish hold max_total_response_size at most, and give it back', async () => {
  const { mcp, backend } = await serveCapped({ api: { max_total_response_size: '2MiB' } })
  backend.reply = (response) => response.write(Buffer.alloc(1.5 * MiB))
  const refusals: string[] = []
  const calls = times(20, async (index) => {
    const { status, raw } = await mcp.call(index % 2 ? 'get' : 'post')
    if (raw.includes('(max_total_response_size)')) refusals.push(`${status} ${raw.includes('may have been')}`)
  })
  await expect.poll(() => refusals.length).toBeGreaterThanOrEqual(19)
  expect(new Set(refusals)).toEqual(new Set(['503 false', '200 true']))

  backend.reply = { body: 'x'.repeat(1.5 * MiB) }
  backend.server.closeAllConnections()
  await Promise.all(calls)
  expect(envelopeOf((await mcp.call('get')).result).data).toHaveLength(1.5 * MiB)
})
