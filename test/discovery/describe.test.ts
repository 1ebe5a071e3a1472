import { describe, expect, test } from 'vitest'
import { envelopeOf, textOf } from '../support/client.ts'
import { type Setup, serveZoo } from '../support/gateway.ts'
import { documentOf, gives, int, listOf, named, param, shape, takes, text } from '../support/openapi.ts'

const PROSE = 'It goes on at some length. '.repeat(20).trim()
const fields = (count: number, stem = 'f') =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`${stem}${n}`, { ...text, description: `Field ${n} here. ${PROSE}` }]),
  )

async function serve(operation: object, schemas = {}, server: Setup['server'] = { discovery: 'search' }) {
  const document = documentOf({ 'POST /x': { operationId: 'x', ...operation } }, { components: { schemas } })
  const { mcp } = await serveZoo({ document, server })
  const result = async (at?: string) => (await mcp.call('describe_tool', { name: 'x', at })).result
  return { mcp, result, at: async (at?: string) => envelopeOf(await result(at)) }
}

test('a small tool comes whole, with its API, and without a call tool where tools are listed', async () => {
  const operation = {
    description: PROSE,
    parameters: [param('query page', { ...int, multipleOf: 2 }, { description: PROSE })],
    ...gives(listOf(shape({ id: int, keeper: shape({ login: text }), tags: { additionalProperties: text } }))),
  }
  const { mcp, at } = await serve(operation, {}, { code: 'write' })
  expect(await at()).toEqual({
    name: 'x',
    api: 'zoo',
    method: 'POST',
    path: '/x',
    description: PROSE,
    inputSchema: (await mcp.list()).at(-1).inputSchema,
    returns: '[{id:integer,keeper:{login:string},tags:{[key]:string}}]',
  })
})

test('an answer of any media type, as Spring declares them, has its shape', async () => {
  const { at } = await serve(gives(shape({ id: int }), 200, '*/*'))
  expect((await at()).returns).toBe('{id:integer}')
})

describe('a large tool', () => {
  const schemas = {
    Pen: shape({ ...fields(30), birds: listOf(named('Bird')), guests: listOf(named('Bird')) }, 'birds'),
    Bird: shape(
      { ring: { ...text, description: PROSE }, 'zoo.example/diet': { enum: ['fish', 'seed'] }, mate: named('Bird') },
      'ring',
    ),
    Zoo: shape({ history: shape(fields(300)), status: shape(fields(60)), plan: shape({ pen: named('Pen') }, 'pen') }),
  }
  const operation = {
    description: `${PROSE} ${PROSE} The end.`,
    parameters: [param('query description', text, { description: `Makes a note. ${PROSE}` })],
    ...takes(named('Zoo')),
    ...gives(named('Zoo')),
  }

  test('shows what a call must send, however deep, before any prose', async () => {
    const { result, at } = await serve(operation, schemas)
    const { inputSchema, returns } = await at()
    const { history, plan } = inputSchema.properties.requestBody.properties
    expect(textOf(await result()).length).toBeLessThan(4096)
    expect(inputSchema.properties.description).toEqual({ type: 'string', description: 'Makes a note.' })
    expect(plan.shape).toContain(
      'birds:[{ring:string,"zoo.example/diet"?:"fish"|"seed",mate?:like(requestBody.plan.pen.birds[])}],guests?:[like(',
    )
    expect([history.shape, returns]).toEqual(['{…}', expect.stringMatching(/^{history:{…},status:{/)])
  })

  test.each([
    'requestBody.plan.pen.birds',
    'plan.pen.birds[0]',
    '/inputSchema/properties/requestBody/properties/plan/properties/pen/properties/birds/items',
  ])('opens %s in full', async (path) => {
    const { at } = await serve(operation, schemas)
    expect((await at(path)).schema.items).toMatchObject({
      properties: { ring: { description: PROSE } },
      required: ['ring'],
    })
  })

  test('opens its description, its answer and names with dots, and tells what there is for a wrong path', async () => {
    const { at, result } = await serve(operation, schemas)
    expect(await at('description')).toMatchObject({ description: operation.description, schema: text })
    expect((await at('returns.plan.pen.birds')).returns).toMatch(/^\[{ring:string,/)
    expect((await at('plan.pen.birds."zoo.example/diet"')).schema.enum).toEqual(['fish', 'seed'])
    expect(textOf(await result('requestBody.plan.pens'))).toBe('There is no "pens" in requestBody.plan. It has: pen.')
  })

  test('names every field of a part whose prose would pass max_result_size', async () => {
    const { result, at } = await serve(operation, schemas)
    expect(Object.keys((await at('requestBody.history')).schema.properties)).toHaveLength(300)
    expect(textOf(await result('requestBody.history')).length).toBeLessThan(40_000)
  })
})

test.each([
  ['600 parameters', { parameters: Object.keys(fields(600)).map((name) => param(`query ${name}`)) }],
  ['an enum of 5,000', takes(shape({ zone: { enum: Object.keys(fields(5000)) } }))],
  ['500 alternatives', takes({ oneOf: Array.from({ length: 500 }, (_, n) => shape(fields(5, `v${n}_`))) })],
  ['lists of themselves', { description: PROSE.repeat(9), ...takes(named('Nest')), ...gives(named('Nest')) }],
  ['an answer of 2,000 fields', gives(shape(fields(2000)))],
])('a tool with %s is described in 4 KB, and opened within the limit', async (_, operation) => {
  const { result } = await serve(operation, {
    Nest: { anyOf: [listOf(named('Nest')), { additionalProperties: named('Nest') }] },
  })
  const [brief, ...parts] = [await result(), await result('inputSchema'), await result('returns')]
  expect([brief.isError, Buffer.byteLength(textOf(brief)) <= 4096]).toEqual([undefined, true])
  for (const part of parts) expect([part.isError, textOf(part).length <= 40_000]).toEqual([undefined, true])
})

test("what an operator's select hides is not described", async () => {
  const server = { discovery: 'search', tools: { x: { select: 'name' } } } as const
  const { result } = await serve(gives(shape({ name: text, pin: int })), {}, server)
  expect(textOf(await result()) + textOf(await result('returns.pin'))).not.toContain('pin:')
})
