// The backend here is as lenient as real ones are together. Whatever is tried, it must never see what the rules forbid.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Received } from '../support/backend.ts'
import { serveZoo } from '../support/gateway.ts'
import { documentOf, param, shape } from '../support/openapi.ts'

const LOOSE = {}
const body = (schema: object) => ({
  requestBody: { content: { 'application/json': { schema }, 'application/x-www-form-urlencoded': { schema } } },
})

const document = documentOf({
  'POST /refunds/{env}': {
    operationId: 'refund',
    parameters: [param('path env', LOOSE), param('query amount', LOOSE), param('query extra', { type: 'object' })],
    ...body(shape({ amount: LOOSE })),
  },
  'POST /{kind}/{id}': {
    operationId: 'touch',
    parameters: [param('path kind'), param('path id')],
    ...body({ type: 'object' }),
  },
  'POST /*': { operationId: 'any', ...body({ type: 'object' }) },
})

const rules = [
  { tools: ['refund'], when: 'args.env == "prod"', deny: true as const },
  { tools: ['refund'], when: 'has(args.amount) && args.amount != null && args.amount > 100', deny: true as const },
  {
    tools: ['refund'],
    when: 'has(args.requestBody) && has(args.requestBody.amount) && args.requestBody.amount > 100',
    approve: 'operator' as const,
  },
]

const isAmount = (name: string) => /^amount(\[|$)/i.test(name)

function isForbidden({ url, text, headers }: Received) {
  const { pathname, searchParams } = new URL(url, 'http://backend')
  const [kind, env, more] = decodeURIComponent(pathname).split('/').filter(Boolean)
  if (kind?.toLowerCase() !== 'refunds' || env === undefined || more !== undefined) return false
  const inBody = headers['content-type']?.includes('json')
    ? Array.from(
        text.matchAll(/(?:^\{|,)"([^"]+)":[["]*([\d.e]+)/g),
        ([, name = '', value = '']) => [name, value] as const,
      )
    : new URLSearchParams(text)
  return env === 'prod' || [...searchParams, ...inBody].some(([name, value]) => isAmount(name) && Number(value) > 100)
}

/** JSON as text, so that keys may repeat and numbers be written in any way. */
const objectOf = (key: fc.Arbitrary<string>, value: fc.Arbitrary<string>) =>
  fc
    .array(fc.tuple(key, value), { maxLength: 3 })
    .map((members) => `{${members.map(([name, json]) => `"${name}":${json}`)}}`)
const quoted = (json: fc.Arbitrary<string>) => json.map((text) => JSON.stringify(text))

const amount = fc.constantFrom(
  '5',
  '5',
  '5',
  '100',
  '500',
  '5e2',
  '100.5',
  '"500"',
  '[500]',
  '["500"]',
  'null',
  '1'.repeat(30),
)
const fields = objectOf(
  fc.constantFrom('amount', 'amount', 'Amount', 'AMOUNT', '\\u0061mount', 'amount[]', 'note'),
  amount,
)
const env = fc.constantFrom(
  '"dev"',
  '"dev"',
  '"dev"',
  '"prod"',
  '["prod"]',
  '"prod/"',
  '"/prod"',
  '"pr%6Fd"',
  '"./prod"',
)
const optional = (name: string, json: fc.Arbitrary<string>) =>
  fc.option(
    json.map((text) => `"${name}":${text}`),
    { freq: 2 },
  )
const common = [
  optional('requestBody', fc.oneof(fields, fields, quoted(fields), fc.constant('"amount=500"'))),
  fc.constantFrom(null, null, null, '"_contentType":"application/x-www-form-urlencoded"', '"_unchecked":true'),
]
const callOf = (name: string, ...members: fc.Arbitrary<string | null>[]) =>
  fc.tuple(...members, ...common).map((all) => ({ name, args: `{${all.filter(Boolean)}}` }))

const call = fc.oneof(
  {
    weight: 4,
    arbitrary: callOf(
      'refund',
      env.map((json) => `"env":${json}`),
      optional('amount', amount),
      optional('extra', fields),
    ),
  },
  callOf(
    'touch',
    quoted(fc.constantFrom('refunds', 'Refunds', '/refunds', 'birds')).map((json) => `"kind":${json}`),
    env.map((json) => `"id":${json}`),
  ),
  callOf(
    'any',
    quoted(fc.constantFrom('refunds/prod', '/REFUNDS/dev', 'refunds/prod/', 'refunds%2Fprod', 'birds')).map(
      (json) => `"path":${json}`,
    ),
  ),
)

/** The requests that reach the backend, of a fixed series of attempts. */
async function attempt(server: object) {
  const { mcp, backend } = await serveZoo({
    document,
    api: { unchecked_calls: 'allow' },
    server: { discovery: 'search', ...server },
  })
  const attempts = fc.sample(fc.tuple(call, fc.nat(2)), { seed: 16, numRuns: Number(process.env.RUNS ?? 1200) })
  while (attempts.length > 0) {
    const calls = attempts
      .splice(-20)
      .map(([{ name, args }, way]) =>
        way === 0
          ? mcp.call(name, args)
          : mcp.call('call_write_tool', `{"name":"${name}","arguments":${way === 1 ? args : JSON.stringify(args)}}`),
      )
    for (const { error } of await Promise.all(calls)) expect(error).toBeUndefined()
  }
  return backend.requests
}

test('no tool, spelling or type of an argument gets round a rule', async () => {
  const [open, ruled] = [await attempt({}), await attempt({ rules })]
  expect(open.filter(isForbidden).length).toBeGreaterThan(200)
  expect(ruled.filter(({ url }) => url.startsWith('/refunds/dev')).length).toBeGreaterThan(15)
  expect(ruled.filter(isForbidden).map(({ url, text }) => `${url} ${text}`)).toEqual([])
}, 60_000)
