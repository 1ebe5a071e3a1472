import { expect, test } from 'vitest'
import { callOnce } from '../support/gateway.ts'
import { param } from '../support/openapi.ts'

const key = (place: string, name: string) => ({ type: 'apiKey', in: place, name })
const BASIC = { type: 'http', scheme: 'basic' }
const BEARER = { type: 'http', scheme: 'Bearer' }
const basic = (login: string) => ({ headers: { authorization: `Basic ${Buffer.from(login).toString('base64')}` } })

test.each([
  [key('header', 'X-Key'), 'k 1', { headers: { 'x-key': 'k 1' } }],
  [key('header', 'Authorization'), 'token k1', { headers: { authorization: 'token k1' } }],
  [key('query', 'api key'), 'a&b=c+', { url: '/birds?api%20key=a%26b%3Dc%2B' }],
  [key('cookie', 'session'), 'k1==', { headers: { cookie: 'session=k1==' } }],
  [BASIC, 'ana:p:ö', basic('ana:p:ö')],
  [BASIC, { username: 'sk_1', password: '' }, basic('sk_1:')],
  [BEARER, 't1', { headers: { authorization: 'Bearer t1' } }],
  [BEARER, 'bearer t1', { headers: { authorization: 'Bearer t1' } }],
  [{ type: 'oauth2', flows: {} }, 't1', { headers: { authorization: 'Bearer t1' } }],
  [{ type: 'openIdConnect' }, 't1', { headers: { authorization: 'Bearer t1' } }],
])('%j with %j is sent as %j', async (scheme, given, want) => {
  const root = { security: [{ it: [] }], components: { securitySchemes: { it: scheme } } }
  const { sent } = await callOnce('GET /birds', {}, {}, { root, api: { credentials: { it: given } } })
  expect(sent).toMatchObject(want)
})

const securitySchemes = { a: key('query', 'a'), b: key('query', 'b'), c: key('query', 'c') }
const setup = {
  root: { security: [{ a: [] }], components: { securitySchemes } },
  api: { credentials: { a: '1', b: '2' } },
}

test.each([
  [undefined, '/birds?a=1'],
  [[], '/birds'],
  [[{ b: [] }], '/birds?b=2'],
  [[{ a: [], b: [] }], '/birds?a=1&b=2'],
  [[{}, { c: [] }, { b: [] }, { a: [] }], '/birds?b=2&a=1'],
])('an operation with security %j gets %s', async (security, url) => {
  expect((await callOnce('GET /birds', { security }, {}, setup)).sent?.url).toBe(url)
})

test('an agent is neither asked for a credential nor able to replace it', async () => {
  const operation = { parameters: [param('query a'), param('query page')] }
  const { tool, result, sent } = await callOnce('GET /birds', operation, { a: 'mine' }, setup)
  expect([Object.keys(tool.inputSchema.properties), result.isError, sent]).toEqual([['page'], true, undefined])
})
