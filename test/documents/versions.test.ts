import { expect, test } from 'vitest'
import { json } from '../support/backend.ts'
import { documentOf, gives, int, listOf, param, shape, takes, text } from '../support/openapi.ts'
import { OK, servePortably, swaggerOf } from './support.ts'

const bird = shape({ name: text })
const kite = { requestBody: { name: 'kite' } }
const list = (name: string, place: string, rest = {}) => ({ name, in: place, ...listOf(int), ...rest })
const swagger = (route: string, parameters: object[], rest = {}) => swaggerOf({ [route]: { parameters } }, rest)
const withItem = (openapi: string, path: string, item: object) => documentOf({}, { openapi, paths: { [path]: item } })

test.each([
  [
    '2.0: a body, without consumes',
    swagger('POST /x', [{ name: 'b', in: 'body', schema: bird }]),
    kite,
    'POST /x {"name":"kite"}',
  ],
  ['2.0: form fields', swagger('POST /x', [{ name: 'name', in: 'formData', ...text }]), kite, 'POST /x name=kite'],
  [
    '2.0: a list in a form',
    swagger('POST /x', [list('a', 'formData')]),
    { requestBody: { a: [1, 2] } },
    'POST /x a=1,2',
  ],
  ['2.0: lists are joined by default', swagger('GET /x', [list('a', 'query')]), { a: [1, 2] }, 'GET /x?a=1,2'],
  [
    '2.0: multi',
    swagger('GET /x', [list('a', 'query', { collectionFormat: 'multi' })]),
    { a: [1, 2] },
    'GET /x?a=1&a=2',
  ],
  [
    '2.0: ssv in the path',
    swagger('GET /{a}', [list('a', 'path', { collectionFormat: 'ssv' })]),
    { a: [1, 2] },
    'GET /1%202',
  ],
  [
    '2.0: shared parameters',
    swagger('GET /x', [{ $ref: '#/parameters/page' }], { parameters: { page: { name: 'page', in: 'query', ...int } } }),
    { page: 2 },
    'GET /x?page=2',
  ],
  [
    '2.0: x-ms-paths',
    swaggerOf(
      {},
      {
        'x-ms-paths': {
          '/x?comp=list': { get: { ...OK, parameters: [{ name: 'comp', in: 'query', required: true, ...text }] } },
        },
      },
    ),
    {},
    'GET /x?comp=list',
  ],
  [
    "3.0: an operation overrides its path item's parameters",
    withItem('3.0.0', '/{id}', {
      parameters: [param('path id'), param('query n')],
      get: { parameters: [param('query n', listOf(int))] },
    }),
    { id: 'a', n: [1, 2] },
    'GET /a?n=1&n=2',
  ],
  [
    '3.0: a body without its media type',
    documentOf({ 'POST /x': { requestBody: { schema: bird } } }),
    kite,
    'POST /x {"name":"kite"}',
  ],
  [
    '3.0: a shared body',
    documentOf(
      { 'PUT /x': { requestBody: { $ref: '#/components/requestBodies/b' } } },
      { components: { requestBodies: { b: takes(bird).requestBody } } },
    ),
    kite,
    'PUT /x {"name":"kite"}',
  ],
  [
    '3.1: a shared path item, beside a webhook',
    documentOf(
      {},
      {
        openapi: '3.1.1',
        webhooks: { hatched: { post: OK } },
        paths: { '/x': { $ref: '#/components/pathItems/x' } },
        components: { pathItems: { x: { get: {} } } },
      },
    ),
    {},
    'GET /x',
  ],
  ['3.2: QUERY', withItem('3.2.0', '/x', { query: takes(bird) }), kite, 'QUERY /x {"name":"kite"}'],
  ['3.2: another method', withItem('3.2.0', '/x', { additionalOperations: { PURGE: {} } }), {}, 'PURGE /x'],
  [
    '3.2: the whole query as one parameter',
    withItem('3.2.0', '/x', {
      get: {
        parameters: [{ name: 'q', in: 'querystring', ...takes(bird, 'application/x-www-form-urlencoded').requestBody }],
      },
    }),
    { q: { name: 'kite' } },
    'GET /x?name=kite',
  ],
])('%s', async (_, document, args, request) => {
  const { tools, send } = await servePortably({ document })
  expect(tools).toHaveLength(1)
  expect(await send(args)).toBe(request)
})

test.each([
  ['/birds/:id', [param('path id')], '/birds/a%2Fb'],
  ['/birds/<string:id>', [param('path id')], '/birds/a%2Fb'],
  ['/birds/{id:[a-z]{1,9}}', [param('path id')], '/birds/a%2Fb'],
  ['/birds/{id}{?page,size}', [param('path id')], '/birds/a%2Fb'],
  ['/birds/{id}:ring', [param('path id')], '/birds/a%2Fb:ring'],
  ['/birds/{id}/:all', [param('path id')], '/birds/a%2Fb/:all'],
  ['/birds/{id}#ring', [param('path id')], '/birds/a%2Fb'],
  ['birds/{id}', [], '/birds/a%2Fb'],
  ['/birds/{id+}', [param('path id')], '/birds/a/b'],
  ['/birds/{+id}', [param('path id')], '/birds/a/b'],
  ['/birds/{*id}', [param('path id')], '/birds/a/b'],
  ['/{id=birds/*}', [param('path id')], '/a/b'],
  ['/birds?id={id}', [param('query id')], '/birds?id=a%2Fb'],
  ['/birds?all&id={id}', [param('path id')], '/birds?all&id=a%2Fb'],
])('the path %s has the one argument "id"', async (path, parameters, url) => {
  const { tools, send } = await servePortably({ document: documentOf({ [`GET ${path}`]: { parameters } }) })
  expect(Object.keys(tools[0].inputSchema.properties)).toEqual(['id'])
  expect(await send({ id: 'a/b' })).toBe(`GET ${url}`)
})

test.each([
  ['Swagger 2.0', swaggerOf({ 'GET /x': { responses: { 200: { schema: bird } } } })],
  ['OpenAPI 3', documentOf({ 'GET /x': gives(bird, '2xx', 'application/hal+json; charset=utf-8') })],
])('an object that %s promises comes back structured', async (_, document) => {
  const { client } = await servePortably({ document, reply: json({ name: 'kite' }) })
  expect((await client.callTool({ name: 'get_x' })).structuredContent).toEqual({ name: 'kite' })
})

const yaml = (parameter: string) =>
  `openapi: 3.0\nx-query: &query {in: query, name: v}\npaths:\n  /x:\n    get:\n      parameters:\n        - {<<: *query, ${parameter}}\n`

test.each([
  [
    'schema: {type: string, enum: [1.10, 007, NO, 2027-01-02]}',
    { schema: { enum: ['1.10', '007', 'NO', '2027-01-02'] } },
  ],
  ['schema: {type: number, enum: [1.0, 2.50], maximum: 1e3}', { schema: { enum: [1, 2.5], maximum: 1000 } }],
  ['schema: {type: string, nullable: yes}, required: yes', { schema: { type: ['string', 'null'] }, required: ['v'] }],
])('YAML is read as it was meant: %s', async (parameter, { schema, required = [] }) => {
  const { tools } = await servePortably({ document: yaml(parameter) })
  expect(tools[0].inputSchema).toMatchObject({ properties: { v: schema }, required })
})
