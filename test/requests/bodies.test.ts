import { describe, expect, test } from 'vitest'
import { gives, int, listOf, named, shape, takes, text } from '../support/openapi.ts'
import { binary, FORM, MULTIPART, refusalOf, SWAGGER, sentBy, V3_2 } from './support.ts'

const JSON_TYPE = 'application/json'
const bird = shape({ name: text })
const optional = (schema: object, type = JSON_TYPE) => ({ requestBody: { content: { [type]: { schema } } } })

async function framingOf(...call: Parameters<typeof sentBy>) {
  const { headers, text } = await sentBy(...call)
  return [headers['content-type'], headers['content-length'], headers['transfer-encoding'], text]
}

describe('with no body given', () => {
  const NOTHING = [undefined, undefined, undefined, '']
  const NO_BYTES = [undefined, '0', undefined, '']
  const BRACES = [JSON_TYPE, '2', undefined, '{}']

  test.each([
    ...['POST', 'PUT', 'PATCH'].map((method) => [method, NO_BYTES, BRACES] as const),
    ...['GET', 'HEAD', 'DELETE', 'OPTIONS'].map((method) => [method, NOTHING, NOTHING] as const),
  ])('a %s that declares none', async (method, usual, withSetting) => {
    expect(await framingOf(`${method} /x`, {})).toEqual(usual)
    expect(await framingOf(`${method} /x`, {}, {}, { api: { empty_body: 'json' } })).toEqual(withSetting)
  })

  test.each([
    ['POST', optional(bird), BRACES],
    ['POST', optional(shape({ id: { ...int, readOnly: true } }, 'id')), BRACES],
    ['POST', optional(shape({ name: text }, 'name')), NO_BYTES],
    ['POST', optional({ ...bird, minProperties: 1 }), NO_BYTES],
    ['POST', optional(listOf(bird)), NO_BYTES],
    ['POST', optional(bird, FORM), NO_BYTES],
    ['POST', optional(bird, MULTIPART), NO_BYTES],
    ['PATCH', optional(bird), NO_BYTES],
    ['DELETE', optional(bird), NOTHING],
  ])('a %s with %j', async (method, operation, wanted) => {
    for (const args of [{}, { requestBody: null }]) {
      expect(await framingOf(`${method} /x`, operation, args)).toEqual(wanted)
    }
  })

  test("Swagger's consumes alone declares no body", async () => {
    expect(await framingOf('POST /x', { consumes: [JSON_TYPE] }, {}, SWAGGER)).toEqual(NO_BYTES)
  })
})

test.each([
  [JSON_TYPE, bird, { name: 'Zoë 🐦', more: [null] }, JSON_TYPE, '{"name":"Zoë 🐦","more":[null]}'],
  [JSON_TYPE, { type: 'boolean' }, false, JSON_TYPE, 'false'],
  [JSON_TYPE, { ...bird, nullable: true }, null, JSON_TYPE, 'null'],
  [JSON_TYPE, undefined, [0], JSON_TYPE, '[0]'],
  ['application/json; charset=utf-16', bird, {}, 'application/json; charset=utf-8', '{}'],
  ['application/vnd.api+json; v=2', bird, {}, 'application/vnd.api+json; v=2', '{}'],
  ['application/x-amz-json-1.1', bird, {}, 'application/x-amz-json-1.1', '{}'],
  ['application/*+json', bird, {}, JSON_TYPE, '{}'],
  ['*/*', bird, {}, JSON_TYPE, '{}'],
  ['text/plain', text, '"a"\r\n', 'text/plain', '"a"\r\n'],
  ['text/plain', text, '', 'text/plain', ''],
  ['text/plain', int, 5, 'text/plain', '5'],
  ['text/markdown', undefined, 'né', 'text/markdown; charset=utf-8', 'né'],
  ['text/csv', listOf(bird), 'name\nkite', 'text/csv', 'name\nkite'],
  ['application/yaml', bird, { name: 'a' }, 'application/yaml', '{"name":"a"}'],
  ['application/x-ndjson', listOf(bird), [{}, {}], 'application/x-ndjson', '{}\n{}\n'],
  ['application/json-seq', listOf(int), [1], 'application/json-seq', '\x1e1\n'],
  ['application/xml', text, '<a/>', 'application/xml', '<a/>'],
  ['application/sparql-query', text, 'ASK {}', 'application/sparql-query', 'ASK {}'],
  ['application/vnd.zoo; charset=utf-8', text, 'kite', 'application/vnd.zoo; charset=utf-8', 'kite'],
  ['application/json-patch', listOf(bird), [{}], 'application/json-patch', '[{}]'],
  ['application/jsonlines', listOf(bird), [{}], 'application/jsonlines', '{}\n'],
  ['application/vnd.zoo.v2', bird, { name: 'a' }, 'application/vnd.zoo.v2', '{"name":"a"}'],
  ['application/vnd.zoo.v2', listOf(bird), '[{}]', 'application/vnd.zoo.v2', '[{}]'],
  ['image/png', { ...text, format: 'byte' }, 'AP8Q', 'image/png', 'AP8Q'],
])('%s of %j: %j', async (declared, schema, requestBody, type, content) => {
  const length = String(Buffer.byteLength(content))
  expect(await framingOf('PUT /x', takes(schema, declared), { requestBody })).toEqual([
    type,
    length,
    undefined,
    content,
  ])
})

test('rows are not sent as JSON under the name of CSV', async () => {
  const refusal = await refusalOf('PUT /x', takes(listOf(bird), 'text/csv'), { requestBody: [{ name: 'a' }] })
  expect(refusal).toBe('requestBody must be string.')
})

test.each(['GET', 'DELETE', 'QUERY'])('a %s carries its declared body', async (method) => {
  expect(await sentBy(`${method} /x`, takes(bird), { requestBody: {} }, V3_2)).toMatchObject({ method, text: '{}' })
})

test.each([
  [['application/xml', FORM, 'application/merge-patch+json', JSON_TYPE], bird, JSON_TYPE],
  [[MULTIPART, 'text/json'], bird, 'text/json'],
  [['text/plain', MULTIPART, FORM], bird, FORM],
  [[FORM, MULTIPART], shape({ pic: binary }), MULTIPART],
  [[FORM, MULTIPART], shape({ pics: listOf(binary) }), MULTIPART],
  [['application/xml', MULTIPART], bird, MULTIPART],
  [['application/octet-stream', 'text/plain', 'text/xml'], bird, 'text/xml'],
])('of %j with %j, %s is chosen', async (types, schema, wanted) => {
  const content = Object.fromEntries(types.map((type) => [type, { schema }]))
  const { headers } = await sentBy('PUT /x', { requestBody: { content } }, { requestBody: {} })
  expect(headers['content-type']?.split(';')[0]).toBe(wanted)
})

test.each([
  [{}, 'application/json, */*;q=0.8'],
  [gives(text, 200, 'text/csv'), 'text/csv'],
  [{ responses: { 200: { content: { 'application/xml': {}, 'application/hal+json': {} } } } }, 'application/hal+json'],
])('with the answers %j it accepts %s', async (operation, accept) => {
  expect((await sentBy('GET /x', operation)).headers.accept).toBe(accept)
})

describe('bytes', () => {
  test.each([
    ['application/octet-stream', binary, '+/8A/w==', 'application/octet-stream'],
    ['image/png', undefined, '-_8A_w', 'image/png'],
    ['image/*', binary, '+/8A\r\n/w==\n', 'application/octet-stream'],
    ['image/*', binary, { data: '+/8A/w==', contentType: 'image/gif' }, 'image/gif'],
    ['image/*', binary, '{"data":"+/8A/w==","contentType":"image/gif"}', 'image/gif'],
    ['*/*', binary, 'data:image/gif;base64,+/8A/w==', 'image/gif'],
    ['application/vnd.zoo.v2', bird, '+/8A/w==', 'application/vnd.zoo.v2'],
    ['text/csv', binary, 'data:text/csv;base64,+/8A/w==', 'text/csv'],
  ])('%s of %j are decoded from %j', async (declared, schema, requestBody, type) => {
    const { headers, bytes } = await sentBy('PUT /x', takes(schema, declared), { requestBody })
    expect([headers['content-type'], bytes.toString('hex')]).toEqual([type, 'fbff00ff'])
  })

  test.each([
    ['AP8Q', 'image/png'],
    [{ data: 'AP8Q', contentType: 'image/gif' }, 'image/gif'],
  ])('of several types: %j is sent as %s', async (requestBody, type) => {
    const operation = { requestBody: { content: { 'image/png': {}, 'image/gif': {} } } }
    expect((await sentBy('PUT /x', operation, { requestBody })).headers['content-type']).toBe(type)
  })

  test.each([
    ['image/*', binary, { data: 'AP8Q', contentType: 'a/b\r\nX: y' }, 'requestBody.contentType must be a media type.'],
    ['application/cbor', bird, {}, 'requestBody must be string.'],
  ])('%s of %j refuses %j', async (type, schema, requestBody, message) => {
    expect(await refusalOf('PUT /x', takes(schema, type), { requestBody })).toBe(message)
  })

  test.each(['two words', 'heron', 'herons', 'AP8=AP8=', '/tmp/a.png'])('%j is not base64', async (requestBody) => {
    expect(await refusalOf('PUT /x', takes(binary, 'image/png'), { requestBody })).toBe('requestBody must be base64.')
  })
})

describe('a form', () => {
  test.each([
    ['a&b=c+d é', undefined, 'f=a%26b%3Dc%2Bd%20%C3%A9'],
    ['', undefined, 'f='],
    [[1, null, false], undefined, 'f=1&f=false'],
    [{ a: 1 }, undefined, 'f=%7B%22a%22%3A1%7D'],
    [[1, 2], { explode: false }, 'f=1,2'],
    [[1, 2], { style: 'pipeDelimited' }, 'f=1%7C2'],
    [{ a: 1 }, { explode: true }, 'a=1'],
    [[{ a: { b: 1 } }], { style: 'deepObject' }, 'f%5B0%5D%5Ba%5D%5Bb%5D=1'],
    ['a/b&', { allowReserved: true }, 'f=a/b%26'],
    ['a', { contentType: JSON_TYPE }, 'f=%22a%22'],
    [[1, 2], { contentType: JSON_TYPE }, 'f=%5B1%2C2%5D'],
  ])('writes %j with the encoding %j as %s', async (f, encoding, wanted) => {
    const operation = takes(shape({ f: {} }), FORM, { encoding: encoding && { f: encoding } })
    const { headers, text } = await sentBy('POST /x', operation, { requestBody: { f } })
    expect([headers['content-type'], text]).toEqual([FORM, wanted])
  })

  test("applies a list's content type to each item from OpenAPI 3.2", async () => {
    const operation = takes(shape({ f: listOf(text) }), FORM, { encoding: { f: { contentType: JSON_TYPE } } })
    expect((await sentBy('POST /x', operation, { requestBody: { f: ['a', 'b'] } }, V3_2)).text).toBe(
      'f=%22a%22&f=%22b%22',
    )
  })

  test("is made of Swagger's formData", async () => {
    const parameters = [
      { name: 'a', in: 'formData', ...listOf(int) },
      { name: 'b', in: 'formData', ...listOf(int), collectionFormat: 'multi' },
    ]
    const { headers, text } = await sentBy(
      'POST /x',
      { parameters },
      { requestBody: { a: [1, 2], b: [1, 2] } },
      SWAGGER,
    )
    expect([headers['content-type'], text]).toEqual([FORM, 'a=1,2&b=1&b=2'])
  })
})

describe('XML', () => {
  const xml = (schema: object, how: object) => ({ ...schema, xml: how })
  const components = { schemas: { Egg: shape({ mass: int }) } }
  test.each([
    [named('Egg'), { mass: 1 }, '<Egg><mass>1</mass></Egg>'],
    [xml(listOf(named('Egg')), { name: 'eggs' }), [{}], '<eggs><Egg></Egg></eggs>'],
    [
      shape({ a: text, b: int }),
      { c: true, b: 0, a: '<&>\r' },
      '<root><a>&lt;&amp;&gt;&#13;</a><b>0</b><c>true</c></root>',
    ],
    [shape({ a: { ...text, nullable: true } }), { a: null }, '<root></root>'],
    [shape({ a: xml(text, { attribute: true, name: 'b' }) }), { a: '"\n' }, '<root b="&quot;&#10;"></root>'],
    [shape({ a: listOf(int) }), { a: [1, 2] }, '<root><a>1</a><a>2</a></root>'],
    [shape({ a: xml(listOf(xml(int, { name: 'i' })), { wrapped: true }) }), { a: [1] }, '<root><a><i>1</i></a></root>'],
    [xml(bird, { name: 'b', prefix: 'z', namespace: 'urn:z' }), {}, '<z:b xmlns:z="urn:z"></z:b>'],
    [shape({ a: xml(text, { nodeType: 'text' }) }), { a: ']]>' }, '<root>]]&gt;</root>'],
  ])('of %j: %j', async (schema, requestBody, wanted) => {
    const sent = await sentBy('POST /x', takes(schema, 'application/xml'), { requestBody }, { root: { components } })
    expect(sent.text).toBe(`<?xml version="1.0" encoding="UTF-8"?>${wanted}`)
  })

  test.each([
    [{ name: '\0' }, /control character/],
    [{ 'a><b': 1 }, /"a><b", which is not an XML name/],
  ])('cannot carry %j', async (requestBody, reason) => {
    expect(await refusalOf('POST /x', takes(bird, 'application/xml'), { requestBody })).toMatch(reason)
  })
})

describe('in a merge patch', () => {
  const nest = shape({ site: text, size: int, next: named('Nest'), tags: { additionalProperties: text } }, 'site')
  const operation = takes(named('Nest'), 'application/merge-patch+json')
  const setup = { root: { components: { schemas: { Nest: nest } } } }

  test('null removes an optional member, at any depth', async () => {
    const requestBody = { site: 'a', size: null, next: { site: 'b', next: null, tags: { old: null } } }
    expect((await sentBy('PATCH /x', operation, { requestBody }, setup)).text).toBe(JSON.stringify(requestBody))
  })

  test('a required member cannot be removed', async () => {
    const refusal = await refusalOf('PATCH /x', operation, { requestBody: { site: null } }, setup)
    expect(refusal).toBe('requestBody.site must be string.')
  })
})
