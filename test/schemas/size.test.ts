import { expect, test } from 'vitest'
import { servePortably, serveValue } from '../documents/support.ts'
import { json } from '../support/backend.ts'
import { documentOf, gives, int, named, shape, takes, text } from '../support/openapi.ts'

const keyed = (count: number, prefix: string, valueAt: (index: number) => unknown) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, valueAt(index)]))
const next = (index: number) => named(`S${index + 1}`)

test.each([
  [
    'every schema refers to many',
    keyed(400, 'S', (i) => shape({ n: int, ...keyed(60, 'p', (j) => named(`S${(i * 7 + j) % 400}`)) })),
  ],
  ['each level doubles the last', keyed(80, 'S', (i) => shape({ n: int, left: next(i), right: next(i) }))],
  ['the chain is long', keyed(3000, 'S', (i) => shape({ n: int, next: next(i) }))],
  ['alternatives nest without end', keyed(3000, 'S', (i) => ({ ...shape({ n: int }), anyOf: [next(i), text] }))],
  ['there are thousands of alternatives', { S0: { ...shape({ n: int }), anyOf: Array(3000).fill(shape({})) } }],
  ['an enum is huge', { S0: shape({ n: int, code: { enum: Object.keys(keyed(50_000, 'code', () => 0)) } }) }],
])('where %s, the schema stays small and its top is still checked', async (_, schemas) => {
  const { inputSchema, outputSchema, isTaken, sendValue } = await serveValue(named('S0'), schemas)
  expect(Math.max(JSON.stringify(inputSchema).length, JSON.stringify(outputSchema).length)).toBeLessThan(33_000)
  expect(await isTaken({ n: 1 })).toBe(true)
  expect(await sendValue({ n: true })).toContain('requestBody.value.n must be integer')
})

test('a small schema is written out at each use, and a large one once', async () => {
  const schemas = { Small: shape({ n: int }), Large: shape(keyed(60, 'p', () => text)) }
  const uses = { ...keyed(3, 'small', () => named('Small')), ...keyed(3, 'large', () => named('Large')) }
  const { input, inputSchema } = await serveValue(shape(uses), schemas)
  expect(input.properties).toMatchObject({ small2: schemas.Small, large2: { $ref: '#/$defs/Large' } })
  expect(inputSchema.$defs).toEqual({ Large: schemas.Large })
})

test("a body's own fields are all shown and checked, however many", async () => {
  const wide = shape(keyed(5000, 'field', () => int))
  const document = documentOf({ 'POST /x': { ...takes(wide), ...gives(wide) } })
  const { tools, send, mcp } = await servePortably({ document, reply: json({ field4999: 1 }) })
  expect(tools[0].inputSchema.properties.requestBody).toEqual(wide)
  expect(await send({ requestBody: { field4999: true } })).toContain('requestBody.field4999 must be integer')
  expect((await mcp.call('post_x', { requestBody: {} })).result.structuredContent).toEqual({ field4999: 1 })
})
