import fc from 'fast-check'
import SwaggerClient from 'swagger-client'
import { expect, test } from 'vitest'
import { serveZoo } from '../support/gateway.ts'
import { documentOf, shape, takes } from '../support/openapi.ts'
import { FORM, SWAGGER } from './support.ts'
import { DIFFERENCES, isObject, JSON_CONTENT, normalized, textsOf, type Way } from './swagger-client-differences.ts'

const STYLES = {
  path: ['simple', 'label', 'matrix'],
  query: ['form', 'spaceDelimited', 'pipeDelimited', 'deepObject'],
  header: ['simple'],
  cookie: ['form'],
  form: ['form', 'spaceDelimited', 'pipeDelimited', 'deepObject'],
}

const OPENAPI_WAYS = Object.entries(STYLES).flatMap(([place, styles]): Way[] => {
  const isInQuery = place === 'query' || place === 'form'
  const styled = styles.flatMap((style) => [undefined, false, true].map((explode) => ({ style, explode })))
  const reserved = isInQuery ? styled.map((how) => ({ ...how, allowReserved: true })) : []
  const hows = [{}, ...styled, ...reserved, ...(place === 'form' ? [] : [{ content: JSON_CONTENT }])]
  return hows.flatMap((how) => ['p', ...(isInQuery ? ['é $[p]'] : [])].map((name) => ({ in: place, name, ...how })))
})
const SWAGGER_WAYS = ['path', 'query', 'formData'].flatMap((place): Way[] => {
  const formats = [undefined, 'csv', 'ssv', 'tsv', 'pipes', ...(place === 'path' ? [] : ['multi'])]
  const hows = [{ type: 'string' }, ...formats.map((collectionFormat) => ({ type: 'array', collectionFormat }))]
  return hows.map((how) => ({ in: place, name: 'p', ...how }))
})

const isField = (way: Way) => way.in.startsWith('form')

/** The combinations that the specification defines, and that the gateway does not refuse. */
function isDefined({ in: place, style, explode, content, type }: Way, value: unknown) {
  if (type && (type === 'array') !== Array.isArray(value)) return false
  if (style === 'deepObject') return isObject(value)
  if (style?.endsWith('Delimited')) return typeof value === 'object' && !explode
  if (place === 'header') return /^[!-~]([ -~]*[!-~])?$/.test(textsOf(value).join())
  return place !== 'path' || content !== undefined || !/^\.{0,2}$/.test(textsOf(value).join(''))
}

/** Serves an operation for each way, and gives a function that has both sides write a value in one of them. */
async function serveWays(ways: Way[]) {
  const isSwagger = ways[0]?.type !== undefined
  const operations = ways.map((way, index) => {
    const { in: place, name, ...how } = way
    const parameters = [{ ...way, required: true, ...(!isSwagger && !way.content && { schema: {} }) }]
    const input = place === 'form' ? takes(shape({ [name]: {} }), FORM, { encoding: { [name]: how } }) : { parameters }
    return [`POST /${index}${place === 'path' ? '/{p}' : ''}`, { operationId: `op${index}`, ...input }]
  })
  const spec = JSON.parse(JSON.stringify(documentOf(Object.fromEntries(operations), isSwagger ? SWAGGER.root : {})))
  const { mcp, backend } = await serveZoo({ document: spec })

  return async (way: Way, value: unknown) => {
    const index = ways.indexOf(way)
    const given = { [way.name]: value }
    const { raw } = await mcp.call(`op${index}`, isField(way) ? { requestBody: given } : { p: value })
    const sent = backend.requests.pop()
    if (!sent) throw new Error(raw)
    const input = way.in === 'form' ? { requestBody: given } : { parameters: given }
    const built = SwaggerClient.buildRequest({ spec, operationId: `op${index}`, ...input })
    const join = (url: string, ...rest: unknown[]) => [url.slice(`/${index}`.length), ...rest].join('')
    return {
      ours: join(sent.url, sent.headers.p, sent.headers.cookie, sent.text),
      theirs: join(built.url, built.headers.p, built.headers.Cookie, built.body),
    }
  }
}

const string = fc.string({
  unit: fc.constantFrom(...'abZ019-._~ :/?#[]@!$&\'()*+,;=%"\\|{}é鳥🐦', '%2F'),
  maxLength: 5,
})
const scalar = fc.oneof(
  string,
  string,
  fc.integer(),
  fc.integer().map((n) => n / 8),
  fc.boolean(),
)
const list = fc.array(scalar, { minLength: 1, maxLength: 3 })
const object = fc.dictionary(
  string.map((key) => `k${key}`),
  scalar,
  { minKeys: 1, maxKeys: 3, noNullPrototype: true },
)

test.each([
  ['OpenAPI 3', OPENAPI_WAYS, fc.oneof(scalar, list, object), 1000],
  ['Swagger 2.0', SWAGGER_WAYS, fc.oneof(string, list), 300],
])('requests for %s equal those of swagger-client', async (_, ways, values, numRuns) => {
  const write = await serveWays(ways)
  const property = fc.asyncProperty(fc.constantFrom(...ways), values, async (way, value) => {
    fc.pre(isDefined(way, value) && !DIFFERENCES.some(({ applies }) => applies(way, value)))
    const { ours, theirs } = await write(way, value)
    expect(normalized(way, ours)).toBe(normalized(way, theirs))
  })
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns, includeErrorInReport: true })
})

test.each(DIFFERENCES)('a known difference: $rule', async ({ applies, example: [how, value, written] }) => {
  const way = { in: '', name: 'p', ...how }
  const { ours, theirs } = await (await serveWays([way]))(way, value)
  expect([applies(way, value), ours]).toEqual([true, written])
  expect(theirs).not.toBe(written)
})
