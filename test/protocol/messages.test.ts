import { describe, expect, test } from 'vitest'
import { serveZoo } from '../support/gateway.ts'
import { initialize, MODERN, mirroring, modern, notification, request, stating } from '../support/messages.ts'
import { serveStdio } from './peers.ts'

const call = (params: unknown) => JSON.stringify(request(1, 'tools/call', params as object))

/** The text, then the HTTP status, the code and the id of its refusal. */
const MALFORMED: [string, number, number, 1 | null][] = [
  ['{"jsonrpc":', 400, -32700, null],
  ['hello', 400, -32700, null],
  ['{"jsonrpc":"2.0","id":1,"method":"ping"} {}', 400, -32700, null],
  ['{"jsonrpc":"2.0","id":12345678901234567890,"method":"ping",}', 400, -32700, null],
  ['null', 400, -32600, null],
  ['7', 400, -32600, null],
  ['"ping"', 400, -32600, null],
  ['{}', 400, -32600, null],
  ['[]', 400, -32600, null],
  ['{"id":1,"method":"ping"}', 400, -32600, 1],
  ['{"jsonrpc":"1.0","id":1,"method":"ping"}', 400, -32600, 1],
  ['{"jsonrpc":"2.0","id":1}', 400, -32600, 1],
  ['{"jsonrpc":"2.0","id":1,"method":7}', 400, -32600, 1],
  ['{"jsonrpc":"2.0","id":1,"method":"ping","params":"x"}', 400, -32600, 1],
  ...['null', 'true', '1.5', '{}', '[1]', '1.00000000000000000001'].map((id): [string, 400, -32600, null] => [
    `{"jsonrpc":"2.0","id":${id},"method":"ping"}`,
    400,
    -32600,
    null,
  ]),
  ['{"jsonrpc":"2.0","id":1,"method":"no/such"}', 200, -32601, 1],
  ['{"jsonrpc":"2.0","id":1,"method":"constructor"}', 200, -32601, 1],
  ['{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"cursor":"x"}}', 200, -32602, 1],
  [call(['add']), 200, -32602, 1],
  [call(undefined), 200, -32602, 1],
  [call({ name: 7 }), 200, -32602, 1],
  [call({ name: 'absent' }), 200, -32602, 1],
  [call({ name: '__proto__' }), 200, -32602, 1],
  [call({ name: 'add', arguments: [] }), 200, -32602, 1],
  [call({ name: 'add', arguments: '{}' }), 200, -32602, 1],
]

describe('a malformed message is refused, sends nothing and stops nothing', () => {
  test.each(MALFORMED)('over HTTP: %s', async (text, status, code, id) => {
    const { mcp, backend } = await serveZoo()
    expect(await mcp.post(text)).toMatchObject({ status, id, error: { code, message: expect.stringMatching(/\w/) } })
    expect(backend.requests).toEqual([])
    expect((await mcp.call('list')).result.isError).toBeUndefined()
  })

  test('over stdio: each of them', async () => {
    const stdio = await serveStdio()
    for (const [text] of MALFORMED) {
      stdio.send(text)
      await stdio.sync()
    }
    expect(await stdio.finish()).toMatchObject(MALFORMED.map(([, , code, id]) => ({ id, error: { code } })))
    expect(stdio.backend.requests).toEqual([])
  })
})

test.each([
  ['2025-06-18', null],
  ['2025-11-25', undefined],
  [MODERN, undefined],
])('in %s, an id that cannot be read is %s', async (revision, id) => {
  const answer = await (await serveZoo()).mcp.post('{', stating(revision))
  expect([answer.error.code, answer.id]).toEqual([-32700, id])
})

test.each(['0', '-1', '""', '"7"', '"é🐦\\n\\""', '9007199254740993', '-123456789012345678901234567890'])(
  'the id %s comes back as it was written',
  async (id) => {
    const { mcp } = await serveZoo()
    for (const rest of ['"method":"tools/call","params":{"name":"list"}', '"method":"no/such"']) {
      expect((await mcp.post(`{"jsonrpc":"2.0","id":${id},${rest}}`)).raw).toContain(`{"jsonrpc":"2.0","id":${id},`)
    }
  },
)

test.each([
  ['a notification', notification('notifications/initialized')],
  ['an unknown notification', notification('notifications/unheard-of')],
  ['a call without an id', notification('tools/call', { name: 'add' })],
  ['a response', { jsonrpc: '2.0', id: 1, result: {} }],
  ['a batch of notifications', [notification('notifications/initialized')]],
])('%s gets an empty 202, and calls nothing', async (_, message) => {
  const { mcp, backend } = await serveZoo()
  expect(await mcp.post(message)).toMatchObject({ status: 202, raw: '' })
  expect(backend.requests).toEqual([])
})

describe('a batch', () => {
  const add = request('add', 'tools/call', { name: 'add' })

  test('gets an answer for each request, whatever becomes of the others', async () => {
    const { mcp, backend } = await serveZoo()
    const batch = [
      add,
      notification('notifications/initialized'),
      7,
      [add],
      initialize('2025-03-26'),
      request(2, 'ping'),
    ]
    expect(JSON.parse((await mcp.post(batch, stating('2025-03-26'))).raw)).toMatchObject([
      { id: 'add', result: { content: [{ type: 'text' }] } },
      { id: null, error: { code: -32600 } },
      { id: null, error: { code: -32600 } },
      { id: 0, error: { code: -32600 } },
      { id: 2, result: {} },
    ])
    expect(backend.requests).toHaveLength(1)
  })

  const modernAdd = modern(1, 'tools/call', { name: 'add' })

  test.each([
    ['in 2025-06-18', [add], stating('2025-06-18')],
    [`in ${MODERN}`, [modernAdd], mirroring(modernAdd)],
    ['past 100 messages', Array(101).fill(add), {}],
  ])('is refused %s', async (_, batch, init) => {
    const { mcp, backend } = await serveZoo()
    expect(await mcp.post(batch, init)).toMatchObject({ status: 400, error: { code: -32600 } })
    expect(backend.requests).toEqual([])
  })

  test.each([
    ['2025-03-26', [{ id: 1, result: {} }]],
    ['2025-06-18', { error: { code: -32600 } }],
  ])('on stdio follows the revision of the handshake: %s', async (revision, answer) => {
    const stdio = await serveStdio()
    stdio.send(initialize(revision), [request(1, 'ping')])
    expect((await stdio.finish()).filter(({ id }) => id !== 0)).toMatchObject([answer])
  })
})
