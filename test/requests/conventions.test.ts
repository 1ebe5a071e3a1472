// What documents mean where their generators cannot say it in OpenAPI.
import { expect, test } from 'vitest'
import { callOnce, serveZoo } from '../support/gateway.ts'
import { documentOf, int, named, param, shape, takes, text } from '../support/openapi.ts'
import { refusalOf, SWAGGER, sentBy } from './support.ts'

test.each([1, '25%', '1'])('int-or-string takes %j as it is', async (surge) => {
  const operation = takes(shape({ surge: { ...text, format: 'int-or-string' } }))
  expect(JSON.parse((await sentBy('PUT /x', operation, { requestBody: { surge } })).text)).toEqual({ surge })
})

test.each([
  ['^a/[^/]+$', 'a/b'],
  ['^a\\/.+$', 'a/b'],
  ['[^/]+', 'a%2Fb'],
  ['^[a-z\\/]+$', 'a%2Fb'],
  ['/.+/', 'a%2Fb'],
  ['^(?!/).+$', 'a%2Fb'],
  ['(arn:aws:.+/)?.+', 'a%2Fb'],
])('a path value with the pattern %s is sent as %s', async (pattern, sent) => {
  const root = { components: { schemas: { Name: { ...text, pattern } } } }
  const { url } = await sentBy(
    'GET /{name}:ring',
    { parameters: [param('path name', named('Name'))] },
    { name: 'a/b' },
    { root },
  )
  expect(url).toBe(`/${sent}:ring`)
})

test('x-ms-skip-url-encoding lets a value span segments, but not climb', async () => {
  const operation = {
    parameters: [{ in: 'path', name: 'scope', required: true, ...text, 'x-ms-skip-url-encoding': true }],
  }
  expect((await sentBy('GET /{scope}/tags', operation, { scope: '/a/b%20c?' }, SWAGGER)).url).toBe('/a/b%20c%3F/tags')
  expect(await refusalOf('GET /{scope}/tags', operation, { scope: 'a/%2e%2e' }, SWAGGER)).toMatch(/path segment/)
})

test.each([
  ['/{name}:secrets', 'a/b/c:secrets'],
  ['/{name}/secrets', 'a/b/c/secrets'],
  ['/{name}/keys/{key}', 'a/b/keys/c/d'],
])('a value that spans segments does not reach the excluded %s', async (other, name) => {
  const parameters = ['name', 'key'].map((one) => param(`path ${one}`, { ...text, pattern: '.+/.+' }))
  const document = documentOf({
    'GET /{name}': { operationId: 'own', parameters },
    [`GET ${other}`]: { operationId: 'other', parameters },
  })
  const { mcp, backend } = await serveZoo({ document, server: { apis: { zoo: { exclude: ['other'] } } } })
  for (const one of [name, 'a/b/c']) await mcp.call('own', { name: one })
  expect(backend.requests.map(({ url }) => url)).toEqual(['/a/b/c'])
})

const day = { parameters: [param('path day', text, { required: false })] }

test.each([
  ['/rounds/{day}', {}, '/rounds'],
  ['/rounds/{day}/', { day: null }, '/rounds/'],
  ['/rounds/{day?}', {}, '/rounds'],
  ['/rounds/{day}', { day: 'mon' }, '/rounds/mon'],
])('the optional last segment of %s, with %j, gives %s', async (path, args, url) => {
  expect((await sentBy(`GET ${path}`, day, args)).url).toBe(url)
})

test.each(['DELETE /rounds/{day}', 'GET /rounds/{day}/notes', 'GET /rounds/{day}.json'])(
  '%s needs its segment, though it is marked optional',
  async (route) => {
    expect(await refusalOf(route, day)).toBe('day is required.')
  },
)

test('leaving out the last segment does not reach an excluded operation', async () => {
  const document = documentOf({
    'GET /rounds/{day}': { operationId: 'own', ...day },
    'GET /rounds': { operationId: 'all' },
  })
  const { mcp, backend } = await serveZoo({ document, server: { apis: { zoo: { exclude: ['all'] } } } })
  for (const args of [{}, { day: '' }, { day: 'mon' }]) await mcp.call('own', args)
  expect(backend.requests.map(({ url }) => url)).toEqual(['/rounds/mon'])
})

test.each([text, { ...text, enum: ['true'] }])('true serves for the text of %j', async (schema) => {
  expect((await sentBy('GET /x', { parameters: [param('query list', schema)] }, { list: true })).url).toBe(
    '/x?list=true',
  )
})

test.each([
  [{ ...text, enum: ['f', ''] }, ['f']],
  [{ ...text, enum: ['f', ''], nullable: true }, ['f', null]],
  [{ enum: [''] }, undefined],
])('the "" of %j is taken but not listed', async (schema, listed) => {
  const { tool, sent, mcp } = await callOnce('PUT /x', takes(shape({ sex: schema })), { requestBody: { sex: '' } })
  expect([tool.inputSchema.properties.requestBody.properties.sex.enum, sent?.text]).toEqual([listed, '{"sex":""}'])
  expect((await mcp.call('probe', { requestBody: { sex: 'x' } })).result.isError).toBe(true)
})

const required = (place: string, schema: object) => ({ parameters: [param(place, schema, { required: true })] })
const v1 = { ...text, default: 'v1' }

test.each([
  ['GET /x/{who}', 'path who', v1, { url: '/x/v1' }],
  ['GET /x', 'query list', { ...text, enum: ['true'] }, { url: '/x?list=true' }],
  ['GET /x', 'query from', { ...int, default: '0' }, { url: '/x?from=0' }],
  ['DELETE /x', 'header X-By', v1, { headers: { 'x-by': 'v1' } }],
  ['DELETE /x', 'header Accept', { ...text, default: 'a/b;v=2' }, { headers: { accept: 'a/b;v=2' } }],
  ['DELETE /x', 'query api-version', v1, { url: '/x?api-version=v1' }],
  ['DELETE /api/{version}/x', 'path version', v1, { url: '/api/v1/x' }],
])('%s fills in its required %s', async (route, place, schema, request) => {
  const { tool, sent, mcp, backend } = await callOnce(route, required(place, schema))
  await mcp.call('probe', { [place.split(' ')[1] as string]: null })
  expect([tool.inputSchema.required, sent, backend.requests[1]]).toMatchObject([[], request, request])
})

test.each([
  ['DELETE /x/{who}', 'path who', v1],
  ['DELETE /x/{version}', 'path version', v1],
  ['DELETE /x', 'query version', v1],
  ['DELETE /x', 'query confirm', { enum: [true] }],
  ['GET /x', 'query q', { ...text, default: '' }],
  ['GET /x', 'query q', { ...v1, enum: ['a', 'b'] }],
])('%s still asks for its %s', async (route, place, schema) => {
  expect(await refusalOf(route, required(place, schema))).toMatch(/^\w+ is required\.$/)
})

test('a slash in another value does not hide that the last segment is left out', async () => {
  const document = documentOf({
    'GET /{pen}/{day}': { operationId: 'own', parameters: [param('path pen'), ...day.parameters] },
    'GET /{pen+}': { operationId: 'all' },
  })
  const { mcp, backend } = await serveZoo({ document, server: { apis: { zoo: { exclude: ['all'] } } } })
  for (const day of [undefined, 'mon']) await mcp.call('own', { pen: 'a/b', day })
  expect(backend.requests.map(({ url }) => url)).toEqual(['/a%2Fb/mon'])
})
