import { expect, test } from 'vitest'
import type { Received } from '../support/backend.ts'
import { callOnce } from '../support/gateway.ts'
import { int, listOf, named, shape, takes, text } from '../support/openapi.ts'
import { binary, FORM, MULTIPART, refusalOf, SWAGGER, sentBy, V3_1 } from './support.ts'

const BYTES = 'application/octet-stream'
const DATA = Buffer.from('00ff0d0a2d2d', 'hex').toString('base64')
const file = (filename = 'f', type = BYTES, name = 'f') => [name, { filename, type, data: DATA }]
const withField = (f: object, encoding?: object) =>
  takes(shape({ f }), MULTIPART, { encoding: encoding && { f: encoding } })

/** The parts as the platform's own parser reads them. */
async function partsOf({ bytes, headers }: Received) {
  const form = await new Response(bytes, { headers: { 'content-type': headers['content-type'] ?? '' } }).formData()
  const read = async (part: File) => ({
    filename: part.name,
    type: part.type,
    data: Buffer.from(await part.arrayBuffer()).toString('base64'),
  })
  return Promise.all([...form].map(async ([name, part]) => [name, typeof part === 'string' ? part : await read(part)]))
}

test.each([
  [binary, undefined, DATA, [file()]],
  [binary, undefined, { data: DATA, filename: 'Zoë.png', contentType: 'image/png' }, [file('Zoë.png', 'image/png')]],
  [binary, undefined, { data: DATA, filename: 'a"\r\nb' }, [file('a"\r\nb')]],
  [binary, undefined, { data: DATA, filename: null, contentType: '' }, [file()]],
  [binary, undefined, { data: DATA, contentType: 'png' }, [file('f', 'png')]],
  [binary, undefined, JSON.stringify({ data: DATA }), [file()]],
  [binary, undefined, null, []],
  [binary, { contentType: 'image/png, image/gif' }, DATA, [file('f', 'image/png')]],
  [binary, { contentType: 'image/*' }, DATA, [file()]],
  [binary, { contentType: 'image/*' }, `data:image/gif;base64,${DATA}`, [file('f', 'image/gif')]],
  [binary, { contentType: 'image/*' }, { data: DATA, filename: 'a.gif' }, [file('a.gif', 'image/gif')]],
  [binary, { contentType: 'image/png, image/jpeg' }, { data: DATA, filename: 'a.JPG' }, [file('a.JPG', 'image/jpeg')]],
  [binary, { contentType: 'image/png, image/jpeg' }, { data: DATA, filename: 'a.txt' }, [file('a.txt', 'image/png')]],
  [{}, undefined, DATA, [file()]],
  [{ ...text, contentMediaType: 'image/gif' }, undefined, DATA, [file('f', 'image/gif')]],
  [{ anyOf: [binary, { type: 'null' }] }, undefined, DATA, [file()]],
  [listOf(binary), undefined, [DATA, { data: DATA, filename: 'b' }], [file(), file('b')]],
  [listOf(binary), undefined, DATA, [file()]],
  [{ oneOf: [binary, listOf(binary)] }, undefined, { data: DATA }, [file()]],
  [{ oneOf: [binary, text] }, undefined, { data: DATA }, [file()]],
  [{ oneOf: [binary, text] }, undefined, 'file1234', [['f', 'file1234']]],
  [{ ...text, format: 'byte' }, undefined, DATA, [['f', DATA]]],
  [text, undefined, 'né\n"1"', [['f', 'né\n"1"']]],
  [listOf(int), undefined, [0, 1], [0, 1].map((item) => ['f', String(item)])],
  [listOf(text), { explode: false }, ['a b', 'c'], [['f', 'a b,c']]],
  [shape({ a: int }), { style: 'deepObject' }, { a: 1 }, [['f[a]', '1']]],
])('a field of %j with the encoding %j takes %j', async (schema, encoding, f, wanted) => {
  const requestBody = { f, last: 'z' }
  const parts = await partsOf(await sentBy('POST /x', withField(schema, encoding), { requestBody }, V3_1))
  expect(parts).toEqual([...wanted, ['last', 'z']])
})

test.each([
  [shape({ a: int }), undefined, { a: 1 }, 'application/json', '{"a":1}'],
  [listOf(int), 'application/json', [1, 2], 'application/json', '[1,2]'],
  [text, 'text/csv', 'a,b', 'text/csv', 'a,b'],
  [shape({ a: int }), 'text/xml', { a: 1 }, 'text/xml', '<?xml version="1.0" encoding="UTF-8"?><f><a>1</a></f>'],
])('a part of %j declared as %s is labelled', async (schema, contentType, f, type, content) => {
  const sent = await sentBy('POST /x', withField(schema, { contentType }), { requestBody: { f } })
  expect(sent.text).toContain(`name="f"\r\nContent-Type: ${type}\r\n\r\n${content}\r\n--`)
})

test.each([
  ['under any name', takes({ additionalProperties: binary }, MULTIPART), {}],
  ['inherited', takes({ allOf: [shape({ a: text }), shape({ file: binary })] }, MULTIPART), {}],
  [
    'in an alternative',
    takes({ oneOf: [shape({ url: text }, 'url'), shape({ file: binary }, 'file')] }, MULTIPART),
    {},
  ],
  ['as the whole schema', takes(binary, MULTIPART), {}],
  ['in Swagger 2.0', { parameters: [{ name: 'file', in: 'formData', type: 'file' }] }, SWAGGER],
])('a file is found %s', async (_, operation, setup) => {
  const sent = await sentBy('POST /x', operation, { requestBody: { file: DATA } }, setup)
  expect(await partsOf(sent)).toEqual([file('file', BYTES, 'file')])
})

test.each([
  [{ kind: 'Photo', f: DATA }, file()],
  [{ kind: 'Sound', g: DATA }, ['g', DATA]],
  [{ kind: 'Photo', g: { data: DATA } }, file('g', BYTES, 'g')],
])("a discriminator's subtypes have files too: %j", async (requestBody, part) => {
  const schemas = {
    Record: { ...shape({ kind: text }), discriminator: { propertyName: 'kind' } },
    Photo: { allOf: [named('Record'), shape({ f: binary, g: binary })] },
    Sound: { allOf: [named('Record'), shape({ g: text })] },
  }
  const content = { [FORM]: { schema: named('Record') }, [MULTIPART]: { schema: named('Record') } }
  const sent = await sentBy(
    'POST /x',
    { requestBody: { content } },
    { requestBody },
    { root: { components: { schemas } } },
  )
  expect(await partsOf(sent)).toEqual([['kind', requestBody.kind], part])
})

test('a file is offered as its data, name and type', async () => {
  const { tool } = await callOnce('POST /x', withField({ ...binary, description: 'A photo.' }))
  expect(tool.inputSchema.properties.requestBody.properties.f).toMatchObject({
    description: 'A photo.',
    properties: { data: { contentEncoding: 'base64' }, filename: text, contentType: text },
    required: ['data'],
  })
})

test.each([
  ['not base64', 'requestBody.f must be base64.'],
  [{ filename: 'a' }, 'requestBody.f.data is required.'],
  [{ data: DATA, contentType: 'a/b\r\nX: y' }, 'requestBody.f.contentType must be a media type.'],
])('the file %j is refused', async (f, message) => {
  expect(await refusalOf('POST /x', withField(binary), { requestBody: { f } })).toBe(message)
})
