import { JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { serveZoo } from '../support/gateway.ts'
import { awkwardJson, awkwardKey, forAll, LONG_NUMBER } from './support.ts'

const mostly = <T>(usual: fc.Arbitrary<T>) => fc.oneof({ arbitrary: usual, weight: 8 }, awkwardJson)
const some = <T extends object>(members: { [K in keyof T]: fc.Arbitrary<T[K]> }) =>
  fc.record(members, { requiredKeys: [] })

const revision = fc.constantFrom('2026-07-28', '2025-11-25', '2025-03-26', '1999-01-01')
const params = some({
  name: mostly(fc.oneof(fc.constantFrom('list', 'add', 'search_tools', 'describe_tool', 'call_read_tool'), awkwardKey)),
  arguments: mostly(some({ name: mostly(fc.constant('list')), query: awkwardJson, select: awkwardJson })),
  protocolVersion: mostly(revision),
  requestId: awkwardJson,
  _meta: mostly(
    some({
      'io.modelcontextprotocol/protocolVersion': mostly(revision),
      'io.modelcontextprotocol/clientCapabilities': mostly(fc.constant({})),
      traceparent: awkwardJson,
    }),
  ),
})
const METHODS = ['initialize', 'ping', 'server/discover', 'tools/list', 'notifications/cancelled']
const message = mostly(
  fc.record(
    {
      jsonrpc: mostly(fc.constant('2.0')),
      method: mostly(fc.oneof(fc.constant('tools/call'), fc.constantFrom(...METHODS), awkwardKey)),
      id: mostly(fc.oneof(fc.integer(), fc.string())),
      params: mostly(params),
    },
    { requiredKeys: ['jsonrpc', 'method'] },
  ),
)
const sentValue = fc.oneof({ arbitrary: message, weight: 5 }, fc.array(message, { maxLength: 3 }))

const hasId = (one) => typeof one?.id === 'string' || Number.isInteger(one?.id)

function expectWellFormed(reply) {
  expect(reply.error?.code).not.toBe(-32603)
  // JSON-RPC answers a message whose id cannot be read with null, which the SDK's schema lacks.
  JSONRPCMessageSchema.parse(reply.id === null && reply.error ? { ...reply, id: 0 } : reply)
}

test('any message gets a well-formed reply with its own id', async () => {
  const { mcp } = await serveZoo({ server: { discovery: 'search' } })
  await forAll(
    fc.tuple(sentValue, fc.boolean()),
    async ([sent, hasLongNumber]) => {
      const version = sent?.params?._meta?.['io.modelcontextprotocol/protocolVersion']
      const mirrored = { 'mcp-protocol-version': version, 'mcp-method': sent?.method, 'mcp-name': sent?.params?.name }
      const headers = Object.entries(mirrored).filter(
        ([, value]) => typeof value === 'string' && /^[!-~]+$/.test(value),
      )
      const text = JSON.stringify(sent).replace(/^\{(?=")/, hasLongNumber ? `{"long":${LONG_NUMBER},` : '{')
      const { status, raw } = await mcp.post(text, { headers: Object.fromEntries(headers) })
      const replies = raw ? [JSON.parse(raw)].flat() : []
      expect(raw ? [200, 400, 404] : [202]).toContain(status)
      replies.forEach(expectWellFormed)
      const ids = (all) => all.filter(hasId).map(({ id }) => id)
      expect(ids(replies)).toEqual(ids([sent].flat()))
    },
    600,
  )
})

test('text that is not JSON gets a parse error, whichever parser reads it', async () => {
  const { mcp } = await serveZoo()
  const whole = `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":[-${LONG_NUMBER}.5e1,"\\u00e9\\n",true,null,{}]}}`
  const edit = fc.tuple(fc.nat(whole.length), fc.nat(2), fc.constantFrom('', ...'0-+.e,:"\\{}[] \t\n\0\ufeffu'))
  await forAll(
    edit,
    async ([at, removed, inserted]) => {
      const text = whole.slice(0, at) + inserted + whole.slice(at + removed)
      const isJson = await new Promise((resolve) => resolve(JSON.parse(text))).then(Boolean, () => false)
      const { error } = await mcp.post(text)
      if (!text.startsWith('\ufeff')) expect(error?.code === -32700, text).toBe(!isJson)
    },
    400,
  )
})
