import { describe, expect, test } from 'vitest'
import { writeAll } from '../documents/support.ts'
import { startBackend } from '../support/backend.ts'
import { callOnce, serveZoo } from '../support/gateway.ts'
import { documentOf, param } from '../support/openapi.ts'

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
  [undefined, '/birds?a=1&b=2'],
  [[], '/birds'],
  [[{ b: [] }], '/birds?b=2'],
  [[{ a: [], b: [] }], '/birds?a=1&b=2'],
  [[{}, { c: [] }, { b: [] }, { a: [] }], '/birds?b=2&a=1'],
])('an operation with security %j gets %s', async (security, url) => {
  expect((await callOnce('GET /birds', { security }, {}, setup)).sent?.url).toBe(url)
})

test.each([
  [{ bearer: 't1', basic: 'u:p' }, {}, `Basic ${btoa('u:p')}`],
  [{ bearer: 't1', basic: 'u:p', app: 'a1' }, {}, 'Bearer t1'],
  [{ bearer: 't1', basic: 'u:p' }, { 'X-App': 'a1' }, 'Bearer t1'],
  [{ bearer: 't1' }, {}, 'Bearer t1'],
])('with %j and the headers %j, a whole requirement comes first', async (credentials, headers, authorization) => {
  const root = {
    security: [{}, { bearer: [], app: [] }, { basic: [] }],
    components: { securitySchemes: { bearer: BEARER, app: key('header', 'X-App'), basic: BASIC } },
  }
  const { sent } = await callOnce('GET /birds', {}, {}, { root, api: { credentials, headers } })
  expect(sent?.headers.authorization).toBe(authorization)
})

describe('a credential for a scheme that no operation lists', () => {
  async function authorizationsOf(operations: Record<string, object>, credentials: object) {
    const [main, other] = [await startBackend(), await startBackend()]
    const routes = Object.entries(operations).map(([name, operation]) => [
      `GET /${name}`,
      { operationId: name, servers: name === 'far' ? [{ url: other.url }] : undefined, ...operation },
    ])
    const components = { securitySchemes: { bearer: BEARER, basic: BASIC } }
    const document = documentOf(Object.fromEntries(routes), { servers: [{ url: main.url }], components })
    const { mcp } = await serveZoo({ document, api: { base_url: undefined, credentials } })
    for (const name of Object.keys(operations)) await mcp.call(name)
    return Object.fromEntries(
      [...main.requests, ...other.requests].map(({ url, headers }) => [url, headers.authorization]),
    )
  }

  test('goes to the main origin alone, and not where security is turned off or its header is taken', async () => {
    const operations = { far: {}, plain: {}, open: { security: [] }, listed: { security: [{ basic: [] }] } }
    expect(await authorizationsOf(operations, { bearer: 't1', basic: 'u:p' })).toStrictEqual({
      '/far': undefined,
      '/plain': 'Bearer t1',
      '/open': undefined,
      '/listed': `Basic ${btoa('u:p')}`,
    })
  })

  test('serves where the listed scheme has no credential', async () => {
    const sent = await authorizationsOf({ listed: { security: [{ basic: [] }] } }, { bearer: 't1' })
    expect(sent).toEqual({ '/listed': 'Bearer t1' })
  })
})

test.each([
  ['#/components/securitySchemes/a', { a: '1' }, '/birds?a=1'],
  ['zoo.json#/components/securitySchemes/a', { a: '1' }, '/birds?a=1'],
  ['./shared.json#/d', { d: '1' }, '/birds?d=1'],
  ['./shared.json#/e', { alias: '1' }, '/birds?e=1'],
])('OpenAPI 3.2 may name a scheme as %s', async (uri, credentials, url) => {
  const components = { securitySchemes: { ...securitySchemes, alias: { $ref: 'shared.json#/e' } } }
  const operations = { 'GET /birds': { operationId: 'list', security: [{ [uri]: [] }] }, 'GET /open': {} }
  const openapi = writeAll({
    'zoo.json': documentOf(operations, { openapi: '3.2.0', components }),
    'shared.json': { d: key('query', 'd'), e: key('query', 'e') },
  })
  const { mcp, backend } = await serveZoo({ api: { openapi, credentials } })
  for (const tool of ['list', 'get_open']) await mcp.call(tool)
  expect(backend.requests.map((request) => request.url)).toEqual([url, '/open'])
})

test('an agent is neither asked for a credential nor able to replace it', async () => {
  const operation = { parameters: [param('query a'), param('query page')] }
  const { tool, result, sent } = await callOnce('GET /birds', operation, { a: 'mine' }, setup)
  expect([Object.keys(tool.inputSchema.properties), result.isError, sent]).toEqual([['page'], true, undefined])
})
