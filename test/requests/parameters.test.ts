import { describe, expect, test } from 'vitest'
import { callOnce } from '../support/gateway.ts'
import { int, listOf, param, shape, text } from '../support/openapi.ts'
import { bool, FORM, refusalOf, SWAGGER, sentBy, V3_2 } from './support.ts'

const VALUES = ['a b', ['x', 'y,z'], { min: 1, max: 3 }]

/** The part of a request that holds the parameter `p`. */
async function written(place: string, parameter: object, p: unknown, setup = V3_2) {
  const parameters = [{ name: 'p', in: place, required: true, ...parameter }]
  const { url, headers } = await sentBy(place === 'path' ? 'GET /x/{p}' : 'GET /x', { parameters }, { p }, setup)
  return place === 'header' ? headers.p : place === 'cookie' ? headers.cookie : url.slice('/x/'.length)
}

test.each([
  ['path', undefined, undefined, 'a%20b', 'x,y%2Cz', 'min,1,max,3'],
  ['path', 'simple', true, 'a%20b', 'x,y%2Cz', 'min=1,max=3'],
  ['path', 'label', false, '.a%20b', '.x,y%2Cz', '.min,1,max,3'],
  ['path', 'label', true, '.a%20b', '.x.y%2Cz', '.min=1.max=3'],
  ['path', 'matrix', false, ';p=a%20b', ';p=x,y%2Cz', ';p=min,1,max,3'],
  ['path', 'matrix', true, ';p=a%20b', ';p=x;p=y%2Cz', ';min=1;max=3'],
  ['query', undefined, undefined, 'p=a%20b', 'p=x&p=y%2Cz', 'min=1&max=3'],
  ['query', 'form', false, 'p=a%20b', 'p=x,y%2Cz', 'p=min,1,max,3'],
  ['query', 'spaceDelimited', undefined, 'p=a%20b', 'p=x%20y%2Cz', 'p=min%201%20max%203'],
  ['query', 'spaceDelimited', true, 'p=a%20b', 'p=x&p=y%2Cz', 'min=1&max=3'],
  ['query', 'pipeDelimited', undefined, 'p=a%20b', 'p=x%7Cy%2Cz', 'p=min%7C1%7Cmax%7C3'],
  ['query', 'deepObject', undefined, 'p=a%20b', 'p%5B0%5D=x&p%5B1%5D=y%2Cz', 'p%5Bmin%5D=1&p%5Bmax%5D=3'],
  ['header', undefined, undefined, 'a b', 'x,y,z', 'min,1,max,3'],
  ['header', 'simple', true, 'a b', 'x,y,z', 'min=1,max=3'],
  ['cookie', undefined, undefined, 'p=a%20b', 'p=x; p=y%2Cz', 'min=1; max=3'],
  ['cookie', 'form', false, 'p=a%20b', 'p=x,y%2Cz', 'p=min,1,max,3'],
  ['cookie', 'cookie', undefined, 'p=a b', 'p=x; p=y,z', 'min=1; max=3'],
])('in the %s, style %s with explode %s', async (place, style, explode, ...wanted) => {
  expect(await Promise.all(VALUES.map((p) => written(place, { schema: {}, style, explode }, p)))).toEqual(wanted)
})

test.each([
  ['query', undefined, 'p=1,2'],
  ['query', 'ssv', 'p=1%202'],
  ['query', 'tsv', 'p=1%092'],
  ['query', 'pipes', 'p=1%7C2'],
  ['query', 'multi', 'p=1&p=2'],
  ['path', undefined, '1,2'],
  ['path', 'pipes', '1%7C2'],
  ['header', 'csv', '1,2'],
  ['header', 'ssv', '1 2'],
])('Swagger 2.0: in the %s, collectionFormat %s gives %s', async (place, collectionFormat, wanted) => {
  expect(await written(place, { ...listOf(int), collectionFormat }, [1, 2], SWAGGER)).toBe(wanted)
})

test.each([
  ['query', 'pipes', undefined, 'p=1,2%7C3'],
  ['query', 'multi', 'ssv', 'p=1%202&p=3'],
  ['header', 'csv', 'pipes', '1|2,3'],
])('Swagger 2.0: in the %s, a %s list of %s lists gives %s', async (place, collectionFormat, inner, wanted) => {
  const parameter = { ...listOf({ ...listOf(int), collectionFormat: inner }), collectionFormat }
  expect(await written(place, parameter, [[1, 2], [3]], SWAGGER)).toBe(wanted)
})

test.each([
  ['path', {}, "é/?#%!'()*", '%C3%A9%2F%3F%23%25%21%27%28%29%2A'],
  ['path', {}, '%2e%2e', '%252e%252e'],
  ['path', {}, '$&', '%24%26'],
  ['path', { style: 'matrix' }, '', ';p'],
  ['path', { allowReserved: true }, 'a/b:c@d?e#f%20%', 'a/b:c@d%3Fe%23f%20%25'],
  ['query', {}, 'a&b=c+d#e 🐦', 'p=a%26b%3Dc%2Bd%23e%20%F0%9F%90%A6'],
  ['query', { allowReserved: true }, 'a/b:c,d?%2F%', 'p=a/b:c,d?%2F%25'],
  ['query', { allowReserved: true }, 'a&b=c+d#[]', 'p=a%26b%3Dc%2Bd%23%5B%5D'],
  ['query', {}, '', 'p='],
  ['query', {}, 0, 'p=0'],
  ['query', {}, false, 'p=false'],
  ['query', {}, null, 'p='],
  ['query', {}, 1e21, 'p=1000000000000000000000'],
  ['query', {}, [], ''],
  ['query', {}, [1, null, 2], 'p=1&p=2'],
  ['query', {}, [{ a: 1 }], 'p=%7B%22a%22%3A1%7D'],
  ['query', {}, { 'a&': [1, 2], b: null }, 'a%26=1&a%26=2'],
  ['query', { style: 'deepObject' }, { a: { b: [{ c: 1 }] } }, 'p%5Ba%5D%5Bb%5D%5B0%5D%5Bc%5D=1'],
  ['header', {}, 'né 100% "a"', 'né 100% "a"'],
  ['cookie', {}, 'a; admin=1', 'p=a%3B%20admin%3D1'],
  ['cookie', { allowReserved: true }, 'a/b;c', 'p=a/b%3Bc'],
])('in the %s with %j, %j is written %s', async (place, how, value, wanted) => {
  expect(await written(place, { schema: {}, ...how }, value)).toBe(wanted)
})

describe('a parameter with content', () => {
  const span = { ...shape({ a: text }), xml: { name: 's' } }
  test.each([
    ['path', 'application/json', span, { a: 'b/c' }, '%7B%22a%22%3A%22b%2Fc%22%7D'],
    ['query', 'application/json', listOf(int), [1, 2], 'p=%5B1%2C2%5D'],
    ['query', 'application/json', text, 'a', 'p=%22a%22'],
    ['query', 'text/plain', int, '5', 'p=5'],
    ['query', FORM, span, { a: 'b c' }, 'p=a%3Db%2520c'],
    ['header', 'application/json', span, { a: '🐦\n' }, '{"a":"\\ud83d\\udc26\\n"}'],
    ['header', 'application/xml', span, { a: 'b' }, '<?xml version="1.0" encoding="UTF-8"?><s><a>b</a></s>'],
    ['cookie', 'application/json', span, { a: ';' }, 'p=%7B%22a%22%3A%22%3B%22%7D'],
    ['querystring', FORM, shape({ a: text, b: listOf(bool) }), { a: '1 + 1', b: [true] }, 'a=1%20%2B%201&b=true'],
    ['querystring', FORM, text, 'a=1+2&b=%26 #', 'a=1+2&b=%26%20%23'],
    ['querystring', 'application/json', span, { a: 'b' }, '%7B%22a%22%3A%22b%22%7D'],
    ['querystring', 'application/jsonpath', text, '$.a[0]', '%24.a%5B0%5D'],
  ])('in the %s as %s: %j', async (place, type, schema, value, wanted) => {
    expect(await written(place, { content: { [type]: { schema } } }, value)).toBe(wanted)
  })
})

test.each([
  ['header', {}, 'a\r\nX-Other: b'],
  ['header', {}, ['a', 'b\0']],
  ['header', {}, '鳥'],
  ['cookie', { style: 'cookie' }, 'a; admin=1'],
  ['cookie', { style: 'cookie' }, 'a\nb'],
])('what a %s with %j cannot carry is refused: %j', async (place, how, note) => {
  const parameters = [param(`${place} note`, {}, how)]
  expect(await refusalOf('GET /x', { parameters }, { note }, V3_2)).toMatch(/^note goes into a/)
})

test('parameters go in the order of the document, and cookies share one header', async () => {
  const parameters = ['query b', 'query a', 'cookie d', 'cookie c'].map((one) => param(one))
  const { url, headers } = await sentBy('GET /x?fixed=1', { parameters }, { a: '1', b: '2', c: '3', d: '4' })
  expect([url, headers.cookie]).toEqual(['/x?fixed=1&b=2&a=1', 'd=4; c=3'])
})

test.each([
  param('query filter', { type: 'object' }),
  { name: 'filter', in: 'querystring', content: { [FORM]: { schema: { type: 'object' } } } },
])('an object in the $in cannot stand in for a credential', async (parameter) => {
  const components = { securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'key' } } }
  const setup = { root: { ...V3_2.root, components, security: [{ key: [] }] }, api: { credentials: { key: 'ours' } } }
  const refusal = await refusalOf('GET /x', { parameters: [parameter] }, { filter: { key: 'theirs' } }, setup)
  expect(refusal).toBe('filter must not set "key", which the gateway sends.')
})

test.each([
  [['path id', 'query id'], ['path_id', 'query_id'], '/x/0?id=1'],
  [['path id', 'query id', 'query query_id'], ['path_id', 'query_id_2', 'query_id'], '/x/0?id=1&query_id=2'],
  [['path id', 'query $top', 'query page[size]'], ['id', 'top', 'page_size'], '/x/0?%24top=1&page%5Bsize%5D=2'],
  [['path id', 'query a[]', 'query a'], ['id', 'a_2', 'a'], '/x/0?a%5B%5D=1&a=2'],
  [['path id', 'query at>=', 'query at<'], ['id', 'at_gte', 'at_lt'], '/x/0?at%3E%3D=1&at%3C=2'],
  [['path id', 'query 名', 'query 色'], ['id', 'parameter', 'parameter_2'], '/x/0?%E5%90%8D=1&%E8%89%B2=2'],
  [
    ['path id', 'query __proto__', 'query constructor'],
    ['id', 'proto', 'constructor'],
    '/x/0?__proto__=1&constructor=2',
  ],
  [['path id', `query ${'n'.repeat(70)}`], ['id', `${'n'.repeat(57)}_85069d`], `/x/0?${'n'.repeat(70)}=1`],
])('the parameters %j are offered as %j', async (declared, keys, url) => {
  const args = Object.fromEntries(keys.map((key, index) => [key, String(index)]))
  const { tool, sent } = await callOnce('GET /x/{id}', { parameters: declared.map((one) => param(one)) }, args)
  expect([Object.keys(tool.inputSchema.properties), sent?.url]).toEqual([keys, url])
})
