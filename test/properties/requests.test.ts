import fc from 'fast-check'
import { expect, test } from 'vitest'
import { textOf } from '../support/client.ts'
import { serveZoo } from '../support/gateway.ts'
import { documentOf, param, takes } from '../support/openapi.ts'
import { awkwardJson, awkwardKey, awkwardText, forAll, LONG_NUMBER, objectOf } from './support.ts'

/** Calls a tool, and gives the request that arrived, or nothing if the arguments were refused. */
async function serve(operations: Record<string, object>) {
  const { mcp, backend } = await serveZoo({
    document: documentOf(operations),
    server: { public: true },
    api: { unchecked_calls: 'allow' },
  })
  let arrivals = 0
  async function sent(answering: ReturnType<typeof mcp.call>) {
    const { result, error } = await answering
    expect(error).toBeUndefined()
    const [request, ...more] = backend.requests.splice(0)
    expect(more).toEqual([])
    if (!request) expect(textOf(result)).toMatch(/^Invalid arguments/)
    else arrivals += 1
    return request
  }
  return { mcp, backend, sent, arrivals: () => arrivals }
}

const anyValue = fc.oneof(awkwardText, awkwardJson, objectOf(awkwardText, awkwardText))

test.for([
  ['no body', {}],
  ['JSON', takes({})],
  ['a form', takes({ type: 'object' }, 'application/x-www-form-urlencoded')],
  ['XML', takes({ type: 'object' }, 'application/xml')],
] as const)('with %s, the request depends on the arguments alone', async ([, body]) => {
  const { mcp, sent, arrivals } = await serve({
    'POST /birds': { operationId: 'add', parameters: [param('query name'), param('header x-note')], ...body },
  })
  const requestBody = 'requestBody' in body ? { requestBody: objectOf(awkwardKey, awkwardJson) } : {}
  const given = fc.record({ name: awkwardText, 'x-note': fc.string(), ...requestBody })
  const others = objectOf(fc.oneof(awkwardKey, fc.constantFrom('x-note', 'requestBody', 'headers', 'url')), awkwardJson)
  const headerName = fc.constantFrom('x-note', 'cookie', 'authorization', 'x-api-key', 'x-forwarded-for', 'traceparent')
  await forAll(
    fc.tuple(given, others, objectOf(headerName, fc.string())),
    async ([args, extra, headers]) => {
      const params = { ...extra, name: 'add', arguments: args, _meta: { ...extra, progressToken: 1 } }
      const dressed = { ...extra, jsonrpc: '2.0', id: 'dressed', method: 'tools/call', params }
      const plain = await sent(mcp.call('add', args))
      expect(await sent(mcp.post(dressed, { headers }))).toEqual(plain)
    },
    60,
  )
  expect(arrivals()).toBeGreaterThan(20)
})

test.for([
  [{ style: 'simple' }, { style: 'form' }],
  [{ style: 'label', explode: true }, { style: 'deepObject' }],
  [
    { style: 'matrix', explode: true },
    { style: 'form', allowReserved: true },
  ],
])('no argument changes the host, the route or the set of headers: %j', async ([inPath, inQuery]) => {
  const parameters = [
    param('path id', {}, inPath),
    param('query q', {}, inQuery),
    param('header x-note', {}),
    param('cookie taste', {}),
  ]
  const { mcp, backend, sent, arrivals } = await serve({
    'GET /birds/{id}/eggs': { operationId: 'eggs', parameters },
    'GET /files/*': { operationId: 'files' },
  })
  const allowed = ['host', 'connection', 'accept', 'accept-encoding', 'user-agent', 'x-note', 'cookie']
  const args = fc.record({ id: anyValue, q: anyValue, 'x-note': anyValue, taste: anyValue }, { requiredKeys: ['id'] })
  const calls = fc.oneof(
    fc.tuple(fc.constant('eggs'), args, fc.constant(/^\/birds\/[^/]+\/eggs$/)),
    fc.tuple(fc.constant('files'), fc.record({ path: awkwardText }), fc.constant(/^\/files(\/[^/]+)*$/)),
  )
  await forAll(calls, async ([tool, given, route]) => {
    const request = await sent(mcp.call(tool, given))
    if (!request) return
    const url = new URL(request.url, backend.url)
    expect([request.method, request.headers.host, url.origin]).toEqual(['GET', url.host, backend.url])
    expect(url.pathname).toMatch(route)
    expect(url.pathname).toBe(request.url.split('?')[0])
    expect(request.url).not.toContain('#')
    expect(allowed).toEqual(expect.arrayContaining(Object.keys(request.headers)))
  })
  expect(arrivals()).toBeGreaterThan(50)
})

test.for(['1', LONG_NUMBER])('any key of a body stays data, beside the number %s', async (number) => {
  const schema = { type: 'object', properties: { n: { type: 'integer' }, list: { type: 'array' } } }
  const { mcp, sent } = await serve({ 'POST /birds': { operationId: 'add', ...takes(schema) } })
  await forAll(fc.tuple(objectOf(awkwardKey, awkwardJson, 1), fc.boolean()), async ([value, isCoerced]) => {
    const body = (list: string) => `{"n":${number},"list":${list},${JSON.stringify(value).slice(1)}`
    const request = await sent(mcp.call('add', `{"requestBody":${body(isCoerced ? '"[]"' : '[]')}}`))
    expect(request?.text).toBe(body('[]'))
  })
  expect(Object.keys(Object.prototype)).toEqual([])
})
