import { describe, expect, test } from 'vitest'
import { serveZoo } from '../support/gateway.ts'
import {
  initialize,
  LEGACY,
  MODERN,
  mirroring,
  modern,
  notification,
  request,
  reserved,
  stating,
} from '../support/messages.ts'
import { serveStdio } from './peers.ts'

const serverInfo = { name: 'ferrule', version: expect.stringMatching(/^\d+\.\d+\.\d+/) }
const capabilities = { tools: { listChanged: true } }
const complete = { resultType: 'complete', _meta: { [reserved('serverInfo')]: serverInfo } }
const caching = { ttlMs: 5000, cacheScope: 'private' }
const supported = [MODERN, ...LEGACY]

describe('the handshake', () => {
  test.each([
    ...LEGACY.map((revision) => [revision, revision]),
    ...[MODERN, '2099-01-01', '1.0', 7, undefined].map((unknown) => [unknown, '2025-11-25']),
  ])('answers %s with %s, and no session', async (asked, protocolVersion) => {
    const { result, headers } = await (await serveZoo()).mcp.post(initialize(asked))
    expect(result).toEqual({ protocolVersion, capabilities, serverInfo, instructions: expect.any(String) })
    expect(headers.has('mcp-session-id')).toBe(false)
  })

  test.each(LEGACY)('is not needed in %s, whose results have no modern members', async (revision) => {
    const { mcp } = await serveZoo()
    const membersOf = async (method: string, params?: object) =>
      Object.keys((await mcp.post(request(1, method, params), stating(revision))).result)
    expect(await membersOf('tools/call', { name: 'list' })).toEqual(['content'])
    expect(await membersOf('tools/list')).toEqual(['tools'])
    expect(await membersOf('ping')).toEqual([])
  })
})

describe(MODERN, () => {
  test.each([
    [
      'server/discover',
      {},
      { supportedVersions: supported, capabilities, instructions: expect.any(String), ...caching },
    ],
    ['tools/list', {}, { tools: expect.any(Array), ...caching }],
    ['tools/call', { name: 'list' }, { content: expect.any(Array) }],
  ])('answers %s', async (method, params, members) => {
    const message = modern(1, method, params)
    const { result } = await (await serveZoo()).mcp.post(message, mirroring(message))
    expect(result).toEqual({ ...members, ...complete })
  })

  test.each(['initialize', 'ping', 'logging/setLevel', 'resources/list'])('has no %s', async (method) => {
    const message = modern(1, method)
    const answer = await (await serveZoo()).mcp.post(message, mirroring(message))
    expect(answer).toMatchObject({ status: 404, id: 1, error: { code: -32601 } })
  })

  test.each([
    ['protocolVersion', undefined],
    ['protocolVersion', 2026],
    ['clientCapabilities', undefined],
    ['clientCapabilities', []],
  ])('refuses a _meta whose %s is %j', async (key, value) => {
    const message = modern(1, 'tools/list', {}, { [reserved(key)]: value })
    const answer = await (await serveZoo()).mcp.post(message, mirroring(message))
    expect(answer).toMatchObject({ status: 400, id: 1, error: { code: -32602, message: expect.stringContaining(key) } })
  })

  const call = modern(1, 'tools/call', { name: 'list' })

  test.each([
    ['mcp-protocol-version', undefined],
    ['mcp-protocol-version', '2025-11-25'],
    ['mcp-method', undefined],
    ['mcp-method', 'tools/list'],
    ['mcp-method', 'Tools/Call'],
    ['mcp-method', `=?base64?${btoa('tools/call')}?=`],
    ['mcp-name', undefined],
    ['mcp-name', 'add'],
    ['mcp-name', `=?base64?${btoa('add')}?=`],
    ['mcp-name', '=?base64?bGlzdA?='],
    ['mcp-name', '=?base64?bGl!zdA==?='],
    ['mcp-name', '=?BASE64?bGlzdA==?='],
  ])('refuses a call whose header %s is %s', async (name, value) => {
    const { mcp, backend } = await serveZoo()
    const answer = await mcp.post(call, mirroring(call, { [name]: value }))
    expect(answer).toMatchObject({ status: 400, error: { code: -32020, message: expect.stringContaining(name) } })
    expect(backend.requests).toEqual([])
  })

  test('decodes a name in base64', async () => {
    const { mcp, backend } = await serveZoo()
    await mcp.post(call, mirroring(call, { 'mcp-name': '=?base64?bGlzdA==?=' }))
    expect(backend.requests).toHaveLength(1)
  })
})

describe('a revision that is not served', () => {
  const requested = '1999-01-01'
  const error = { code: -32022, data: { supported, requested } }
  const inMeta = modern(1, 'tools/list', {}, { [reserved('protocolVersion')]: requested })

  test.each([
    ['a modern request', inMeta],
    ['a legacy request', request(1, 'tools/list')],
    ['a notification', notification('notifications/initialized')],
    ['a batch', [request(1, 'ping')]],
  ])('gets 400 and the list of those that are, in %s', async (_, message) => {
    expect(await (await serveZoo()).mcp.post(message, stating(requested))).toMatchObject({ status: 400, error })
  })

  test('gets the same list on stdio', async () => {
    const stdio = await serveStdio()
    stdio.send(inMeta)
    expect(await stdio.finish()).toMatchObject([{ id: 1, error }])
  })
})

describe.each([
  ['2024-11-05', { type: 'resource', resource: { uri: expect.any(String), mimeType: 'audio/wav', blob: 'UklGRg==' } }],
  ['2025-03-26', { type: 'audio', mimeType: 'audio/wav', data: 'UklGRg==' }],
])('audio for a client of %s', (revision, block) => {
  const reply = { headers: { 'content-type': 'audio/wav' }, body: 'RIFF' }
  const call = request(1, 'tools/call', { name: 'list' })
  const content = [{ type: 'text', text: expect.stringContaining('"status":200') }, block]

  test('over HTTP', async () => {
    expect((await (await serveZoo({ reply })).mcp.post(call, stating(revision))).result).toEqual({ content })
  })

  test('over stdio', async () => {
    const stdio = await serveStdio({ reply })
    stdio.send(initialize(revision), call)
    expect((await stdio.answerTo(1)).result).toEqual({ content })
  })
})
