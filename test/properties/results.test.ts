import fc from 'fast-check'
import { expect, test } from 'vitest'
import { json } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { serveZoo } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { documentOf, gives, int, shape, text } from '../support/openapi.ts'
import { awkwardJson, awkwardKey, forAll, LONG_NUMBER, objectOf } from './support.ts'

/** A schema, with answers that mostly fit it. */
type Case = { schema: object; values: fc.Arbitrary<unknown> }

const SCALARS: Case[] = [
  { schema: { type: 'string', format: 'date-time', pattern: '^\\_$' }, values: fc.string() },
  { schema: { type: 'string', minLength: 2, maxLength: 2 }, values: fc.constantFrom('😀', '😀😀', 'é', 'éé') },
  { schema: { type: 'string', enum: ['a'] }, values: fc.constantFrom('a', 'b') },
  { schema: { type: 'integer', format: 'int32' }, values: fc.constantFrom(1, 2 ** 40, 1.5, 1e21) },
  { schema: { type: 'number', multipleOf: 0.1 }, values: fc.constantFrom(0.2, 0.3, 1) },
  { schema: { type: 'number', minimum: 0, exclusiveMinimum: true }, values: fc.constantFrom(0, 1) },
  { schema: { const: { a: 1 } }, values: fc.constantFrom({ a: 1 }, { valueOf: 1 }) },
  { schema: { not: text }, values: awkwardJson },
  { schema: { type: 'array', prefixItems: [int], items: false }, values: fc.constantFrom([1], [1, 2], ['a']) },
  { schema: {}, values: awkwardJson },
]

const straying = ({ values }: Case) => fc.oneof({ arbitrary: values, weight: 10 }, fc.constant(null), awkwardJson)

const { object: objectCase } = fc.letrec<Record<'any' | 'object' | 'array' | 'combined', Case>>((tie) => ({
  any: fc
    .tuple(
      fc.oneof({ maxDepth: 2 }, fc.constantFrom(...SCALARS), tie('object'), tie('array'), tie('combined')),
      fc.constantFrom({}, {}, { nullable: true }, { writeOnly: true }),
    )
    .map(([one, extra]) => ({ ...one, schema: { ...one.schema, ...extra } })),
  object: fc
    .tuple(objectOf(awkwardKey, tie('any'), 1), fc.nat(2), fc.constantFrom(undefined, false, int))
    .map(([members, required, additionalProperties]) => {
      const entries = Object.entries(members)
      const properties = Object.fromEntries(entries.map(([key, { schema }]) => [key, schema]))
      const given = entries.map(([key, one]) => fc.option(fc.tuple(fc.constant(key), straying(one))))
      return {
        schema: { ...shape(properties, ...Object.keys(members).slice(0, required)), additionalProperties },
        values: fc.tuple(...given).map((all) => Object.fromEntries(all.filter(Boolean))),
      }
    }),
  array: fc.tuple(tie('any'), fc.boolean()).map(([item, uniqueItems]) => ({
    schema: { type: 'array', items: item.schema, uniqueItems },
    values: fc.array(straying(item), { maxLength: 3 }),
  })),
  combined: fc.tuple(fc.constantFrom('oneOf', 'anyOf', 'allOf'), tie('any'), tie('any')).map(([keyword, a, b]) => ({
    schema: { [keyword]: [a.schema, b.schema] },
    values: fc.oneof(a.values, b.values),
  })),
}))

test('both official clients accept whatever is returned as structuredContent', async () => {
  const cases = fc.sample(objectCase, { seed: Number(process.env.FC_SEED ?? 1), numRuns: 60 })
  const operations = cases.map(({ schema }, at) => [`GET /${at}`, { operationId: `case${at}`, ...gives(schema) }])
  const { url, backend } = await serveZoo({ document: documentOf(Object.fromEntries(operations)) })
  const clients = await Promise.all(OFFICIAL_CLIENTS.map((kind) => connect(kind, { url })))
  for (const client of clients) expect((await client.listTools()).tools).toHaveLength(cases.length)
  const outcomes = new Set<boolean>()
  const answers = fc.nat(cases.length - 1).chain((at) => fc.tuple(fc.constant(at), cases[at].values))
  await forAll(
    answers,
    async ([at, value]) => {
      backend.reply = json(value)
      for (const client of clients) {
        const result = await client.callTool({ name: `case${at}`, arguments: {} })
        if (result.isError) expect(Object.keys(result.structuredContent)).toEqual(['_http'])
        outcomes.add(Boolean(result.isError))
      }
    },
    300,
  )
  expect(outcomes).toEqual(new Set([true, false]))
})

test.for([
  [{ type: 'array', uniqueItems: true }, [{ valueOf: 1 }, { valueOf: 2 }]],
  [{ anyOf: [{ const: { a: 1 } }, shape({})] }, { valueOf: 1 }],
  [{ not: { const: { a: 1 } } }, { valueOf: 1 }],
  [shape({ '': int }, ''), {}],
] as const)('no quirk of a client’s validator is met by %j', async ([schema, all]) => {
  const document = documentOf({ 'POST /birds': { operationId: 'add', ...gives(shape({ all: schema })) } })
  const { url } = await serveZoo({ document, reply: json({ all }) })
  for (const kind of OFFICIAL_CLIENTS) {
    const client = await connect(kind, { url })
    await client.listTools()
    expect((await client.callTool({ name: 'add', arguments: {} })).structuredContent).toEqual({ all })
  }
})

test.for(['1', LONG_NUMBER])('any key of an answer stays data, beside the number %s', async (number) => {
  const document = documentOf({ 'GET /birds': { operationId: 'list', ...gives(shape({ n: int, name: text })) } })
  const { mcp, backend } = await serveZoo({ document, server: { discovery: 'search' } })
  await forAll(
    objectOf(awkwardKey, awkwardJson, 1),
    async (value) => {
      const body = `{"n":${number},${JSON.stringify(value).slice(1)}`
      // A body with its own `_http` is parsed and printed, and not just copied.
      backend.reply = json(`{"_http":0,${body.slice(1)}`)
      expect((await mcp.call('list')).raw).toContain(`"structuredContent":${body.slice(0, -1)},"_http"`)
      backend.reply = json(`[${body}]`)
      expect(textOf((await mcp.call('call_read_tool', { name: 'list', select: '[0]' })).result)).toContain(body)
    },
    100,
  )
  expect(Object.keys(Object.prototype)).toEqual([])
})
