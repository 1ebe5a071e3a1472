import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { json } from '../support/backend.ts'
import { envelopeOf } from '../support/client.ts'
import { callOnce } from '../support/gateway.ts'
import { gives, shape, text } from '../support/openapi.ts'

const SECRET = 'zk7Qw2Lp9Xv4Rt1B'
const NOTE = expect.stringContaining('"***" stands')

describe.each([200, 404])('in a %i', (status) => {
  test.each([
    ['X-Project-Key', 'customer-portal', false],
    ['X-Partition-Key', 'production-eu-west-1', false],
    ['X-Space-Key', 'ACME Sales Team2', false],
    ['X-Keyspace', 'billingArchive', false],
    ['X-Author', 'Margaret Cavendish', false],
    ['X-Project-Key', SECRET, true],
    ['X-Project-Key', '3f2a9c1e-77b0-4d1a', true],
    ['X-Project-Key', 'QwErTyUiOpAsDf', true],
    ['X-Project-Key', 'xkqzvbnmtrwpsd', true],
    ['X-Api-Key', 'customer-portal', true],
    ['X-AccessKey', 'customer-portal', true],
    ['Ocp-Apim-Subscription-Key', 'customer-portal', true],
    ['X-Key-Token', 'customer-portal', true],
  ])('the echo of %s: %s is masked, with a note: %s', async (name, value, isMasked) => {
    const setup = { api: { headers: { [name]: value } }, reply: json({ value }, status) }
    const { note, data } = envelopeOf((await callOnce('GET /x', {}, {}, setup)).result)
    expect([data.value, note]).toEqual(isMasked ? ['***', NOTE] : [value, undefined])
  })
})

test.each([
  ['PROJECT_KEY', 'customer-portal', 'customer-portal'],
  ['PROJECT_KEY', SECRET, '***'],
  ['ZOO_API_KEY', 'customer-portal', '***'],
])('the variable %s=%s shows in an error as %s', async (name, value, shown) => {
  vi.stubEnv(name, value)
  onTestFinished(() => void vi.unstubAllEnvs())
  const setup = { api: { headers: { 'X-Project': `\${env.${name}}` } }, reply: json({ value }, 404) }
  expect(envelopeOf((await callOnce('GET /x', {}, {}, setup)).result).data.value).toBe(shown)
})

test.each([
  ['the body', json({ a: SECRET }), { a: '***', _http: { note: NOTE } }],
  ['a paging header', json({}, 200, { link: SECRET }), { _http: { note: NOTE, headers: { link: '***' } } }],
  ['a header that is not shown', json({}, 200, { 'x-echo': SECRET }), {}],
])('structuredContent tells the truth of a secret in %s', async (_, reply, wanted) => {
  const api = { headers: { 'X-Api-Key': SECRET } }
  const { result } = await callOnce('GET /x', gives(shape({ a: text })), {}, { api, reply })
  expect(result.structuredContent).toEqual(wanted)
  expect(result.content[1] && JSON.parse(result.content[1].text)).toEqual(result.structuredContent._http)
})

describe.each([200, 401])('in a %i, a key with signs', (status) => {
  const api = { headers: { 'X-Api-Key': 'zk7+Qw2/Lp9Xv4Rt1B==' } }

  test.each([
    ['Gson', String.raw`zk7+Qw2/Lp9Xv4Rt1B\u003d\u003d`],
    ['.NET', String.raw`zk7\u002BQw2/Lp9Xv4Rt1B==`],
    ['JSON inside JSON', String.raw`zk7+Qw2\\\/Lp9Xv4Rt1B==`],
    ['Python in a URL', 'zk7%2BQw2/Lp9Xv4Rt1B%3D%3D'],
    ['a URL inside a URL', 'zk7%252bQw2%252fLp9Xv4Rt1B%253d%253d'],
    ['HTML', 'zk7&#43;Qw2&#x2F;Lp9Xv4Rt1B&#x3D;&#061;'],
  ])('is masked as %s writes it', async (_, echo) => {
    const { result } = await callOnce('GET /x', {}, {}, { api, reply: json(`{"key":"${echo}"}`, status) })
    expect(envelopeOf(result)).toMatchObject({ data: { key: '***' }, note: NOTE })
  })

  test('is masked in Latin-1 text', async () => {
    const body = Buffer.from(`Clé ${api.headers['X-Api-Key']}`, 'latin1')
    const reply = { status, headers: { 'content-type': 'text/plain; charset=iso-8859-1' }, body }
    expect(envelopeOf((await callOnce('GET /x', {}, {}, { api, reply })).result).data).toBe('Clé ***')
  })
})
