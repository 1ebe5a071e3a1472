import { describe, expect, test } from 'vitest'
import { callOnce } from '../support/gateway.ts'
import { int, listOf, named, param, shape, takes, text } from '../support/openapi.ts'
import { bool, FORM, MULTIPART, refusalOf, sentBy, V3_1 } from './support.ts'

const orNull = (schema: object) => ({ anyOf: [schema, { type: 'null' }] })
const orEmpty = (schema: object) => ({ anyOf: [schema, { ...text, enum: [''] }] })

describe('a wrong argument is named, and nothing is sent', () => {
  const operation = {
    parameters: [
      param('path id', int),
      param('query page', { ...int, minimum: 1 }),
      param('query sort', { ...text, enum: ['up', 'down'] }),
      param('query ids', listOf(int)),
    ],
    ...takes({ ...shape({ name: text, eggs: listOf(shape({ mass: int })) }, 'name'), additionalProperties: false }),
  }
  test.each([
    [{ id: undefined }, 'id is required.'],
    [{ id: null }, 'id is required.'],
    [{ id: 1.5 }, 'id must be integer.'],
    ...['first', '', '0x10', ' 5', true].map((page) => [{ page }, 'page must be integer.'] as const),
    [{ page: '0' }, 'page must be >= 1.'],
    [{ sort: 'UP' }, 'sort must be one of ["up","down"].'],
    [{ ids: '1,2' }, 'ids must be array.'],
    [{ ids: [1, 'b'] }, 'ids[1] must be integer.'],
    [{ pgae: 2 }, '"pgae" is not an argument. Did you mean "page"?'],
    [{ name: 'kite' }, '"name" is not an argument. It belongs inside "requestBody".'],
    [{ toString: 1 }, '"toString" is not an argument. This tool takes id, page, sort, ids, requestBody.'],
    [{ requestBody: undefined }, 'requestBody is required.'],
    [{ requestBody: '{"name":' }, 'requestBody must be object.'],
    [{ requestBody: {} }, 'requestBody.name is required.'],
    [{ requestBody: { name: 'a', hue: 1 } }, 'requestBody.hue is not a known property.'],
    [{ requestBody: { name: 7 } }, 'requestBody.name must be string.'],
    [{ requestBody: { name: 'a', eggs: null } }, 'requestBody.eggs must be array.'],
    [{ requestBody: { name: 'a', eggs: [{ mass: '5' }] } }, 'requestBody.eggs[0].mass must be integer.'],
  ])('%j: %s', async (change, message) => {
    expect(await refusalOf('PUT /x/{id}', operation, { id: 1, requestBody: { name: 'a' }, ...change })).toBe(message)
  })
})

test.each([
  [text, null, ''],
  [{ ...text, nullable: true }, null, ''],
  [{ ...int, default: 20 }, undefined, ''],
  [{ ...text, format: 'date' }, 'today', '?q=today'],
  [int, '5', '?q=5'],
  [{ type: 'number' }, '-1.5', '?q=-1.5'],
  [{ ...int, enum: [1, 2] }, '2', '?q=2'],
  [bool, 'false', '?q=false'],
  [text, 5, '?q=5'],
  [text, '[1]', '?q=%5B1%5D'],
  [{ oneOf: [int, text] }, '1.50', '?q=1.50'],
  [orEmpty(int), '5', '?q=5'],
  [listOf(int), '[1, 2]', '?q=1&q=2'],
  [listOf(int), ['1', 2], '?q=1&q=2'],
  [orNull(listOf(int)), ['1'], '?q=1'],
  [shape({ min: int, max: int }), '{"min":"1"}', '?min=1'],
  [shape({ min: int, max: int }), { min: 1, max: null }, '?min=1'],
])('a parameter of %j takes %j', async (schema, q, query) => {
  expect((await sentBy('GET /x', { parameters: [param('query q', schema)] }, { q }, V3_1)).url).toBe(`/x${query}`)
})

test.each([
  [listOf(int), ' [1]', '[1]'],
  [shape({ spot: shape({}), memo: text }), { spot: '{}', memo: '{}' }, '{"spot":{},"memo":"{}"}'],
  [orNull(shape({ tags: listOf(text) })), { tags: '["a"]' }, '{"tags":["a"]}'],
  [{ oneOf: [shape({ a: listOf(int) }, 'a'), shape({ b: text }, 'b')] }, { a: '[1]' }, '{"a":[1]}'],
  [{ oneOf: [shape({ a: listOf(int) }), shape({ a: text })] }, { a: '[1]' }, '{"a":"[1]"}'],
  [orEmpty(shape({})), '{}', '{}'],
  [undefined, '{"a":"[1]"}', '{"a":"[1]"}'],
  [{ description: 'Anything.' }, '[1]', '[1]'],
  [{}, '{a', '"{a"'],
  [{ enum: ['{}'] }, '{}', '"{}"'],
  [{ anyOf: [{}, text] }, '{}', '"{}"'],
  [{ oneOf: [text, shape({})] }, '{}', '"{}"'],
  [text, '{"a":1}', '"{\\"a\\":1}"'],
])('a JSON body of %j takes %j', async (schema, requestBody, sent) => {
  expect((await sentBy('POST /x', takes(schema), { requestBody }, V3_1)).text).toBe(sent)
})

test.each([bool, int, { ...text, enum: ['up'] }, { ...text, minLength: 1 }])(
  'a parameter of %j is empty only with allowEmptyValue',
  async (schema) => {
    const operation = (allowEmptyValue: boolean) => ({ parameters: [param('query q', schema, { allowEmptyValue })] })
    expect((await sentBy('GET /x', operation(true), { q: '' })).url).toBe('/x?q=')
    expect(await refusalOf('GET /x', operation(true), { q: [] })).toMatch(/^q must/)
    expect(await refusalOf('GET /x', operation(false), { q: '' })).toMatch(/^q must/)
  },
)

test('JSON text is read at any depth of recursive alternatives', async () => {
  const branch = (key: string) => shape({ [key]: int, next: named('Node'), tags: listOf(text) }, key)
  const root = { components: { schemas: { Node: { oneOf: [branch('a'), branch('b')] } } } }
  const nested = (tags: unknown) => ({ a: 1, next: { b: 2, next: { a: 3, tags } } })
  const sent = await sentBy('POST /x', takes(named('Node')), { requestBody: nested('["x"]') }, { root })
  expect(JSON.parse(sent.text)).toEqual(nested(['x']))
})

test('a form cannot say null, so a null field is absent', async () => {
  const requestBody = { name: null, age: '3' }
  expect((await sentBy('POST /x', takes(shape({ name: text, age: int }), FORM), { requestBody })).text).toBe('age=3')
})

test('a parameter named requestBody makes way for the body', async () => {
  const operation = { parameters: [param('query requestBody')], ...takes(text) }
  const sent = await sentBy('POST /x', operation, { query_requestBody: 'a', requestBody: 'b' })
  expect([sent.url, sent.text]).toEqual(['/x?requestBody=a', '"b"'])
})

test('a header that the gateway supplies is no argument', async () => {
  const operation = { parameters: [param('header X-Tenant', text, { required: true })] }
  const { tool, sent } = await callOnce('GET /x', operation, {}, { api: { headers: { 'x-tenant': 'fen' } } })
  expect([tool.inputSchema.properties, sent?.headers['x-tenant']]).toEqual([{}, 'fen'])
})

describe.each(['9007199254740993', '-9223372036854775807', '123456789012345678901234567890'])('%s', (digits) => {
  const holder = shape({ n: listOf(int) })
  const asJson = { schema: undefined, content: { 'application/json': { schema: holder } } }
  test.each([
    ...['path', 'query', 'header', 'cookie'].map((place) => [
      place,
      { parameters: [param(`${place} p`, int)] },
      '"p":#',
    ]),
    ['text parameter', { parameters: [param('query p', text)] }, '"p":#'],
    ['deep object', { parameters: [param('query p', holder, { style: 'deepObject' })] }, '"p":{"n":[#]}'],
    ['JSON parameter', { parameters: [param('query p', {}, asJson)] }, '"p":{"n":[#]}'],
    ...['application/json', FORM, MULTIPART, 'application/xml'].map((type) => [
      `${type} body`,
      takes(holder, type),
      '"requestBody":{"n":[#]}',
    ]),
    ['nullable body', takes(orNull(holder)), '"requestBody":{"n":[#]}'],
    ['whole body', takes(int), '"requestBody":#'],
  ] as [string, object, string][])('stays exact in a %s, as a number or as text', async (place, operation, args) => {
    for (const written of [digits, `"${digits}"`]) {
      const route = place === 'path' ? 'POST /x/{p}' : 'POST /x'
      const { url, headers, text } = await sentBy(route, operation, `{${args.replace('#', written)}}`, V3_1)
      expect([decodeURIComponent(url), headers.p, headers.cookie, text].join(' ')).toMatch(
        new RegExp(`(?<!["\\d-])${digits}(?![".\\de])`),
      )
    }
  })
})

test.each(['{"n":0.12345678901234567890123}', '{"__proto__":{"a":1},"n":9007199254740993}', '{"__proto__":1}'])(
  'the body %s arrives as it is, given as JSON or as its text',
  async (body) => {
    for (const written of [body, JSON.stringify(body)]) {
      expect((await sentBy('POST /x', takes({ type: 'object' }), `{"requestBody":${written}}`)).text).toBe(body)
    }
  },
)

test.each([
  ['a query', { parameters: [param('query requestBody', { type: 'object' })] }],
  ...[FORM, MULTIPART, 'application/xml'].map((type) => [type, takes(shape({ a: text }), type)] as const),
])('a long key is not written out for each of many values in %s', async (_, operation) => {
  const requestBody = { ['k'.repeat(10_000)]: Array(3000).fill(1) }
  expect(await refusalOf('POST /x', operation, { requestBody })).toMatch(/^requestBody has keys too long/)
})

test('a parameter whose letters do not survive renaming shows its name as a title', async () => {
  const { tool, sent } = await callOnce(
    'GET /x',
    { parameters: [param('query 名'), param('query 年')] },
    { parameter_2: 'a' },
  )
  expect(tool.inputSchema.properties).toEqual({
    parameter: { ...text, title: '名' },
    parameter_2: { ...text, title: '年' },
  })
  expect(sent?.url).toBe('/x?%E5%B9%B4=a')
})
