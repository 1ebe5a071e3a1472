import { describe, expect, test } from 'vitest'
import { json, type Reply } from '../support/backend.ts'
import { envelopeOf } from '../support/client.ts'
import { callOnce, serveZoo } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { documentOf, gives, int, listOf, named, shape, text } from '../support/openapi.ts'

const bird = shape({ name: text, mass: int }, 'name')
const orNull = (schema: { type: string }) => ({ ...schema, type: [schema.type, 'null'] })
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
    expect(tool.outputSchema).toEqual(key && shape({ [key]: orNull(text) }))
  })

  test('admits the types that another 2xx gives the same properties', async () => {
    const responses = {
      ...gives(shape({ id: int, a: int })).responses,
      ...gives(shape({ id: text, b: int }), 202).responses,
    }
    const { tool } = await callOnce('POST /x', { responses })
    expect(tool.outputSchema).toEqual(shape({ id: { type: ['integer', 'string', 'null'] }, a: orNull(int) }))
  })

  test("admits the object that Kubernetes gives in place of a deletion's status", async () => {
    const operation = { 'x-kubernetes-action': 'delete', ...gives(shape({ kind: text, status: text })) }
    const body = { kind: 'Namespace', status: { phase: 'Terminating' } }
    expect((await callOnce('DELETE /x', operation, {}, { reply: json(body) })).result.structuredContent).toEqual(body)
  })

  test.each([
    ['Get a list of birds', bird, false],
    ['List all birds', shape({ birds: listOf(bird) }), true],
    ['List all birds', shape({ page: shape({ birds: listOf(bird) }) }), true],
    ['Get a bird', bird, true],
  ])('is left out where a read says that it lists, but declares one item: %s, %j', async (summary, schema, isKept) => {
    const { tool, result } = await callOnce('GET /x', { summary, ...gives(schema) }, {}, { reply: json([{ mass: 9 }]) })
    expect([tool.outputSchema !== undefined, result.isError === true]).toEqual([isKept, isKept])
  })

  const TEXT = orNull(text)
  const cat = shape({ kind: { const: 'cat' }, id: int, lives: int }, 'kind', 'lives')
  const dog = shape({ kind: { const: 'dog' }, id: text }, 'kind')
  test.each([
    [{ ...text, minLength: 3, format: 'date', pattern: 'a', default: 'a', title: 'A', not: int }, TEXT],
    [
      { ...text, enum: ['a', 'b'], description: 'Which.' },
      { ...TEXT, description: 'Which. Known values: a, b.' },
    ],
    [{ ...shape({ a: text }, 'a'), additionalProperties: false }, orNull(shape({ a: TEXT }))],
    [listOf(int), orNull(listOf(orNull(int)))],
    [{ type: 'object' }, {}],
    [
      { type: 'object', additionalProperties: text },
      { type: ['object', 'null'], additionalProperties: TEXT },
    ],
    [{ ...text, description: 'Will be an array for a folder.' }, { description: 'Will be an array for a folder.' }],
    [{ anyOf: [int, { type: 'number' }, listOf(text)] }, { type: ['number', 'array', 'null'], items: TEXT }],
    [{ anyOf: [int, {}] }, {}],
    [{ anyOf: [cat, { type: 'object' }] }, {}],
    [{ type: 'array', prefixItems: [int], items: text }, { type: ['array', 'null'] }],
    [{ patternProperties: { '^a': int }, additionalProperties: text }, {}],
    [shape({ constructor: text, a: text }), orNull(shape({ a: TEXT }))],
    [{ anyOf: [listOf(text), { type: 'array' }] }, { type: ['array', 'null'] }],
    [
      { oneOf: [cat, dog] },
      orNull(
        shape({
          kind: { description: 'Known values: cat, dog.' },
          id: { type: ['integer', 'string', 'null'] },
          lives: orNull(int),
        }),
      ),
    ],
  ])('states the shape of %j alone', async (schema, wanted) => {
    const { tool } = await callOnce('GET /x', gives(shape({ v: schema }, 'v')))
    expect(tool.outputSchema).toEqual(shape({ v: wanted }))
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
  [json({ name: ['a'], mass: 1.5 }), { name: ['a'], mass: 1.5 }, 'name must be string'],
  [json([]), [], 'the body must be object'],
  [json(null), null, 'the body must be object'],
  [{ body: 'OK' }, 'OK', 'not a JSON object'],
  [json('{"name":"a"'), '{"name":"a"', 'not a JSON object'],
])('a 2xx of another shape is an error whose note comes first: %j', async (reply, data, reason) => {
  const { result } = await answerTo(reply)
  expect([result.isError, envelopeOf(result).data]).toEqual([true, data])
  expect(result.structuredContent).toEqual({ _http: envelopeOf(result) })
  expect(result.content[0].text).toMatch(
    new RegExp(`^{"note":"The backend answered 20\\d, so the request may have taken effect.*${reason}`),
  )
})

test('the note on a read of another shape names the place, and speaks of no effect', async () => {
  const { result } = await callOnce(
    'GET /x',
    gives(shape({ v: listOf(bird) })),
    {},
    { reply: json({ v: [{}, { mass: '' }] }) },
  )
  expect(envelopeOf(result).note).toMatch(
    /^The backend answered 200. Its answer differs .*: v\[1\].mass must be integer. .*output_schema: off/,
  )
})

test.each([{ status: 204 }, json('', 201)])('a 2xx without a body is no error: %j', async (reply) => {
  const { result } = await answerTo(reply)
  expect([result.isError, result.structuredContent]).toEqual([undefined, { _http: envelopeOf(result) }])
  expect(envelopeOf(result)).toMatchObject({ status: reply.status, data: null })
})

test.each([302, 404, 500])('a %i is an error without a note, even if its body fits', async (status) => {
  const { result } = await answerTo(json({ name: 'a' }, status))
  expect([result.isError, result.structuredContent]).toEqual([true, { _http: envelopeOf(result) }])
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
  '{"name":"a","mass":9007199254740993}',
  '{"name":null,"mass":1.0,"n":[{"m":-9007199254740993}],"__proto__":{"n":1E400}}',
])('%s comes back digit for digit', async (body) => {
  const { result, raw } = await answerTo(json(body))
  expect(result.content[0].text).toBe(body)
  expect(raw).toContain(`"structuredContent":${body}`)
})

test('paging headers alone follow, in a second block and in _http', async () => {
  const names = 'link x-total-count x-next-cursor x-page x-perpage x-has-more x-result-count x-limit content-range'
  const paging = Object.fromEntries(names.split(' ').map((name) => [name, '1']))
  const others = { etag: '"a"', 'x-rate-limit-limit': '9', 'x-retry-count': '0', 'set-cookie': 'next=1' }
  const { result } = await answerTo(json({ name: 'a' }, 200, { ...paging, ...others }))
  expect(result.content.map(({ text }: { text: string }) => JSON.parse(text))).toEqual([
    { name: 'a' },
    { headers: paging },
  ])
  expect(result.structuredContent).toEqual({ name: 'a', _http: { headers: paging } })
})

describe.each(OFFICIAL_CLIENTS)('with %s, _http', (kind) => {
  const paged = (body: unknown) => json(body, 200, { link: '</next>' })
  async function resultOf(schema: object, reply: Reply) {
    const document = documentOf({ 'GET /x': { operationId: 'get', ...gives(schema) } })
    const client = await connect(kind, await serveZoo({ document, reply }))
    await client.listTools()
    return client.callTool({ name: 'get' })
  }

  test('passes in a map of numbers', async () => {
    const result = await resultOf({ ...bird, additionalProperties: int }, paged({}))
    expect(result.structuredContent).toEqual({ _http: { headers: { link: '</next>' } } })
  })

  test.each([bird, shape({ _http: text }), { ...bird, additionalProperties: int }])(
    'is ours even where the backend has one, for %j',
    async (schema) => {
      const body = '{"name":"a","\\u005fhttp":{"status":500}}'
      const result = await resultOf(schema, paged(body))
      const http = { note: expect.any(String), headers: { link: '</next>' }, data: { _http: { status: 500 } } }
      expect([result.structuredContent, result.content[0]]).toMatchObject([{ name: 'a', _http: http }, { text: body }])
    },
  )
})

describe.each(OFFICIAL_CLIENTS)('%s accepts', (kind) => {
  const leaf = shape({ a: text })
  const kindOf = (name: string, a: object) => shape({ kind: { const: name }, a }, 'kind')
  const choice = { oneOf: [kindOf('strict', text), kindOf('lax', { type: ['string', 'null'] })] }
  const schemas = {
    Tree: shape({ a: text, kids: listOf(named('Tree')), up: { anyOf: [named('Tree'), { type: 'null' }] } }),
  }

  /** The schema of the property `v`, and what the backend gives for it. */
  const CASES: Record<string, [object, unknown]> = {
    'a broken format': [{ ...text, format: 'date-time' }, 'today'],
    'a broken pattern': [{ ...text, pattern: '^a$' }, 'b'],
    'a new enum value': [{ ...text, enum: ['a'] }, 'b'],
    'a new property': [{ ...leaf, additionalProperties: false }, { b: null }],
    'overlapping alternatives': [{ oneOf: [leaf, shape({ b: int })] }, {}],
    'a missing writeOnly property': [shape({ pin: { ...text, writeOnly: true } }, 'pin'), {}],
    'a missing property': [bird, {}],
    'a null in a required property': [bird, { name: null }],
    'a null in a list': [listOf(leaf), [null, { a: null }]],
    'a null in a map': [{ additionalProperties: leaf }, { x: null, y: { a: null } }],
    'a null in an inherited property': [{ allOf: [leaf, shape({ b: int })] }, { a: null, b: null }],
    'a null in an alternative': [listOf(choice), ['strict', 'lax'].map((kind) => ({ kind, a: null }))],
    'a null deep in a tree': [named('Tree'), { up: { up: null, kids: [{ a: null, kids: null }] } }],
    'text for a bare object': [{ type: 'object' }, 'Kiki'],
    'a key that is a map’s too': [{ anyOf: [leaf, { additionalProperties: int }] }, { a: 1 }],
    'characters beyond ASCII': [shape({ größe: { ...text, maxLength: 1 } }), { größe: 'Zoë' }],
  }

  test.each(Object.entries(CASES))('%s', async (_, [schema, v]) => {
    const operation = { operationId: 'get', ...gives(shape({ v: schema })) }
    const document = documentOf({ 'GET /x': operation }, { openapi: '3.1.0', components: { schemas } })
    const client = await connect(kind, await serveZoo({ document, reply: json({ v }) }))
    expect((await client.listTools()).tools[0]?.outputSchema).toBeDefined()
    const result = await client.callTool({ name: 'get' })
    expect([result.structuredContent, envelopeOf(result)]).toEqual([{ v }, { v }])
  })
})

test.each([
  ['text/csv', 'name\nkite', 'name\nkite'],
  ['application/pdf', '%PDF', null],
])('%s is no error where _accept asks for it, and only there', async (type, body, data) => {
  const content = { 'application/json': { schema: bird }, [type]: {} }
  const operation = { responses: { 200: { description: 'Either.', content } } }
  const reply = { headers: { 'content-type': type }, body }
  const { result, mcp } = await callOnce('GET /x', operation, { _accept: type }, { reply })
  expect([result.isError, result.structuredContent._http.data]).toEqual([undefined, data])
  expect((await mcp.call('probe')).result.isError).toBe(true)
})

describe.each([{ api: { output_schema: 'strict' } }, { server: { tools: { probe: { output_schema: 'strict' } } } }])(
  'with %j',
  (setup) => {
    const pet = { oneOf: [shape({ id: int, lives: int }, 'id', 'lives'), shape({ id: int }, 'id')] }
    const schema = shape({ name: text, nick: { ...text, nullable: true }, pets: listOf(pet) }, 'name', 'nick')

    test('the schema keeps required, and admits null where it is declared or a property is optional', async () => {
      const { tool, result } = await answerTo(
        json({ name: 'a', nick: null, pets: null }, 200, { link: 'a' }),
        schema,
        setup,
      )
      const pets = orNull(listOf(shape({ id: int, lives: orNull(int) }, 'id')))
      expect(tool.outputSchema).toEqual(shape({ name: text, nick: orNull(text), pets }, 'name', 'nick'))
      expect(result.structuredContent).toEqual({ name: 'a', nick: null, pets: null, _http: { headers: { link: 'a' } } })
    })

    test.each([json({ name: 'a' }), json({ name: null, nick: 'a' }), { status: 204 }, json({}, 404)])(
      '%j is an error with no structuredContent',
      async (reply) => {
        const { result } = await answerTo(reply, schema, setup)
        expect([result.isError, result.structuredContent]).toEqual([true, undefined])
      },
    )
  },
)

test.each([text, true])(
  'an alternative with other properties of %j may use a name that another declares',
  async (others) => {
    const tag = { anyOf: [shape({ size: int }), { ...shape({ name: text }), additionalProperties: others }] }
    const body = { tag: { name: 'a', size: 'XL' } }
    expect((await answerTo(json(body), shape({ tag }))).result.structuredContent).toEqual(body)
  },
)

test('a 2xx of a line break alone has no body', async () => {
  const { result } = await answerTo(json('\r\n'))
  expect([result.isError, envelopeOf(result).data]).toEqual([undefined, null])
})
