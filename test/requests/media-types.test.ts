import { describe, expect, test } from 'vitest'
import { callOnce } from '../support/gateway.ts'
import { int, listOf, named, param, shape, takes, text } from '../support/openapi.ts'
import { binary, FORM, MULTIPART, refusalOf, SWAGGER, sentBy, V3_1 } from './support.ts'

const JSON_TYPE = 'application/json'
const JSON_PATCH = 'application/json-patch+json'
const MERGE = 'application/merge-patch+json'
const STRATEGIC = 'application/strategic-merge-patch+json'
const APPLY = 'application/apply-patch+yaml'
const XML = 'application/xml'

const bird = shape({ name: text, mass: int }, 'name')
const contentOf = (schemas: Record<string, object>) =>
  Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [type, { schema }]))
const takesAny = (schemas: Record<string, object>) => ({ requestBody: { content: contentOf(schemas) } })
const givesAny = (schemas: Record<string, object>) => ({ responses: { 200: { content: contentOf(schemas) } } })

describe('a PATCH as Kubernetes describes it', () => {
  const operation = {
    consumes: [JSON_PATCH, MERGE, STRATEGIC, APPLY, 'application/apply-patch+cbor'],
    parameters: [{ in: 'body', name: 'body', required: true, schema: { type: 'object' } }],
  }
  const steps = [{ op: 'add', path: '/a', value: 1 }]
  const withList = { spec: { ports: [80] } }

  test.each([
    [{ requestBody: { a: null } }, MERGE, { a: null }],
    [{ requestBody: '{"a":1}' }, MERGE, { a: 1 }],
    [{ requestBody: steps }, JSON_PATCH, steps],
    [{ requestBody: JSON.stringify(steps) }, JSON_PATCH, steps],
    ...[MERGE, STRATEGIC, APPLY].map(
      (type) => [{ requestBody: withList, _contentType: type }, type, withList] as const,
    ),
  ])('sends %j as %s', async (args, type, body) => {
    const { headers, text } = await sentBy('PATCH /x', operation, args, SWAGGER)
    expect([headers['content-type'], JSON.parse(text)]).toEqual([type, body])
  })

  test.each([
    [{ requestBody: withList }, /holds a list, so set _contentType: ".*strategic/],
    [{ requestBody: JSON.stringify(withList), _unchecked: true }, /holds a list/],
    [{ requestBody: 'a: 1' }, /must be object/],
    [{ requestBody: [{ path: '/a' }] }, /requestBody\[0\].op is required/],
    [{ requestBody: {}, _contentType: JSON_PATCH }, /must be array/],
    [{ requestBody: {}, _contentType: 'text/csv' }, /_contentType must be one of/],
  ])('refuses %j', async (args, message) => {
    expect(await refusalOf('PATCH /x', operation, args, SWAGGER)).toMatch(message)
  })

  test('lists one type for each meaning', async () => {
    const { tool } = await callOnce('PATCH /x', operation, {}, SWAGGER)
    const { _contentType, requestBody } = tool.inputSchema.properties
    expect(_contentType.enum).toEqual([MERGE, JSON_PATCH, STRATEGIC, APPLY])
    expect(requestBody.anyOf.map(({ type }: { type: string }) => type)).toEqual(['object', 'array'])
  })
})

test.each([
  [{ [XML]: bird, [FORM]: bird, [MULTIPART]: bird, [JSON_TYPE]: bird }, undefined],
  [{ [JSON_PATCH]: listOf(bird), [JSON_TYPE]: listOf(bird), 'application/*+json': listOf(bird) }, undefined],
  [{ 'image/png': binary, 'image/gif': binary }, undefined],
  [{ 'text/csv': text, [JSON_TYPE]: bird }, [JSON_TYPE, 'text/csv']],
  [{ 'text/plain': text, 'text/markdown': text }, ['text/plain', 'text/markdown']],
])('a POST of %j lists the types %j', async (schemas, types) => {
  const { tool } = await callOnce('POST /x', takesAny(schemas))
  expect(tool.inputSchema.properties._contentType?.enum).toEqual(types)
})

const photo = shape({ name: text, pic: binary })
test.each([
  [{ [JSON_TYPE]: photo, [MULTIPART]: photo }, { name: 'a' }, JSON_TYPE],
  [{ [JSON_TYPE]: photo, [MULTIPART]: photo }, { pic: 'AP8Q' }, MULTIPART],
  [{ [JSON_TYPE]: photo, [MULTIPART]: photo }, '{"pic":{"data":"AP8Q"}}', MULTIPART],
  [{ [JSON_TYPE]: shape({ pic: text }), [MULTIPART]: photo }, { pic: 'kite' }, JSON_TYPE],
  [{ [JSON_TYPE]: shape({ pic: text }), [MULTIPART]: photo }, { pic: { data: 'AP8Q' } }, MULTIPART],
  [{ [JSON_PATCH]: listOf(bird), [JSON_TYPE]: listOf(bird) }, [{ name: 'a' }], JSON_TYPE],
  [{ [MERGE]: bird, [JSON_TYPE]: bird }, { name: 'a' }, JSON_TYPE],
  [{ [JSON_PATCH]: bird, [JSON_TYPE]: bird }, [{ op: 'remove', path: '/a' }], JSON_PATCH],
  [{ [JSON_PATCH]: bird }, [{ op: 'remove', path: '/a' }], JSON_PATCH],
  [{ [JSON_PATCH]: bird, [MERGE]: bird }, { tags: [] }, MERGE],
  [{ [JSON_TYPE]: bird, 'text/csv': text }, 'a,1', 'text/csv'],
])('of %j, the value %j picks %s', async (schemas, requestBody, type) => {
  const { headers } = await sentBy('PATCH /x', takesAny(schemas), { requestBody })
  expect(headers['content-type']?.split(';')[0]).toBe(type)
})

test('a declared type can be chosen though it is not listed', async () => {
  const args = { requestBody: { name: 'a' }, _contentType: FORM }
  expect((await sentBy('POST /x', takesAny({ [JSON_TYPE]: bird, [FORM]: bird }), args)).text).toBe('name=a')
})

test('a merge patch requires no member, in objects and alternatives at any depth, but whole items of a list', async () => {
  const Bird = shape({ name: text, mate: named('Bird'), home: { oneOf: [bird] }, eggs: listOf(bird) }, 'name', 'mate')
  const setup = { root: { components: { schemas: { Bird } } } }
  const requestBody = { mate: { mate: { home: { mass: 1 } } }, eggs: null }
  expect(JSON.parse((await sentBy('PATCH /x', takes(named('Bird'), MERGE), { requestBody }, setup)).text)).toEqual(
    requestBody,
  )
  expect(await refusalOf('PATCH /x', takes(named('Bird'), MERGE), { requestBody: { eggs: [{}] } }, setup)).toBe(
    'requestBody.eggs[0].name is required.',
  )
})

test.each([
  [{}, ['a', 'b']],
  [V3_1, ['a,b']],
])('a style in multipart, with %j, gives the parts %j', async (setup, parts) => {
  const operation = takes(shape({ tags: listOf(text) }), MULTIPART, { encoding: { tags: { explode: false } } })
  const { text: body } = await sentBy('POST /x', operation, { requestBody: { tags: ['a', 'b'] } }, setup)
  expect(body.match(/(?<=\r\n\r\n).*/g)).toEqual(parts)
})

describe('_accept', () => {
  const report = givesAny({ 'text/csv': text, [XML]: bird, [JSON_TYPE]: bird, 'application/pdf': binary })

  test.each([
    [undefined, JSON_TYPE],
    ['Text/CSV', 'text/csv'],
    [XML, XML],
  ])('of %s asks for %s', async (_accept, accept) => {
    const { tool, sent } = await callOnce('GET /x', report, { _accept })
    expect(tool.inputSchema.properties._accept.enum).toEqual([JSON_TYPE, 'text/csv', 'application/pdf'])
    expect([sent?.url, sent?.headers.accept]).toEqual(['/x', accept])
  })

  test('takes declared types alone', async () => {
    expect(await refusalOf('GET /x', report, { _accept: 'text/html', _unchecked: true })).toMatch(
      /^_accept must be one/,
    )
  })

  test.each([{ server: { tools: { probe: { select: 'name' } } } }, { api: { headers: { Accept: JSON_TYPE } } }])(
    'is withheld with %j',
    async (setup) => {
      const { tool, sent } = await callOnce('GET /x', report, { _accept: 'text/csv' }, setup)
      expect([tool.inputSchema.properties, sent]).toEqual([{}, undefined])
    },
  )
})

test.each(['_accept', '_contentType', '_unchecked'])("a parameter named %s is the operation's own", async (name) => {
  const operation = {
    parameters: [param(`query ${name}`)],
    ...takesAny({ [JSON_TYPE]: bird, 'text/csv': text }),
    ...givesAny({ [JSON_TYPE]: bird, 'text/csv': text }),
  }
  expect((await sentBy('PUT /x', operation, { [name]: 'a' })).url).toBe(`/x?${name}=a`)
})
