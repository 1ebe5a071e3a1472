import { expect, test } from 'vitest'
import { serveValue } from '../documents/support.ts'
import { json } from '../support/backend.ts'
import { int, listOf, named, shape, text } from '../support/openapi.ts'

const SCHEMAS = { Word: { ...text, enum: ['a'] }, Id: { ...int, readOnly: true } }

test.each([
  [
    'a boolean bound',
    { ...int, minimum: 1, exclusiveMinimum: true, exclusiveMaximum: false },
    { ...int, exclusiveMinimum: 1 },
  ],
  ['a strict bound that a valid value rounds to', { ...int, exclusiveMaximum: 2 ** 63 }, int],
  ['quoted numbers', { ...text, minLength: '1', maxLength: 'many', minItems: -1 }, { ...text, minLength: 1 }],
  ["a language's own type", { type: 'Long' }, int],
  ['an unknown type', { type: 'money', description: 'Sum.' }, { description: 'Sum.' }],
  ['an array without items', { type: 'array' }, listOf({})],
  [
    'an old tuple',
    { type: 'array', items: [int], additionalItems: false },
    { ...listOf({}), prefixItems: [int], maxItems: 1 },
  ],
  ['an empty enum', { ...text, enum: [] }, text],
  ['a repeated and mistyped enum', { ...text, enum: [1, '1', true] }, { ...text, enum: ['1', 'true'] }],
  ["an array's enum", { ...listOf(text), enum: ['a', 'b'] }, listOf({ ...text, enum: ['a', 'b'] })],
  ['a default of another type', { ...int, default: 'none' }, int],
  ['required as a flag', shape({ a: { ...text, required: true } }), shape({ a: text })],
  [
    'a required property that is not allowed',
    { ...shape({ a: text }, 'a', 'a', 'b'), additionalProperties: false },
    { ...shape({ a: text }, 'a'), additionalProperties: false },
  ],
  [
    "OpenAPI's own keywords",
    { ...text, id: 'a', $schema: 'b', xml: {}, 'x-mcp-header': 'c', example: 'd' },
    { ...text, examples: ['d'] },
  ],
  [
    'properties named like keywords',
    shape({ type: text, $ref: text, enum: int, nullable: int }),
    shape({ type: text, $ref: text, enum: int, nullable: int }),
  ],
  ['nullable', { ...text, nullable: true }, { type: ['string', 'null'] }],
  ["Swagger's x-nullable", { ...text, 'x-nullable': true }, { type: ['string', 'null'] }],
  ['nullable without a type', { nullable: true }, {}],
  ['a nullable reference', { allOf: [named('Word')], nullable: true }, { type: ['string', 'null'], enum: ['a', null] }],
  [
    'a description beside a reference',
    { ...named('Word'), description: 'Mine.' },
    { ...SCHEMAS.Word, description: 'Mine.' },
  ],
  ['oneOf', { oneOf: [int, text] }, { anyOf: [int, text] }],
  ['a boolean schema', true, {}],
  ['no schema at all', 'string', {}],
  ['a broken reference', named('Absent'), {}],
])('an input schema with %s', async (_, schema, portable) => {
  expect((await serveValue(schema, SCHEMAS)).input).toEqual(portable)
})

test.each([
  ['a format', { ...text, format: 'date-time' }, 'yesterday', 5],
  ['alternatives that overlap', { oneOf: [shape({ a: int }), shape({ b: int })] }, { a: 1, b: 1 }, 5],
  ['a decimal step', { type: 'number', multipleOf: 0.01 }, 0.07, 0.075],
  ['nullable alternatives', { nullable: true, oneOf: [int, text] }, null, true],
  ['a nullable constant', { nullable: true, const: 'a' }, null, 'b'],
  ['a negation', { not: { required: ['a', 'b'] } }, { a: 1 }, { a: 1, b: 1 }],
  ['a condition', { if: { required: ['a'] }, else: { required: ['b'] } }, { a: 1 }, {}],
  [
    'patterned properties',
    { patternProperties: { '^x\\-': int }, additionalProperties: false },
    { 'x-a': 1 },
    { a: 1 },
  ],
  [
    'patterned properties beside alternatives',
    { patternProperties: { '^a': int }, anyOf: [{ additionalProperties: text }, {}] },
    { a: 1 },
    { a: true },
  ],
  [
    'unique items',
    { ...listOf({}), uniqueItems: true },
    [1, '1'],
    [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ],
  ],
  ['keywords beside a 3.1 reference', { ...named('Id'), readOnly: false, maximum: 5 }, 5, 6],
])('with %s, only what is wrong is refused', async (_, schema, right, wrong) => {
  const { isTaken, sendValue } = await serveValue(schema, SCHEMAS, '3.1.0')
  expect(await isTaken(right)).toBe(true)
  expect(await sendValue(wrong)).toMatch(/^Invalid arguments.*requestBody\.value/)
})

test('readOnly is not asked for and writeOnly is not expected back, though both are required', async () => {
  const base = shape({ id: named('Id'), secret: { ...text, writeOnly: true } })
  const served = await serveValue({ allOf: [base, shape({ name: text }, 'id', 'secret', 'name')] }, SCHEMAS)
  expect(served.input).toEqual(shape({ secret: text, name: text }, 'secret', 'name'))
  expect(Object.keys(served.output.properties)).toEqual(['id', 'name'])
  served.backend.reply = json({ value: { id: 1, name: 'kite' } })
  const result = await served.client.callTool({ name: 'probe', arguments: { requestBody: {} } })
  expect(result.structuredContent).toEqual({ value: { id: 1, name: 'kite' } })
})

test('an alternative does not require what the schema around it hides', async () => {
  const base = shape({ id: named('Id'), secret: { ...text, writeOnly: true }, name: text })
  const oneOf = [{ required: ['id', 'secret', 'name'] }]
  const { isTaken, backend, client } = await serveValue({ ...base, oneOf }, SCHEMAS)
  expect([await isTaken({ secret: 's', name: 'kite' }), await isTaken({ secret: 's' })]).toEqual([true, false])
  backend.reply = json({ value: { id: 1, name: 'kite' } })
  const result = await client.callTool({ name: 'probe', arguments: { requestBody: {} } })
  expect(result.structuredContent).toEqual({ value: { id: 1, name: 'kite' } })
})

test('a closed object can be written back as it was read, with its readOnly properties', async () => {
  const closed = { ...shape({ id: named('Id'), name: text }), additionalProperties: false }
  expect(await (await serveValue(closed, SCHEMAS)).isTaken({ id: 1, name: 'kite' })).toBe(true)
})
