import { expect, test } from 'vitest'
import { textOf } from '../support/client.ts'
import { bearer, callOnce, holderOf, type Setup, serveZoo } from '../support/gateway.ts'
import { documentOf, int, param, shape, takes, text } from '../support/openapi.ts'
import { FORM, MULTIPART, OFFER, sentBy, wholeRefusalOf } from './support.ts'

const operation = {
  parameters: [param('path id', int), param('query page', int), param('header X-Mode', { ...text, enum: ['a'] })],
  ...takes({ ...shape({ content: text }), additionalProperties: false }),
}
const usual = { id: 1, requestBody: {} }
const MERGE = 'application/merge-patch+json'

test.each([
  [{ requestBody: { content: { cells: [] } } }, { text: '{"content":{"cells":[]}}' }],
  [{ requestBody: '{"extra":"[1]"}' }, { text: '{"extra":"[1]"}' }],
  [{ requestBody: undefined }, { text: '' }],
  [{ id: 'latest', page: 'last' }, { url: '/x/latest?page=last' }],
  [{ version: 1, labels: ['a&b', 2], where: { k: 1 } }, { url: '/x/1?version=1&labels=a%26b&labels=2&where%5Bk%5D=1' }],
  [{ method: 'card' }, { url: '/x/1?method=card' }],
  [{ 'X-Mode': 'b' }, { headers: { 'x-mode': 'b' } }],
  [{ _contentType: MERGE }, { headers: { 'content-type': MERGE }, text: '{}' }],
  [{ _contentType: FORM, requestBody: { a: [1, 2] } }, { text: 'a=1&a=2' }],
  [{ _contentType: 'text/plain', requestBody: 'hi' }, { text: 'hi' }],
])('the refusal of %j names _unchecked, which sends it', async (change, request) => {
  expect(await wholeRefusalOf('PUT /x/{id}', operation, { ...usual, ...change })).toContain(OFFER)
  expect(await sentBy('PUT /x/{id}', operation, { ...usual, ...change, _unchecked: true })).toMatchObject(request)
})

test('a body that the document leaves out is sent as JSON', async () => {
  expect((await sentBy('POST /x', {}, { requestBody: [1], _unchecked: 'true' })).text).toBe('[1]')
})

test.each([
  { pgae: 1 },
  { zzz: 1, pgae: 1 },
  { content: 'a' },
  { requestBody: { contnet: 'a' } },
  { _contenttype: MERGE },
])('it is not offered for the near miss %j', async (change) => {
  const refusal = await wholeRefusalOf('PUT /x/{id}', operation, { ...usual, ...change })
  expect(refusal).toMatch(/(Did you mean|It belongs inside) "\w+"[?.]$/)
})

const supplying = {
  api: { headers: { 'X-Tenant': 'fen' }, credentials: { key: 'k' } },
  root: {
    components: { securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'api_key' } } },
    security: [{ key: [] }],
  },
}

test.each([
  [{ id: undefined }, /id is required/],
  [{ id: '' }, /must not be empty/],
  [{ id: '..' }, /path segment/],
  [{ 'X-Mode': 'a\r\nHost: b' }, /line break/],
  ...['_method', '.method', '_METHOD[]', 'X-HTTP-Method-Override', '$httpMethod', '_x_http_method', 'method'].map(
    (name) => [{ [name]: 'DELETE' }, /HTTP method/] as const,
  ),
  [{ page: { _method: 'DELETE' } }, /HTTP method/],
  [{ requestBody: { _method: 'DELETE' } }, /HTTP method/],
  ...[FORM, MULTIPART].map((type) => [{ _contentType: type, requestBody: { _method: 'PUT' } }, /HTTP method/] as const),
  [{ _contentType: FORM, requestBody: 'a=1;%5Fm%65thod=DELETE' }, /HTTP method/],
  [{ _contentType: FORM, requestBody: ['&_method=DELETE&'] }, /HTTP method/],
  [{ _contentType: `text/plain, ${FORM}` }, /must be a media type/],
  ...['api_key', 'API.KEY', 'api_key[]', 'x-tenant', 'kind'].map(
    (name) => [{ [name]: 'b' }, /set by the gateway/] as const,
  ),
  [{ page: { api_key: 'b' } }, /the gateway sends/],
])('%j is refused all the same, and _unchecked is not offered for it', async (change, message) => {
  const refusal = (_unchecked: boolean) =>
    wholeRefusalOf('PUT /x/{id}?kind=owl', operation, { ...usual, ...change, _unchecked }, supplying)
  expect(await refusal(true)).toMatch(message)
  expect(await refusal(false)).not.toContain('_unchecked')
})

test.each([
  ['/keys/{path}', '/keys/'],
  ['/keys/{path}/', '/keys/'],
])('a read of %s may have an empty last segment', async (path, url) => {
  const listing = { parameters: [param('path path')] }
  expect(await wholeRefusalOf(`GET ${path}`, listing, { path: '' })).toContain(OFFER)
  expect((await sentBy(`GET ${path}`, listing, { path: '', _unchecked: true })).url).toBe(url)
  expect(await wholeRefusalOf(`GET ${path}/a`, listing, { path: '', _unchecked: true })).toMatch(/must not be empty/)
})

const document = documentOf({
  'GET /birds': { operationId: 'list' },
  'GET /birds/export': { operationId: 'export' },
  'GET /birds/{id}': { operationId: 'read', parameters: [param('path id', int)] },
})

test.each<Setup>([
  { api: { unchecked_calls: 'deny' } },
  { consumers: { bot: holderOf('k1') } },
  { server: { public: true } },
  { server: { apis: { zoo: { read_only: true } } } },
  { server: { apis: { zoo: { include: ['read'] } } } },
  { server: { apis: { zoo: { exclude: ['list'] } } } },
])('it is denied with %j', async (setup) => {
  const { as, backend } = await serveZoo({ document, ...setup })
  for (const _unchecked of [true, undefined]) {
    const refusal = textOf((await as(bearer('k1')).call('read', { id: 'a', _unchecked })).result)
    expect([refusal.includes('unchecked_calls'), refusal.includes('"_unchecked"')]).toEqual([true, false])
  }
  expect(backend.requests).toEqual([])
})

test('where it is allowed beside a restriction, it reaches no excluded route', async () => {
  const server = { apis: { zoo: { include: ['read'] } } }
  const { mcp, backend } = await serveZoo({ document, server, api: { unchecked_calls: 'allow' } })
  for (const id of ['', 'export', 'kite']) await mcp.call('read', { id, _unchecked: true })
  expect(backend.requests.map(({ url }) => url)).toEqual(['/birds/kite'])
})

test('a file may go in a multipart body that the document does not have', async () => {
  const requestBody = { photo: { data: 'aGk=', filename: 'a.txt' }, meta: { data: 'aGk=' } }
  const { sent } = await callOnce('POST /x', {}, { requestBody, _contentType: 'multipart/form-data', _unchecked: true })
  expect(sent?.text).toMatch(/name="photo"; filename="a.txt"\r\n.*\r\n\r\nhi\r\n[\s\S]*\{"data":"aGk="\}/)
})

test.each([FORM, MULTIPART])(
  'where calls are restricted, %s takes a method override only if it declares one',
  async (type) => {
    const call = (properties: object) =>
      callOnce(
        'POST /x',
        takes(shape(properties), type),
        { requestBody: { _method: 'DELETE' } },
        { api: { unchecked_calls: 'deny' } },
      )
    const undeclared = await call({ name: text })
    expect([undeclared.sent, textOf(undeclared.result)]).toEqual([undefined, expect.stringContaining('HTTP method')])
    expect((await call({ _method: text })).sent?.text).toContain('DELETE')
  },
)
