import { expect, test } from 'vitest'
import { json, startBackend } from '../support/backend.ts'
import { clientOf, envelopeOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { callOnce, serveZoo } from '../support/gateway.ts'
import { gives, int, listOf, shape, ZOO } from '../support/openapi.ts'
import { start } from '../support/process.ts'

const numbers = (length: number) => Array.from({ length }, (_, at) => at)

test('a large answer, which another thread reads, gives the same results', async () => {
  const all = numbers(300_000)
  const { result, mcp, backend } = await callOnce(
    'GET /x',
    gives(shape({ all: listOf(int) })),
    {},
    { reply: json({ all }) },
  )
  expect(result.structuredContent).toEqual({ all })
  backend.reply = json({ all: [...all, ''] })
  expect(envelopeOf((await mcp.call('probe')).result).note).toContain('all[300000] must be integer')
})

test.each([
  [100_000, 'length(@)', 100_000],
  [300, 'let $all = @ in length(map(&$all[?@ > `1`], @))', 300],
])("both selects apply to %i items, with the agent's %s", async (length, select, data) => {
  const server = { discovery: 'search', tools: { list: { select: 'all' } } } as const
  const { mcp } = await serveZoo({ server, reply: json({ all: numbers(length), pin: 1 }) })
  expect(envelopeOf((await mcp.call('call_read_tool', { name: 'list', select })).result).data).toBe(data)
})

test('a large text of control characters goes as bytes, and does not swell', async () => {
  const reply = { headers: { 'content-type': 'text/plain' }, body: Buffer.alloc(300_000) }
  const { result } = await callOnce('GET /x', {}, {}, { reply })
  expect(result.content[1].resource.blob).toBe(reply.body.toString('base64'))
})

test('an answer whose values would fill a small heap is left out, and the gateway goes on', async () => {
  const backend = await startBackend(json(`[${'{},'.repeat(3_400_000)}{}]`))
  const args = [
    'serve',
    scratch().write('zoo.json', ZOO),
    '--base-url',
    backend.url,
    '--discovery',
    'search',
    '--port',
    '0',
  ]
  const mcp = clientOf((await start(args, { env: { NODE_OPTIONS: '--max-old-space-size=128' } })).url)
  const call = async () => envelopeOf((await mcp.call('call_read_tool', { name: 'list' })).result)
  expect((await call()).note).toContain('too little memory')
  backend.reply = json([1])
  expect((await call()).data).toEqual([1])
})
