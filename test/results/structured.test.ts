import { describe, expect, test } from 'vitest'
import { json, type Reply } from '../support/backend.ts'
import { envelopeOf } from '../support/client.ts'
import { callOnce, serveZoo } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { documentOf, gives, int, listOf, named, shape, text } from '../support/openapi.ts'

const bird = shape({ name: text, mass: int }, 'name')
const answerTo = (reply: Reply, schema: object = bird, setup = {}) =>
  callOnce('POST /x', gives(schema), {}, { reply, ...setup })

describe('the output schema', () => {
  const answer = (key: string, type?: string) => gives(shape({ [key]: text }), 200, type).responses[200]
  const NO_BODY = { description: 'Nothing.' }
  test.each([
    [{ '2XX': answer('d'), 202: answer('c'), 201: answer('b'), 200: answer('a') }, 'a'],
    [{ '2XX': answer('d'), 202: answer('c'), 201: answer('b') }, 'b'],
    [{ '2XX': answer('d'), 202: answer('c'), 404: NO_BODY }, 'c'],
    [{ '2xx': answer('d'), default: answer('e') }, 'd'],
    [{ 200: answer('a', 'application/hal+json; charset=utf-8') }, 'a'],
    [{ default: answer('e') }, undefined],
    [{ 200: answer('a', 'application/xml') }, undefined],
    [{ 200: answer('a'), 204: NO_BODY }, undefined],
    [{ ...gives(listOf(bird)).responses, 201: answer('b') }, undefined],
    [gives({ type: 'object' }).responses, undefined],
    [gives({ allOf: [bird, shape({ age: int })] }).responses, undefined],
  ])('of the responses %j has the property %s', async (responses, key) => {
    const { tool } = await callOnce('GET /x', { responses })
    expect(tool.outputSchema).toEqual(key && shape({ [key]: text }))
  })
})

test.each([
  json({ name: 'Zoë 🐦', more: 1 }),
  json({ name: 'Zoë 🐦', more: 1 }, 202),
  json('{ "name": "Zoë 🐦",\n "more": 1 }', 200, { 'content-type': 'text/plain' }),
])('a 2xx object that fits is structured, and is the one text block too: %j', async (reply) => {
  const { result } = await answerTo(reply)
  expect(result.structuredContent).toEqual({ name: 'Zoë 🐦', more: 1 })
  expect([Boolean(result.isError), result.content]).toEqual([
    false,
    [{ type: 'text', text: '{"name":"Zoë 🐦","more":1}' }],
  ])
})

test.each([
  [json({ name: 'a', mass: 'heavy' }, 201), { name: 'a', mass: 'heavy' }, 'mass must be integer'],
  [json({ name: null, mass: null }), { name: null, mass: null }, 'name must be string'],
  [json({ mass: null }), { mass: null }, 'name is required'],
  [json([]), [], 'the body must be object'],
  [json(null), null, 'the body must be object'],
  [{ status: 204 }, null, 'not a JSON object'],
  [{ body: 'OK' }, 'OK', 'not a JSON object'],
])('a 2xx that does not fit is an error whose note comes first: %j', async (reply, data, reason) => {
  const { result } = await answerTo(reply)
  expect([result.isError, result.structuredContent, envelopeOf(result).data]).toEqual([true, undefined, data])
  expect(result.content[0].text).toMatch(
    new RegExp(`^{"note":"The request succeeded and should not be repeated.*${reason}`),
  )
})

test.each([302, 404, 500])('a %i is an error without a note, even if its body fits', async (status) => {
  const { result } = await answerTo(json({ name: 'a' }, status))
  expect([result.isError, result.structuredContent]).toEqual([true, undefined])
  expect(envelopeOf(result)).toEqual({
    status,
    statusText: expect.any(String),
    headers: expect.any(Object),
    data: { name: 'a' },
  })
})

test.each([{ api: { output_schema: 'off' } }, { server: { tools: { probe: { output_schema: 'off' } } } }])(
  'with %j any answer is the envelope',
  async (setup) => {
    const { tool, result } = await answerTo(json({ name: 1 }), bird, setup)
    expect([tool.outputSchema, Boolean(result.isError), envelopeOf(result).data]).toEqual([
      undefined,
      false,
      { name: 1 },
    ])
  },
)

test.each([
  ['{"name":"a","mass":9007199254740993}', '{"name":"a","mass":9007199254740993}'],
  ['{"name":"a","mass":null,"n":[{"m":-9007199254740993}]}', '{"name":"a","n":[{"m":-9007199254740993}]}'],
  ['{"name":"a","mass":null,"__proto__":{"n":9007199254740993}}', '{"name":"a","__proto__":{"n":9007199254740993}}'],
])('%s comes back digit for digit', async (body, wanted) => {
  const { result, raw } = await answerTo(json(body))
  expect(result.content[0].text).toBe(wanted)
  expect(raw).toContain(`"structuredContent":${wanted}`)
})

test('paging headers alone follow in a second block', async () => {
  const names = 'link x-total-count x-next-cursor x-page x-perpage x-has-more x-result-count x-limit content-range'
  const paging = Object.fromEntries(names.split(' ').map((name) => [name, '1']))
  const others = { etag: '"a"', 'x-rate-limit-limit': '9', 'x-retry-count': '0', 'set-cookie': 'next=1' }
  const { result } = await answerTo(json({ name: 'a' }, 200, { ...paging, ...others }))
  expect(result.content.map(({ text }: { text: string }) => JSON.parse(text))).toEqual([
    { name: 'a' },
    { headers: paging },
  ])
})

describe.each(OFFICIAL_CLIENTS)('%s accepts', (kind) => {
  const leaf = shape({ a: text })
  const kindOf = (name: string, a: object) => shape({ kind: { const: name }, a }, 'kind')
  const choice = { oneOf: [kindOf('strict', text), kindOf('lax', { type: ['string', 'null'] })] }
  const schemas = {
    Tree: shape({ a: text, kids: listOf(named('Tree')), up: { anyOf: [named('Tree'), { type: 'null' }] } }),
  }

  /** The schema of the property `v`, what the backend gives for it, and what the client gets. */
  const CASES: Record<string, [object, unknown, unknown?]> = {
    'a broken format': [{ ...text, format: 'date-time' }, 'today'],
    'a broken pattern': [{ ...text, pattern: '^a$' }, 'b'],
    'a new enum value': [{ ...text, enum: ['a'] }, 'b'],
    'a new property': [{ ...leaf, additionalProperties: false }, { b: null }],
    'overlapping alternatives': [{ oneOf: [leaf, shape({ b: int })] }, {}],
    'a missing writeOnly property': [shape({ pin: { ...text, writeOnly: true } }, 'pin'), {}],
    'a null that is admitted': [shape({ a: { type: ['string', 'null'] }, b: text }), { a: null, b: null }, { a: null }],
    'a null in a list of objects': [listOf(leaf), [{ a: 'x' }, { a: null }], [{ a: 'x' }, {}]],
    'a null in a map': [{ additionalProperties: leaf }, { x: null, y: { a: null } }, { y: {} }],
    'a null in an inherited property': [{ allOf: [leaf, shape({ b: int })] }, { a: null, b: null }, {}],
    'a null in the alternative that refuses it': [
      listOf(choice),
      ['strict', 'lax'].map((kind) => ({ kind, a: null })),
      [{ kind: 'strict' }, { kind: 'lax', a: null }],
    ],
    'a null deep in a tree': [
      named('Tree'),
      { up: { up: null, kids: [{ a: null, kids: null }] } },
      { up: { up: null, kids: [{}] } },
    ],
  }

  test.each(Object.entries(CASES))('%s', async (_, [schema, given, wanted = given]) => {
    const operation = { operationId: 'get', ...gives(shape({ v: schema })) }
    const document = documentOf({ 'GET /x': operation }, { openapi: '3.1.0', components: { schemas } })
    const client = await connect(kind, await serveZoo({ document, reply: json({ v: given }) }))
    expect((await client.listTools()).tools[0]?.outputSchema).toBeDefined()
    const result = await client.callTool({ name: 'get' })
    expect([result.structuredContent, envelopeOf(result)]).toEqual([{ v: wanted }, { v: wanted }])
  })
})

test('a null item is no optional property, and is not dropped', async () => {
  const { result } = await answerTo(json({ v: [1, null] }), shape({ v: listOf(int) }))
  expect(envelopeOf(result)).toMatchObject({
    note: expect.stringContaining('v[1] must be integer'),
    data: { v: [1, null] },
  })
})

test.each([
  { schema: shape({ größe: int }, 'größe'), body: { größe: 1 } },
  { schema: shape({ name: { type: 'string', maxLength: 3 } }), body: { name: 'Zoë' } },
  { schema: shape({ name: text, age: int }), body: { name: 'Zoë', age: null } },
])('characters beyond ASCII are judged and kept as they are: $body', async ({ schema, body }) => {
  const { result } = await callOnce('GET /x', gives(schema), {}, { reply: json(body) })
  expect(result.structuredContent).toEqual({ ...body, age: undefined })
})
