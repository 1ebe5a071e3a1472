import { once } from 'node:events'
import { connect } from 'node:net'
import { describe, expect, test } from 'vitest'
import { bearer, holderOf, serveZoo } from '../support/gateway.ts'
import { MODERN, mirroring, modern, request, stating } from '../support/messages.ts'
import { documentOf, param, shape, takes, text } from '../support/openapi.ts'
import { exchange } from './peers.ts'

const add = request(1, 'tools/call', { name: 'add' })
const PAGE = 'https://app.example.com'
const listen = { allowed_origins: [PAGE], public_url: 'https://mcp.example.com' }

describe('Origin and Host', () => {
  test.each([
    ['origin', 'https://other.example.com', 403],
    ['origin', 'null', 403],
    ['origin', 'http://localhost:1', 403],
    ['origin', 'http://localhost.example.com:PORT', 403],
    ['origin', `${PAGE}:8443`, 403],
    ['origin', 'http://app.example.com', 403],
    ['origin', PAGE, 200],
    ['origin', 'https://mcp.example.com', 200],
    ['origin', 'http://localhost:PORT', 200],
    ['host', 'other.example.com:PORT', 403],
    ['host', '127.0.0.1.example.com', 403],
    ['host', 'LOCALHOST:PORT', 200],
    ['host', '[::1]:PORT', 200],
    ['host', 'mcp.example.com', 200],
  ])('%s: %s gets %i', async (name, value, status) => {
    const { url, backend } = await serveZoo({ listen, server: { public: true } })
    const answer = await exchange(url, 'POST', { [name]: value.replace('PORT', new URL(url).port) }, add)
    expect([answer.status, backend.requests.length]).toEqual([status, status === 200 ? 1 : 0])
    expect(answer.headers['access-control-allow-origin']).toBe(value === PAGE ? PAGE : undefined)
  })

  test('an allowed page passes its preflight without a key, and can read a refusal', async () => {
    const { url } = await serveZoo({ listen, consumers: { a: holderOf('a') } })
    const asking = { 'access-control-request-method': 'POST', 'access-control-request-headers': 'mcp-name' }
    expect(await exchange(url, 'OPTIONS', { origin: PAGE, ...asking })).toMatchObject({
      status: 204,
      headers: { 'access-control-allow-origin': PAGE, 'access-control-allow-headers': 'mcp-name' },
    })
    expect((await exchange(url, 'OPTIONS', { origin: 'https://other.example.com', ...asking })).status).toBe(403)
    expect(await exchange(url, 'POST', { origin: PAGE }, add)).toMatchObject({
      status: 401,
      headers: { 'access-control-expose-headers': expect.stringContaining('www-authenticate') },
    })
  })
})

describe('the endpoint', () => {
  const events = { accept: 'text/event-stream' }

  test.each([
    ['GET', {}],
    ['GET', { ...events, ...stating(MODERN).headers }],
    ['GET', stating('2025-11-25').headers],
    ['DELETE', { 'mcp-session-id': 'x' }],
    ['PUT', {}],
  ])('answers %s %j with 405', async (method, headers) => {
    expect(await exchange((await serveZoo()).url, method, headers)).toMatchObject({
      status: 405,
      headers: { allow: 'POST' },
    })
  })

  test.each([
    [{ 'content-type': 'Application/JSON; charset=utf-8' }, 200],
    [{ 'content-type': 'text/plain' }, 415],
    [{ 'content-type': 'application/x-www-form-urlencoded' }, 415],
    [{ 'transfer-encoding': 'chunked' }, 200],
    [{ expect: '100-continue' }, 200],
    [{ 'mcp-session-id': 'stale', 'last-event-id': '7' }, 200],
    // Java's HTTP client offers this on every plain connection.
    [{ connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': '' }, 200],
  ])('answers a POST with %j with %i', async (headers, status) => {
    const { url, backend } = await serveZoo()
    const answer = await exchange(url, 'POST', headers, add)
    expect([answer.status, backend.requests.length]).toEqual([status, status === 200 ? 1 : 0])
  })

  test.each([
    ['/zoo/mcp/', { result: {} }],
    ['/zoo/mcp?client=x', { result: {} }],
    ['/', { error: { code: 404, message: expect.stringContaining('/<server>/mcp') } }],
    ['/zoo/sse', { error: { code: 404 } }],
  ])('at %s', async (path, body) => {
    const answer = await exchange((await serveZoo()).origin + path, 'POST', {}, request(1, 'ping'))
    expect(await answer.body()).toMatchObject(body)
  })
})

describe('a backend gets nothing of the message, nor any header of the caller', () => {
  const document = documentOf({
    'GET /birds': { operationId: 'list', parameters: [param('query name'), param('header X-Flock')] },
    'POST /feed': { operationId: 'feed' },
    'DELETE /birds': { operationId: 'clear' },
    'POST /birds': { operationId: 'add', ...takes(shape({ name: text })) },
  })
  const headers = { ...bearer('SECRET'), cookie: 'a=SECRET', 'x-flock': 'SECRET', 'user-agent': 'SECRET' }
  const meta = { progressToken: 'SECRET', baggage: 'a=SECRET' }

  test.each([
    ['list', {}, 'GET /birds', ''],
    ['feed', {}, 'POST /feed', ''],
    ['clear', {}, 'DELETE /birds', ''],
    ['add', { requestBody: { name: 'Zoë' } }, 'POST /birds', '{"name":"Zoë"}'],
  ])('%s', async (name, args, route, body) => {
    const { as, backend } = await serveZoo({ document, consumers: { a: holderOf('SECRET') } })
    const params = { name, arguments: args, extra: 'SECRET', _meta: meta }
    const modernCall = modern('SECRET', 'tools/call', params, meta)
    await as(headers).post(request('SECRET', 'tools/call', params), stating('2025-11-25'))
    await as(headers).post(modernCall, mirroring(modernCall, { 'mcp-param-flock': 'SECRET' }))
    expect(backend.requests).toHaveLength(2)
    for (const sent of backend.requests) {
      expect([`${sent.method} ${sent.url}`, sent.text, 'content-type' in sent.headers]).toEqual([route, body, !!body])
      expect(JSON.stringify(sent.headers)).not.toMatch(/SECRET|jsonrpc|mcp-|event-stream|transfer-encoding/i)
    }
  })
})

test('a connection that has sent nothing does not hold up a shutdown', async () => {
  const { gateway, origin, mcp } = await serveZoo({ api: { timeout: '10m' } })
  const closed = once(connect(Number(new URL(origin).port), '127.0.0.1').resume(), 'close')
  await mcp.list()
  await gateway.close()
  expect(await closed).toEqual([false])
}, 20_000)
