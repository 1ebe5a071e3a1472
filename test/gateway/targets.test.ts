import { describe, expect, test } from 'vitest'
import { startBackend } from '../support/backend.ts'
import { scratch } from '../support/files.ts'
import { serveZoo } from '../support/gateway.ts'
import { documentOf, param, ZOO } from '../support/openapi.ts'
import { run } from '../support/process.ts'

describe('allowed_hosts', () => {
  // Listing tools checks the host and connects to nothing.
  test.each([
    ['api.localhost', 'api.localhost', 200],
    ['API.localhost', 'api.LOCALHOST:81', 200],
    ['api.localhost', 'x.api.localhost', 400],
    ['api.localhost', 'api.localhost.other.localhost', 400],
    ['api.localhost:81', 'api.localhost:81', 200],
    ['api.localhost:81', 'api.localhost:82', 400],
    ['api.localhost:81', 'api.localhost', 400],
    ['api.localhost:80', 'api.localhost', 200],
    ['*.localhost', 'a.b.localhost', 200],
    ['*.localhost', 'localhost', 400],
    ['*.localhost', '.localhost', 400],
    ['*.api.localhost', 'notapi.localhost', 400],
    ['*.localhost:81', 'a.localhost:82', 400],
    ['*.0.0.1', '127.0.0.1', 400],
    ['*.1', '127.0.0.1', 400],
    ['127.0.0.1', '127.0.0.2', 400],
  ])('%s meets %s with %i', async (pattern, host, status) => {
    const { as } = await serveZoo({ api: { base_url: 'http://${http_x_backend}', allowed_hosts: [pattern] } })
    expect((await as({ 'x-backend': host }).request('tools/list')).status).toBe(status)
  })

  test.each([
    ['http://${http_x_backend}', 'localhost:PORT'],
    ['http://${http_x_backend}', 'me@127.0.0.1:PORT'],
    ['http://${http_x_backend}', '127.0.0.1:PORT/admin'],
    ['http://${http_x_backend}', '127.0.0.1:99999'],
    ['http://${http_x_backend}.localhost', '127.0.0.1:PORT#'],
    ['http://${http_x_backend}.localhost', '127.0.0.1:PORT?'],
    ['http://${http_x_backend}.localhost', '127.0.0.1:PORT\\'],
    ['http://127.0.0.1:${http_x_backend}', '1@localhost:PORT'],
    ['${http_x_backend}', 'ftp://127.0.0.1:PORT'],
    ['${http_x_backend}', '//127.0.0.1:PORT'],
    ['${http_x_backend}', 'http://me:pw@127.0.0.1:PORT'],
    ['${http_x_backend}', 'http://localhost:PORT'],
    ['${http_x_backend}', 'http://127.0.0.1:PORT/?admin='],
    ['http://127.0.0.1:PORT/${http_x_backend}', '..'],
    ['http://127.0.0.1:PORT/${http_x_backend}', '.'],
    ['http://127.0.0.1:PORT/${http_x_backend}', ''],
    ['http://127.0.0.1:PORT/${http_x_backend}', undefined],
  ])('%s with %j is a 400 for every method, and shows no host', async (template, value) => {
    const { port, requests } = await startBackend()
    const fill = (text: string) => text.replace('PORT', `${port}`)
    const { as } = await serveZoo({ api: { base_url: fill(template), allowed_hosts: ['127.0.0.1'] } })
    const mcp = as(value === undefined ? {} : { 'x-backend': fill(value) })
    for (const { status, raw } of [
      await mcp.call('list'),
      await mcp.request('tools/list'),
      await mcp.request('ping'),
    ]) {
      expect([status, raw]).toEqual([400, expect.not.stringMatching(/127\.0|localhost/)])
    }
    expect(requests).toEqual([])
  })

  test.each(['base_url', 'servers'])('holds for a fixed host from %s too', async (source) => {
    const { url, requests } = await startBackend()
    const api = { base_url: source === 'base_url' ? url : undefined, allowed_hosts: ['api.localhost'] }
    const { mcp } = await serveZoo({ document: { ...ZOO, servers: [{ url }] }, api })
    expect([(await mcp.call('list')).status, requests]).toEqual([400, []])
  })
})

test.each([
  ['${http_x_value}', 'http://HOST/v1/', '/v1/birds'],
  ['${http_x_value}/v2', 'http://HOST', '/v2/birds'],
  ['http://${http_x_value}/v1', 'HOST', '/v1/birds'],
  ['http://HOST/t-${http_x_value}/v1', 'a/b?c#d %', '/t-a%2Fb%3Fc%23d%20%25/v1/birds'],
  ['http://HOST/${http_x_value}', '${env.PATH}', '/%24%7Benv.PATH%7D/birds'],
  ['http://HOST/${http_x_value}', 'Zoë', '/Zo%C3%AB/birds'],
  ['http://HOST/${http_x_value}', Buffer.from('Zoë').toString('latin1'), '/Zo%C3%AB/birds'],
])('%s with %j goes to %s', async (template, value, path) => {
  const { port, requests } = await startBackend()
  const fill = (text: string) => text.replace('HOST', `127.0.0.1:${port}`)
  const { as } = await serveZoo({ api: { base_url: fill(template), allowed_hosts: ['127.0.0.1'] } })
  await as({ 'x-value': fill(value) }).call('list')
  expect(requests.map(({ url }) => url)).toEqual([path])
})

test("only the caller's headers that the config names go on, once, and a missing one drops its header", async () => {
  const document = documentOf({ 'GET /birds': { operationId: 'list', parameters: [param('header X-Tenant')] } })
  const headers = { 'X-Tenant': 't-${http_x_tenant}', Authorization: 'Bearer ${http_x_token}', 'X-Fixed': 2 }
  const { as, mcp, backend } = await serveZoo({ document, api: { headers } })
  await as({ 'x-tenant': '${http_cookie}', cookie: 'a=b', 'x-fixed': '3' }).call('list')
  const {
    host,
    connection,
    accept,
    'accept-encoding': _,
    'user-agent': __,
    ...sent
  } = backend.requests[0]?.headers ?? {}
  expect(sent).toEqual({ 'x-tenant': 't-${http_cookie}', 'x-fixed': '2' })
  expect((await mcp.list())[0].inputSchema.properties).toEqual({})
})

test.each([
  [{ allowed_hosts: ['api.localhost'] }, "The backend's host is not in allowed_hosts"],
  [{ allowed_hosts: ['127.0.0.1', '*.0.0.1'] }, 'never matches an IP address'],
  [{ credentials: { token: 't1' } }, 'its credential is never sent'],
])('check warns of %j', async (api, words) => {
  const { write } = scratch()
  const components = { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } }
  const zoo = {
    openapi: write('zoo.json', { ...ZOO, security: [], components }),
    base_url: 'http://127.0.0.1:1',
    ...api,
  }
  expect((await run(['check', '--config', write('ferrule.yaml', { apis: { zoo } })])).stdout).toContain(words)
})
