import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { type CannedReply, json, type Reply } from '../support/backend.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { callOnce, serveZoo } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'

const hex = (digits: string) => Buffer.from(digits, 'hex')
const typed = (type: string | undefined, body: string | Buffer): CannedReply => ({
  headers: type ? { 'content-type': type } : {},
  body,
})
const resultOf = async (reply: Reply, method = 'GET', api = {}) =>
  (await callOnce(`${method} /x`, {}, {}, { reply, api })).result

test('the envelope is compact JSON in one text block, with every token as the backend wrote it', async () => {
  const result = await resultOf(json('{\n  "2": [9007199254740993, 1.0, 1E400],\n  "1": "é \\u00e9\\""\n}\n', 201))
  const data = '{"2":[9007199254740993,1.0,1E400],"1":"é \\u00e9\\""}'
  const text = `{"status":201,"statusText":"Created","headers":{"content-type":"application/json"},"data":${data}}`
  expect([result.content, result.structuredContent]).toEqual([[{ type: 'text', text }], undefined])
})

test.each([
  ['GET', 200, false],
  ['GET', 304, false],
  ['GET', 400, true],
  ['GET', 503, true],
  ['POST', 202, false],
  ['POST', 304, true],
  ['DELETE', 204, false],
  ['DELETE', 404, true],
])('a %s answered with %i is an error: %s', async (method, status, isError) => {
  const result = await resultOf({ status }, method)
  expect([Boolean(result.isError), envelopeOf(result)]).toMatchObject([isError, { status, data: null }])
})

test('a missing reason phrase is filled in', async () => {
  const result = await resultOf((response) => response.socket?.end('HTTP/1.1 404 \r\ncontent-length: 0\r\n\r\n'))
  expect(envelopeOf(result).statusText).toBe('Not Found')
})

test.each([
  ['application/json', 'false', false],
  ['application/json', '"a"', 'a'],
  ['application/json', '', null],
  ['application/json', '\ufeff{"a":1}', { a: 1 }],
  ['application/json', '{"a":1},"b":{', '{"a":1},"b":{'],
  ['application/json', '<h1>Down</h1>', '<h1>Down</h1>'],
  ['Application/Problem+JSON; charset="UTF-8"', '["🐦"]', ['🐦']],
  ['application/x-amz-json-1.1', '{}', {}],
  ['application/json; charset=iso-8859-1', hex('22e922'), 'é'],
  ['application/json; charset=ISO-8859-1', '"é"', 'é'],
  ['text/plain; charset=ISO-8859-1', 'é', 'Ã©'],
  ['text/plain; charset=utf8mb4', 'é', 'é'],
  ['application/json; charset=utf-16le', Buffer.from('[1]', 'utf16le'), [1]],
  ['application/json; charset=utf-16le', Buffer.from('["é"]', 'utf16le'), ['é']],
  ['application/x-ndjson', '{}\n{}\n', '{}\n{}\n'],
  ['text/plain', '{"a":1}', '{"a":1}'],
  ['text/plain', ' 007\r\n', ' 007\r\n'],
  ['text/plain; charset=windows-1252', hex('8093e994'), '€“é”'],
  ['text/csv; charset=Shift_JIS', hex('92b9'), '鳥'],
  ['text/plain; charset=utf-16', hex('fffee900'), 'é'],
  ['text/plain; charset=UTF-16', hex('feff00e9'), 'é'],
  ['application/xml', '<a>é</a>', '<a>é</a>'],
  ['image/svg+xml', '<svg/>', '<svg/>'],
  ['application/x-pem-file', '-----BEGIN', '-----BEGIN'],
  [undefined, 'né', 'né'],
  [undefined, '12', '12'],
  [undefined, '[1]', [1]],
  ['*', '{"a":1}', { a: 1 }],
])('%s: %j gives the data %j', async (type, body, data) => {
  const result = await resultOf(typed(type, body))
  expect([result.content.length, envelopeOf(result).data]).toEqual([1, data])
})

describe('a binary body', () => {
  const bytes = hex('00ff10')
  const resource = (mimeType: string, blob = 'AP8Q') => ({ type: 'resource', resource: { mimeType, blob } })
  const BODIES = [
    ['image/png; q=1', bytes, { type: 'image', mimeType: 'image/png', data: 'AP8Q' }],
    ['image/jpg', bytes, { type: 'image', mimeType: 'image/jpeg' }],
    ['image/tiff', bytes, resource('image/tiff')],
    ['image/heic', bytes, resource('image/heic')],
    ['audio/mpeg', bytes, { type: 'audio', mimeType: 'audio/mpeg', data: 'AP8Q' }],
    ['video/mp4', bytes, resource('video/mp4')],
    ['application/pdf', '%PDF', resource('application/pdf', 'JVBERg==')],
    ['application/vnd.ms-excel', bytes, resource('application/vnd.ms-excel')],
    ['text/plain', bytes, resource('text/plain')],
    ['text/plain; charset=utf-32', hex('61000000'), resource('text/plain', 'YQAAAA==')],
    [undefined, bytes, resource('application/octet-stream')],
  ] as const

  test.each(OFFICIAL_CLIENTS)('comes to %s in a block of its own', async (kind) => {
    const { url, backend } = await serveZoo()
    const client = await connect(kind, { url })
    for (const [type, body, block] of BODIES) {
      backend.reply = typed(type, body)
      const result = await client.callTool({ name: 'list' })
      expect([envelopeOf(result).data, result.content.slice(1)]).toMatchObject([null, [block]])
    }
  })
})

describe('a compressed body', () => {
  const body = Buffer.from('{"a":"é"}')
  const coded = (coding: string, bytes: Buffer) => ({ ...json('', 200, { 'content-encoding': coding }), body: bytes })

  test.each([
    ['gzip', gzipSync(body)],
    ['X-GZIP', gzipSync(body)],
    ['br', brotliCompressSync(body)],
    ['deflate', deflateSync(body)],
    ['deflate', deflateRawSync(body)],
    ['gzip, br', brotliCompressSync(gzipSync(body))],
    ['gzip,', gzipSync(body)],
    ['identity', body],
    ['UTF-8', body],
  ])('is decoded from %s', async (coding, bytes) => {
    const { headers, data } = envelopeOf(await resultOf(coded(coding, bytes)))
    expect([headers, data]).toEqual([{ 'content-type': 'application/json' }, { a: 'é' }])
  })

  test.each([
    ['gzip', gzipSync(body).subarray(0, -9), /decode/],
    ['br', brotliCompressSync(body).subarray(0, -2), /decode/],
    ['compress', body, /decode/],
    ['gzip', gzipSync(Buffer.alloc(1025)), /max_response_size/],
  ])('in %s is an error when it cannot be had whole', async (coding, bytes, reason) => {
    const result = await resultOf(coded(coding, bytes), 'GET', { max_response_size: '1KiB' })
    expect([result.isError, textOf(result)]).toEqual([true, expect.stringMatching(reason)])
  })
})

test('JSON nested past the limit is left out, and the write may have taken effect', async () => {
  const result = await resultOf(json('['.repeat(129) + ']'.repeat(129)), 'POST')
  const note = expect.stringMatching(/may have taken effect.*max_json_depth/)
  expect([result.isError, envelopeOf(result)]).toMatchObject([true, { note, data: null }])
})

describe("the envelope's headers", () => {
  const keptOf = async (names: string) => {
    const headers = Object.fromEntries(names.split(/\s+/).map((name) => [name, 'x-hop']))
    return Object.keys(envelopeOf(await resultOf({ headers, body: 'a' })).headers)
  }

  test('keep what an agent can use', async () => {
    const names = `link location etag last-modified retry-after allow content-disposition x-total-count x-next-page-token
      x-ms-continuation ratelimit-policy x-ratelimit-remaining-tokens x-request-id idempotency-key deprecation`
    expect(await keptOf(names)).toEqual(names.split(/\s+/))
  })

  test('leave out cookies, credentials, hop-by-hop headers and boilerplate', async () => {
    const names = `set-cookie authorization x-api-key x-app-key x-auth-token x-csrf-token x-session-id x-next-refresh-token
      connection x-hop keep-alive proxy-authenticate date server vary cache-control strict-transport-security
      content-security-policy access-control-allow-origin x-frame-options x-powered-by cf-ray x-nextjs-cache`
    expect(await keptOf(names)).toEqual([])
  })

  test('join repeated ones, and give the length that a HEAD asks for', async () => {
    const headers = { link: ['<a>', '<b>'], 'content-length': '70', 'content-encoding': 'gzip' }
    expect(envelopeOf(await resultOf({ headers }, 'HEAD')).headers).toEqual({
      link: '<a>, <b>',
      'content-length': '70',
    })
  })
})

test.each([
  [200, json(Array(30_000).fill('kite'))],
  [500, json(Array(30_000).fill('kite'))],
  [500, typed('text/plain', 'kite'.repeat(30_000))],
])('a shortened %i says how to read on', async (status, reply) => {
  const { mcp } = await serveZoo({ server: { discovery: 'search' }, reply: { ...reply, status } })
  const { note } = envelopeOf((await mcp.call('call_read_tool', { name: 'list' })).result)
  expect([note.includes('Shown: the first'), note.includes('read_result')]).toEqual([true, true])
})
