import { expect, test } from 'vitest'
import { json, type Reply, startBackend, write } from '../support/backend.ts'
import { envelopeOf } from '../support/client.ts'
import { callOnce } from '../support/gateway.ts'
import { gives, int, shape, takes } from '../support/openapi.ts'
import { V3_2 } from './support.ts'

const movedOnce =
  (status: number, location?: string): Reply =>
  (response, { url }) =>
    write(response, url === '/a/x' ? { status, headers: location === undefined ? {} : { location } } : json({}))

async function follow(method: string, reply: Reply) {
  const hasBody = !/GET|HEAD/.test(method)
  const call = [hasBody ? takes(shape({})) : {}, hasBody ? { requestBody: {} } : {}] as const
  const { backend, result } = await callOnce(`${method} /a/x`, ...call, { ...V3_2, reply })
  const followed = backend.requests
    .slice(1)
    .map(({ method, url, headers, text }) => [method, url, headers['content-type'], text].join(' ').trim())
  return { followed, isError: Boolean(result.isError), ...envelopeOf(result) }
}

test.each([
  ...[301, 302, 303, 307, 308].map((status) => ['GET', status, 'GET /b'] as const),
  ['HEAD', 303, 'HEAD /b'],
  ['QUERY', 302, 'QUERY /b application/json {}'],
  ['POST', 303, 'GET /b'],
  ['DELETE', 303, 'GET /b'],
  ['POST', 307, 'POST /b application/json {}'],
  ['PUT', 308, 'PUT /b application/json {}'],
])('a %s answered with %i goes on as %s', async (method, status, next) => {
  expect(await follow(method, movedOnce(status, '/b'))).toMatchObject({ followed: [next], status: 200, isError: false })
})

test.each([
  ['y?q=1#part', '/a/y?q=1'],
  ['../b c', '/b%20c'],
  [Buffer.from('/né').toString('latin1'), '/n%C3%A9'],
])('the location %s leads to %s', async (location, url) => {
  expect((await follow('GET', movedOnce(302, location))).followed).toEqual([`GET ${url}`])
})

test.each([
  ['POST', 301, '/b', true],
  ['DELETE', 302, '/b', true],
  ['POST', 307, undefined, true],
  ['GET', 300, '/b', false],
  ['GET', 304, undefined, false],
  ['GET', 302, 'http://[', false],
])('a %s answered with %i and the location %s is handed back', async (method, status, location, isError) => {
  const { followed, headers, ...rest } = await follow(method, movedOnce(status, location))
  expect([followed, headers.location, rest]).toMatchObject([[], location, { status, isError }])
})

test.each(['GET', 'POST'])('a %s is not followed to another origin', async (method) => {
  const other = await startBackend()
  for (const location of [`${other.url}/b`, other.url.replace('http:', '')]) {
    expect(await follow(method, movedOnce(307, location))).toMatchObject({ status: 307, headers: { location } })
  }
  expect(other.requests).toEqual([])
})

test('the sixth redirect is handed back', async () => {
  const { followed, status } = await follow('GET', { status: 302, headers: { location: '/again' } })
  expect([followed.length, status]).toEqual([5, 302])
})

test.each([{}, gives(shape({ id: int }))])(
  'a failed GET after a 303 does not pass for a failed write: %j',
  async (answers) => {
    const reply: Reply = (response, { method }) =>
      write(response, method === 'POST' ? { status: 303, headers: { location: '/b' } } : { status: 404 })
    const { result } = await callOnce('POST /x', answers, {}, { reply })
    const note = expect.stringMatching(/303.*should not be repeated/)
    expect([result.isError, envelopeOf(result)]).toMatchObject([true, { note, status: 404 }])
  },
)
