import { expect, test } from 'vitest'
import { json, startBackend } from '../support/backend.ts'
import { documentOf, int, named, shape, takes, text } from '../support/openapi.ts'
import { servePortably, writeAll } from './support.ts'

const bird = shape({ mass: int })
const to = ($ref: string) => ({ $ref })
const taking = (schema: object, root = {}) => documentOf({ 'POST /x': takes(schema) }, root)
const among = (schemas: object, root = {}) => ({ openapi: '3.1.0', components: { schemas }, ...root })

test.each<[string, object, Record<string, unknown>]>([
  ['a whole file', taking(to('bird.yaml')), { 'bird.yaml': 'properties: {mass: {type: integer}}' }],
  ['a part of a file', taking(to('./all.json#/Bird')), { 'all.json': { Bird: bird } }],
  ['a file by a Windows path', taking(to('.\\my models\\bird.json')), { 'my models/bird.json': bird }],
  [
    'files relative to the one that names them',
    taking(to('a/one.json')),
    { 'a/one.json': to('../b/two.json#/Bird'), 'b/two.json': { Bird: shape({ mass: to('#/Mass') }), Mass: int } },
  ],
  [
    'back into the root',
    taking(to('one.json'), among({ Bird: bird })),
    { 'one.json': to('api.json#/components/schemas/Bird') },
  ],
  [
    'files that refer to each other',
    taking(to('a.json')),
    { 'a.json': shape({ mass: int, b: to('b.json') }), 'b.json': shape({ a: to('a.json') }) },
  ],
  [
    'all the paths',
    documentOf({}, { paths: to('paths.json') }),
    { 'paths.json': { '/x': to('x.json') }, 'x.json': { post: takes(bird) } },
  ],
  [
    'an operation',
    documentOf({ 'POST /x': to('post.json') }),
    { 'post.json': { ...takes(bird), parameters: to('list.json') }, 'list.json': [] },
  ],
  [
    'a pointer through an index',
    taking(named('Bird'), among(to('index.json'))),
    { 'index.json': { Bird: to('bird.json') }, 'bird.json': bird },
  ],
  ['all the properties', taking(shape(to('fields.json'))), { 'fields.json': { mass: int } }],
  [
    'a property named like sample data',
    taking(to('a.json#/properties/example')),
    { 'a.json': shape({ example: to('bird.json') }), 'bird.json': bird },
  ],
  ['an escaped name', taking(named('a~1b%20%C2%ABc%C2%BB'), among({ 'a/b «c»': bird })), {}],
  ['a name left unescaped', taking(named('Page«100%»'), among({ 'Page«100%»': bird })), {}],
  ['an anchor', taking(to('#bird'), among({ Bird: { ...bird, $anchor: 'bird' } })), {}],
  [
    'an $id',
    taking(
      to('urn:zoo:bird'),
      among({ Bird: { ...shape({ mass: to('#/$defs/m') }), $id: 'urn:zoo:bird', $defs: { m: int } } }),
    ),
    {},
  ],
  [
    "the document's $self",
    taking(to('urn:zoo#/components/schemas/Bird'), among({ Bird: bird }, { openapi: '3.2.0', $self: 'urn:zoo' })),
    {},
  ],
])('a reference to %s is followed', async (_, document, files) => {
  const { send } = await servePortably({ api: { openapi: writeAll({ 'api.json': document, ...files }) } })
  expect(await send({ requestBody: { mass: 3 } })).toBe('POST /x {"mass":3}')
  expect(await send({ requestBody: { mass: true } })).toContain('requestBody.mass must be integer')
})

test('subtypes in files of their own are shown with their parent', async () => {
  const openapi = writeAll({
    'api.json': taking(named('Gear'), among({ Gear: to('gear.json'), Net: to('net.json') })),
    'gear.json': { ...shape({ kind: text }), discriminator: { propertyName: 'kind', mapping: { trap: 'trap.json' } } },
    'net.json': { allOf: [to('gear.json'), shape({ mesh: int })] },
    'trap.json': { allOf: [to('gear.json'), shape({ bait: text })] },
  })
  const { tools } = await servePortably({ api: { openapi } })
  expect(JSON.stringify(tools[0].inputSchema)).toMatch(/bait.*kind: trap.*mesh.*kind: Net/)
})

test('a $ref in sample data is neither fetched nor changed', async () => {
  const backend = await startBackend()
  const member = { $ref: '/users/7' }
  backend.reply = json(taking({ ...bird, example: member, default: member }))
  const { tools } = await servePortably({ api: { openapi: `${backend.url}/api.json` } })
  expect(tools[0].inputSchema.properties.requestBody.default).toEqual(member)
  expect(backend.requests.map(({ url }) => url)).toEqual(['/api.json'])
})
