import { expect, test } from 'vitest'
import { type CannedReply, json, type Reply } from '../support/backend.ts'
import { envelopeOf } from '../support/client.ts'
import { callOnce, serveZoo } from '../support/gateway.ts'

const tools = { probe: { select: '{id: id}' } }
const PIN = '6789'
const record = { id: 1, pin: PIN, title: PIN, code: PIN, description: PIN, status: PIN, tags: [PIN] }
const plain = (body: string, type = 'text/plain'): CannedReply => ({ headers: { 'content-type': type }, body })

test.each([
  [json({ message: 'In use', ...record }), { message: 'In use' }],
  [json({ error: { code: 7, message: 'In use', current: record } }), { error: { code: 7, message: 'In use' } }],
  [json({ error: 'taken', error_description: 'In use', record }), { error: 'taken', error_description: 'In use' }],
  [json({ errors: [{ title: 'In use', meta: record }] }), { errors: [{ title: 'In use' }] }],
  [json({ errors: { name: ['is taken'], other: record } }), { errors: { name: ['is taken'] } }],
  [json({ detail: [{ loc: ['id'], msg: 'In use', input: record }] }), { detail: [{ loc: ['id'], msg: 'In use' }] }],
  [json({ title: 'Conflict', status: 409, detail: 'In use', pin: PIN }), { title: 'Conflict', detail: 'In use' }],
  [json({ error: 'conflict', reason: 'In use' }), { error: 'conflict', reason: 'In use' }],
  [json({ error_code: 409, description: 'In use' }), { error_code: 409, description: 'In use' }],
  [json({ errors: [{ defaultMessage: 'In use', rejectedValue: PIN }] }), { errors: [{ defaultMessage: 'In use' }] }],
  [json({ 'odata.error': { message: { value: 'In use' } } }), { 'odata.error': { message: { value: 'In use' } } }],
  [json({ error: 'taken', ...record }), { error: 'taken' }],
  [json({ detail: { message: 'In use', ...record } }), { detail: { message: 'In use' } }],
  [json(JSON.stringify(JSON.stringify(record))), null],
  [json(`["Ann","${PIN}"`), null],
  [plain(`1,Ann,${PIN}`, 'text/csv'), null],
  [plain(`pin: ${PIN}`, 'application/yaml'), null],
  [plain(`<Error><Message>In use</Message><Pin>${PIN}</Pin></Error>`, 'application/xml'), 'In use'],
  [json({ detail: record }), null],
  [json([{ message: 'In use', ...record }, PIN]), [{ message: 'In use' }]],
  [json(record), null],
  [json('"In use"'), 'In use'],
  [plain('In use\n'), 'In use'],
  [plain(JSON.stringify({ message: 'In use', pin: PIN })), { message: 'In use' }],
  [json(`{"pin":"${PIN}"`), null],
  [plain(`<pin>${PIN}</pin>`, 'application/xml'), null],
  [plain(`id,pin\n1,${PIN}`, 'text/csv'), null],
  [plain(PIN, 'application/pdf'), null],
])('of the error %j a configured select leaves the message', async (reply, data) => {
  for (const status of [302, 409]) {
    const { result, raw } = await callOnce('GET /x', {}, {}, { server: { tools }, reply: { ...reply, status } })
    expect([envelopeOf(result).data, result.content.length, raw.includes(PIN)]).toEqual([data, 1, false])
    expect(envelopeOf(result).note).toContain('configured select')
  }
})

test("an agent's select does not get round it on an error", async () => {
  const server = { discovery: 'search', tools: { list: tools.probe } } as const
  const { mcp } = await serveZoo({ server, reply: json({ message: 'In use', ...record }, 500) })
  const { result } = await mcp.call('call_read_tool', { name: 'list', select: 'pin' })
  expect([result.isError, envelopeOf(result).data]).toEqual([true, { message: 'In use' }])
})

test.each([
  plain(`${JSON.stringify(record)}\n{"id":2}\n`, 'application/x-ndjson'),
  plain(
    `: hello\n\nevent: a\ndata: ${JSON.stringify(record)}\n\ndata: {"id":\r\ndata: 2}\r\n\r\n`,
    'text/event-stream',
  ),
  plain(`${JSON.stringify(record)}{"id":2}`, 'application/json'),
  plain(`\x1e${JSON.stringify(record, null, 2)}\n\x1e{\n"id": 2\n}\n`, 'application/json-seq'),
])('in a stream it applies to each event: %j', async (reply) => {
  const { result } = await callOnce('GET /x', {}, {}, { server: { tools }, reply })
  expect(envelopeOf(result).data).toEqual([{ id: 1 }, { id: 2 }])
})

test.each([
  ['application/x-ndjson', '{"id":1,"pin":2}\n', [{ id: 1 }]],
  ['application/json', '{"id":1,"pin":2}\n', [{ id: 1 }]],
  ['text/event-stream', 'data: connected\n\ndata: {"id":1,"pin":2}\n\n', [{ id: null }, { id: 1 }]],
  ['text/event-stream', ': alive\n\n', null],
])('it copes with the open %s stream %j', async (type, events, data) => {
  const reply: Reply = (response) => response.writeHead(200, { 'content-type': type }).write(events)
  const { result } = await callOnce('GET /x', {}, {}, { server: { tools }, api: { timeout: '1s' }, reply })
  expect(envelopeOf(result)).toMatchObject({ data, note: expect.stringMatching(/^The answer is a stream/) })
})
