// Work is counted in steps, so what is taken and what is refused does not depend on the machine.
import { expect, test } from 'vitest'
import { int, listOf, named, param, shape, takes, text } from '../support/openapi.ts'
import { FORM, MULTIPART, refusalOf, sentBy, V3_1 } from './support.ts'

const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index))
const choice = (make: (index: number) => object) => listOf({ anyOf: times(100, make) })
const fields = Object.fromEntries(times(500, (index) => [`p${index}`, text]))

test.each([
  ['wide records', listOf(shape(fields)), {}],
  ['tagged alternatives', choice((index) => shape({ k: { const: index }, size: int }, 'k')), { k: 99 }],
  ['alternatives with fields of their own', choice((index) => shape({ [`p${index}`]: int }, `p${index}`)), { p99: 1 }],
  ['alternative values', choice((index) => ({ const: index })), 99],
])('a long list of %s is sent', async (_, schema, item) => {
  const requestBody = Array(200_000).fill(item)
  expect((await sentBy('POST /x', takes(schema), { requestBody }, V3_1)).text === JSON.stringify(requestBody)).toBe(
    true,
  )
})

test('the first wrong record of a million ends the check', async () => {
  const refusal = await refusalOf('POST /x', takes(listOf(shape(fields, 'p0', 'p1'))), {
    requestBody: Array(1e6).fill({}),
  })
  expect(refusal).toBe('requestBody[0].p0 is required.')
})

test.each([
  ['alternatives that must all be tried', choice((index) => ({ ...int, minimum: index, maximum: index })), 99],
  ['texts that look like JSON', listOf(shape({})), '{'],
])('a long list of %s is refused', async (_, schema, item) => {
  expect(await refusalOf('POST /x', takes(schema), { requestBody: Array(200_000).fill(item) })).toMatch(
    /too long to check/,
  )
})

test('recursive alternatives check each part of a value once', async () => {
  const branch = (key: string) => shape({ next: named('Node'), [key]: int })
  const root = { components: { schemas: { Node: { oneOf: ['a', 'b', 'c'].map(branch) } } } }
  const requestBody = times(100, () => 0).reduce<unknown>((next) => ({ next }), 1)
  expect(await refusalOf('POST /x', takes(named('Node')), { requestBody }, { root })).toMatch(
    /^requestBody\.next.* must be object\.$/,
  )
})

test.each([FORM, MULTIPART, 'application/xml'])('%s takes a bounded number of values', async (type) => {
  const requestBody = { a: Array(100_000).fill(1) }
  expect(await refusalOf('POST /x', takes(shape({ a: listOf(int) }), type), { requestBody })).toMatch(
    /more than 100,000 values/,
  )
})

test('a part that is written as JSON counts as one value', async () => {
  const requestBody = { a: { b: Array(100_000).fill(1) } }
  expect((await sentBy('POST /x', takes(shape({}), MULTIPART), { requestBody })).text.length).toBeGreaterThan(200_000)
})

test('a parameter has a bounded size', async () => {
  const refusal = await refusalOf('GET /x/{a}', { parameters: [param('path a')] }, { a: '/'.repeat(300_000) })
  expect(refusal).toMatch(/^a is larger than 256 KiB/)
})
