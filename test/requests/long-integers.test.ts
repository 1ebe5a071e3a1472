import { describe, expect, test } from 'vitest'
import { scratch } from '../support/files.ts'
import { serveZoo } from '../support/gateway.ts'
import { documentOf, int, listOf, param, text } from '../support/openapi.ts'
import { refusalOf } from './support.ts'

const LARGEST = '9223372036854775807'
const ODD = '9007199254740993'

describe.each(['zoo.json', 'zoo.yaml'])('in %s', (file) => {
  test.each([
    [{ ...int, maximum: '#' }, LARGEST, LARGEST],
    [{ ...int, minimum: '#' }, `-${LARGEST}`, `-${LARGEST}`],
    [{ ...int, exclusiveMaximum: '#' }, LARGEST, '9223372036854775806'],
    [{ ...int, maximum: '#', exclusiveMaximum: true }, LARGEST, '9223372036854775806'],
    [{ ...int, not: { minimum: '#' } }, LARGEST, '9223372036854775806'],
    [{ ...int, not: { enum: ['#'] } }, LARGEST, '9223372036854775806'],
    [{ ...int, multipleOf: '#' }, ODD, ODD],
    [{ ...int, multipleOf: 3 }, '', ODD],
    [{ ...int, multipleOf: 1001 }, '', '10010000000000001001'],
    [{ ...int, enum: [1, '#'] }, ODD, ODD],
    [{ enum: ['#'] }, ODD, ODD],
    [{ ...text, enum: ['#'] }, ODD, ODD],
    [{ ...text, const: '#', default: '#', example: '#' }, ODD, ODD],
    [{ ...int, oneOf: [int, { ...listOf(int), default: ['#'] }] }, ODD, ODD],
  ])('%j with %s takes %s, and shows no other digits', async (schema, written, given) => {
    const json = JSON.stringify(documentOf({ 'GET /x': { parameters: [param('query q', schema)] } }))
    const openapi = scratch().write(file, json.replaceAll('"#"', written))
    const { mcp, backend } = await serveZoo({ api: { openapi } })
    const [tool] = await mcp.list()
    await mcp.call(tool.name, `{"q":${given}}`)
    expect(backend.requests[0]?.url).toBe(`/x?q=${given}`)
    expect(JSON.stringify(tool).replaceAll(written || given, '')).not.toMatch(/\d{16}/)
  })
})

test.each([
  [{ ...int, multipleOf: 3 }, '10', 'q must be multiple of 3.'],
  [{ ...int, maximum: 100 }, ODD, 'q must be <= 100.'],
])('%j still refuses %s', async (schema, given, message) => {
  expect(await refusalOf('GET /x', { parameters: [param('query q', schema)] }, `{"q":${given}}`)).toBe(message)
})
