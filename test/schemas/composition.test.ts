import { expect, test } from 'vitest'
import { serveValue } from '../documents/support.ts'
import { json } from '../support/backend.ts'
import { int, listOf, named, shape, text } from '../support/openapi.ts'

const [A, B] = [named('A'), named('B')]

test.each([
  ['itself', { A: shape({ n: int, next: A }) }],
  ['itself or null', { A: shape({ n: int, next: { ...A, nullable: true } }) }],
  ['another that refers back', { A: shape({ n: int, next: B }), B: shape({ n: int, next: A, all: listOf(A) }) }],
  ['its own heir', { A: shape({ n: int, next: B }), B: { allOf: [A, shape({ m: int })] } }],
  ['a merge of recursive schemas', { A: { allOf: [shape({ n: int, next: A }), B] }, B: shape({ next: B }) }],
  ['itself as a member of allOf', { A: { allOf: [A, shape({ n: int, next: A })] } }],
  ['itself as an alternative', { A: { ...shape({ n: int, next: A }), anyOf: [A, B] }, B: { anyOf: [A] } }],
  ['a name that is not plain', { A: named('a~1b «c»'), 'a/b «c»': shape({ n: int, next: A }) }],
])('a schema that leads to %s is finite, and checked at any depth', async (_, schemas) => {
  const { isTaken, sendValue } = await serveValue(A, schemas)
  const nested = (n: unknown) => ({ next: { next: { next: { n } } } })
  expect(await isTaken(nested(1))).toBe(true)
  expect(await sendValue(nested(true))).toContain('requestBody.value.next.next.next.n must be integer')
})

test('references that lead only to each other leave the schema open', async () => {
  expect((await serveValue(A, { A: B, B: A })).input).toEqual({})
})

test('the members of allOf are merged, closed ones too', async () => {
  const closed = { ...shape({ a: { ...text, description: 'Base.' } }, 'a'), additionalProperties: false }
  const { input } = await serveValue({ allOf: [A, shape({ a: { maxLength: 3 }, b: int }, 'b')] }, { A: closed })
  const properties = { a: { ...text, description: 'Base.', maxLength: 3 }, b: int }
  expect(input).toEqual({ ...shape(properties, 'a', 'b'), additionalProperties: false })
})

const gear = (discriminator: unknown, rest = {}) => ({ ...shape({ kind: text }, 'kind'), discriminator, ...rest })
const Net = { allOf: [named('Gear'), shape({ mesh: int })] }
const byKind = { propertyName: 'kind' }

test.each([
  ['heirs', { Gear: gear(byKind), Net }, 'kind: Net'],
  ["Swagger's form", { Gear: gear('kind'), Net: { ...Net, 'x-ms-discriminator-value': 'net' } }, 'kind: net'],
  ['a mapping', { Gear: gear({ ...byKind, mapping: { n: 'Net', m: named('Net').$ref } }), Net }, 'kind: n or m'],
  ['a broken mapping', { Gear: gear({ ...byKind, mapping: { n: 'Absent' } }), Net }, 'kind: Net'],
  ['alternatives that extend it', { Gear: gear(byKind, { oneOf: [named('Net')] }), Net }, 'kind: Net'],
  [
    'a subtype that names its own tag',
    { Gear: gear(byKind, { oneOf: [named('Net')] }), Net: shape({ kind: { enum: ['net'] }, mesh: int }) },
    undefined,
  ],
])('a discriminator with %s shows the subtype and its tag', async (_, schemas, title) => {
  const { input, isTaken } = await serveValue(named('Gear'), schemas)
  expect(input.anyOf[0].properties.mesh).toEqual(int)
  expect(input.anyOf[0].title).toBe(title)
  expect(await isTaken({ kind: 'net', mesh: 16 })).toBe(true)
})

test("a subtype does not offer its siblings' properties", async () => {
  const Trap = { allOf: [named('Gear'), shape({ bait: text })] }
  const { input } = await serveValue(named('Net'), { Gear: gear(byKind), Net, Trap })
  expect(input).toEqual(shape({ kind: text, mesh: int }, 'kind'))
})

test('recursive alternatives do not take time exponential in the depth of a value', async () => {
  const schemas = { A: { anyOf: [shape({ next: A, n: int }), shape({ next: A, n: text })] } }
  const nested = (inner: unknown) => Array.from({ length: 100 }).reduce((next) => ({ next, n: 'a' }), inner)
  const { isTaken, sendValue, backend, mcp } = await serveValue(A, schemas)
  expect(await isTaken(nested({}))).toBe(true)
  expect(await sendValue(nested(5))).toContain('must be object')
  backend.reply = json({ value: nested(5) })
  expect((await mcp.call('probe', { requestBody: {} })).result.isError).toBe(true)
})
