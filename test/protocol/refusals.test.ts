import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { get, runZoo } from '../operations/setup.ts'
import { textOf } from '../support/client.ts'
import { bearer, holderOf, serveZoo } from '../support/gateway.ts'
import { startIssuer } from '../support/issuer.ts'

const HANDSHAKE = { 'mcp-protocol-version': '2025-11-25' }
const server = { tools: { add: { scopes: ['write'] }, list: { rate_limit: '1/hour' } } }

test('a client with a handshake gets a refused call as a result, and others get the status', async () => {
  const { as, backend } = await serveZoo({ server, consumers: { bot: holderOf('k') } })
  const [stating, silent] = [as({ ...bearer('k'), ...HANDSHAKE }), as(bearer('k'))]
  await stating.call('list')
  for (const [tool, cause, status] of [
    ['list', 'rate_limit', 429],
    ['add', 'scopes: write', 403],
  ] as const) {
    const answer = await stating.call(tool)
    expect([answer.status, answer.result.isError, textOf(answer.result)]).toEqual([
      200,
      true,
      expect.stringContaining(cause),
    ])
    expect((await silent.call(tool)).status).toBe(status)
  }
  expect(backend.requests).toHaveLength(1)
})

test.each([
  [['write'], 403],
  [undefined, 403],
  [['read'], 200],
])('where a token may have the scopes %j, a call that lacks "write" gets %i', async (scopes, status) => {
  const issuer = await startIssuer()
  const oauth = { issuer: issuer.url, audience: 'app', subscriptions: { zoo: { scopes } } }
  const { as } = await serveZoo({ server, oauth })
  const token = await issuer.sign('app', { scope: 'read' })
  expect((await as({ ...bearer(token), ...HANDSHAKE }).call('add')).status).toBe(status)
})

test.each([{ forwarded: 'for=x' }, { 'x-forwarded-for': 'x' }, { 'x-real-ip': 'x' }, { host: 'mcp.example.com' }])(
  'a server without access control refuses %j, unless it is public',
  async (headers) => {
    const listen = { public_url: 'https://mcp.example.com' }
    const [closed, open] = [await serveZoo({ listen }), await serveZoo({ listen, server: { public: true } })]
    expect(await get(closed.url, headers)).toMatchObject({ status: 403, body: expect.stringContaining('proxy') })
    expect((await get(open.url, headers)).status).toBe(405)
  },
)

test('with public_url, a server without access control warns at the start', async () => {
  const { running } = await runZoo({ listen: { public_url: 'https://mcp.example.com' } })
  expect((await running.waitFor(/"warn".*"zoo\\" has no access control/))[0]).toBeTruthy()
})

test('a GET that states no revision gets the stream of list changes', async () => {
  const response = await fetch((await serveZoo()).url, { headers: { accept: 'text/event-stream' } })
  await response.body?.cancel()
  expect([response.status, response.headers.get('content-type')]).toEqual([200, 'text/event-stream'])
})

test('a body that arrives after its key was removed is refused', async () => {
  const { running, files, config, backend } = await runZoo({ consumers: { bot: holderOf('k') } })
  const body = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add"}}'
  const socket = connect(Number(new URL(running.origin).port), '127.0.0.1')
  socket.write(`POST /zoo/mcp HTTP/1.1\r\nhost: localhost\r\nx-api-key: k\r\nconnection: close\r\n`)
  socket.write(`content-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n`)
  files.write('ferrule.yaml', { ...config, consumers: { bot: { ...holderOf('k'), keys: [] } } })
  await running.waitFor(/Reloaded/)
  socket.write(body)
  expect([await text(socket), backend.requests]).toEqual([expect.stringMatching(/^HTTP\/1.1 401/), []])
})
