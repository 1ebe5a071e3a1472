import { expect, test } from 'vitest'
import { documentOf, param } from '../support/openapi.ts'
import { servePortably, writeAll } from './support.ts'

const ZOO = documentOf({
  'GET /birds': {
    operationId: 'list',
    summary: 'Lists.',
    parameters: ['a', 'b', 'c'].map((name) => param(`query ${name}`)),
  },
  "POST /keeper's": { operationId: 'add', summary: 'Adds.', tags: ['admin'], 'x-internal': true },
})
const LIST = "$.paths['/birds'].get"

async function overlaid(overlays: object[][], document: object | string = ZOO) {
  const paths = overlays.map((actions) => writeAll({ 'overlay.json': { overlay: '1.1.0', actions } }))
  const { tools } = await servePortably({ document, api: { overlays: paths } })
  return tools.map((tool) => `${tool.name}(${Object.keys(tool.inputSchema.properties)}) ${tool.description}`)
}

test.each([
  ['merges into an object', { target: LIST, update: { operationId: 'all' } }, ['all(a,b,c) Lists.', 'add() Adds.']],
  ['replaces text', { target: '$.paths.*.*.summary', update: 'New.' }, ['list(a,b,c) New.', 'add() New.']],
  [
    'adds to a list',
    { target: `${LIST}.parameters`, update: param('query d') },
    ['list(a,b,c,d) Lists.', 'add() Adds.'],
  ],
  ['removes by a filter', { target: "$.paths.*[?@['x-internal']]", remove: true }, ['list(a,b,c) Lists.']],
  ['removes several items', { target: `${LIST}.parameters[0,1]`, remove: true }, ['list(c) Lists.', 'add() Adds.']],
  [
    'needs all of three conditions',
    { target: '$.paths.*[?@.summary && @.operationId && @.parameters]', update: { summary: 'New.' } },
    ['list(a,b,c) New.', 'add() Adds.'],
  ],
  ['compares an item', { target: "$.paths.*[?@.tags[0] == 'admin']", remove: true }, ['list(a,b,c) Lists.']],
  ['takes a hyphen in a name', { target: '$.paths.*[?@.x-internal]', remove: true }, ['list(a,b,c) Lists.']],
  ['copies', { target: '$..post.summary', copy: `${LIST}.summary` }, ['list(a,b,c) Lists.', 'add() Lists.']],
])('an action %s', async (_, action, tools) => {
  expect(await overlaid([[action]])).toEqual(tools)
})

test('a target may search a deep document', async () => {
  const document = { ...ZOO, 'x-deep': JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`) }
  expect(await overlaid([[{ target: '$..post', remove: true }]], document)).toEqual(['list(a,b,c) Lists.'])
})

test('overlays apply in turn, and to one use of a YAML alias', async () => {
  const document = 'openapi: 3.1.0\npaths:\n  /a: {get: &read {summary: Old.}}\n  /b: {get: *read}'
  const first = { target: "$.paths['/a'].get", update: { operationId: 'a' } }
  const second = { target: "$.paths.*[?@.operationId == 'a']", update: { summary: 'New.' } }
  expect(await overlaid([[first], [second]], document)).toEqual(['a() New.', 'get_b() Old.'])
})

test.each([
  [{ target: "$.paths['/brids']", remove: true }, 'matches nothing to remove'],
  [{ update: {} }, 'no "target"'],
  [{ target: LIST }, 'needs "update"'],
  [{ target: LIST, copy: '$.paths.*' }, 'must match one node'],
  [{ target: '$.paths./birds', remove: true }, 'is not JSONPath'],
])('%j is refused', async (action, reason) => {
  await expect(overlaid([[action]])).rejects.toThrow(new RegExp(`overlay.json: Action 1: .*${reason}`))
})

test("Overlay 1.0's example of traits updates the operations that list the trait", async () => {
  const document = documentOf({
    'GET /a': { summary: 'A.', 'x-oai-traits': ['sorted', 'paged'] },
    'GET /b': { summary: 'B.', 'x-oai-traits': ['sorted'] },
  })
  const action = { target: '$.paths.*.get[?@.x-oai-traits.paged]', update: { parameters: [param('query top')] } }
  expect(await overlaid([[action]], document)).toEqual(['get_a(top) A.', 'get_b() B.'])
})
