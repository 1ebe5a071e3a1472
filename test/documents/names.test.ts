import { expect, test } from 'vitest'
import { documentOf, param, shape, takes, text } from '../support/openapi.ts'
import { servePortably } from './support.ts'

const namesOf = async (operations: Record<string, object>) => {
  const { tools } = await servePortably({ document: documentOf(operations) })
  return tools.map(({ name }) => name)
}

test.each([
  ['GET /x', 'birds/list.all now', 'birds_list_all_now'],
  ['GET /x', 7, '7'],
  ['GET /birds', '鳥を見る', 'get_birds'],
  ['GET /birds/{id}/nests.json', undefined, 'get_birds_by_id_nests_json'],
  ['GET /', '', 'get_root'],
  ['GET /x', 'constructor', 'constructor'],
  ['GET /x', '__proto__', '__proto__'],
])('%s with the operationId %j is named %s', async (route, operationId, name) => {
  expect(await namesOf({ [route]: { operationId } })).toEqual([name])
})

test('clashing and long names are told apart, whatever their order in the document', async () => {
  const ids = ['a.b', 'a_b', 'a_b', 'a_b_2', `${'long'.repeat(20)}1`, `${'long'.repeat(20)}2`]
  const entries = ids.map((operationId, index) => [`GET /${index}`, { operationId }] as const)
  const names = await namesOf(Object.fromEntries(entries))
  expect(names.slice(0, 4)).toEqual(['a_b_3', 'a_b', 'a_b_2_2', 'a_b_2'])
  expect(await namesOf(Object.fromEntries(entries.toReversed()))).toEqual(names.toReversed())
})

test.each([
  ['/x', ['query filter[id]', 'query $top'], ['filter_id', 'top'], '/x?filter%5Bid%5D=0&%24top=1'],
  ['/x', ['query $top', 'query top'], ['top_2', 'top'], '/x?%24top=0&top=1'],
  ['/x', ['query seen>', 'query seen<'], ['seen_gt', 'seen_lt'], '/x?seen%3E=0&seen%3C=1'],
  ['/{id}', ['path id', 'query id'], ['path_id', 'query_id'], '/0?id=1'],
  ['/x', ['query requestBody'], ['query_requestBody'], '/x?requestBody=0'],
  ['/x', ['query constructor', 'query __proto__'], ['constructor', 'proto'], '/x?constructor=0&__proto__=1'],
])('in %s, %j are offered as %j', async (path, places, keys, url) => {
  const operation = { parameters: places.map((place) => param(place)), ...takes(shape({ name: text })) }
  const { tools, send } = await servePortably({ document: documentOf({ [`PUT ${path}`]: operation }) })
  expect(Object.keys(tools[0].inputSchema.properties)).toEqual([...keys, 'requestBody'])
  const args = Object.fromEntries(keys.map((key, index) => [key, `${index}`]))
  expect(await send({ ...args, requestBody: {} })).toBe(`PUT ${url} {}`)
})
