import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { json, startBackend, write } from '../support/backend.ts'
import { scratch } from '../support/files.ts'
import { serveZoo } from '../support/gateway.ts'
import { documentOf, param, ZOO } from '../support/openapi.ts'

const secured = (scheme: object) => ({ security: [{ key: [] }], components: { securitySchemes: { key: scheme } } })
const KEYED = secured({ type: 'apiKey', in: 'header', name: 'X-Key' })
const referring = ($ref: string) =>
  documentOf({ 'GET /birds': { operationId: 'list', parameters: [{ $ref }] }, 'GET /nests': { operationId: 'nests' } })

/** Serves these pages by their paths, and `{}` at any other. */
const publish = (pages: Record<string, object>) =>
  startBackend((response, { url }) => write(response, json(pages[url] ?? {})))

describe('a document from a URL does not decide where secrets go', () => {
  async function serveForeign(api: object) {
    const other = await startBackend()
    const site = await publish({ '/zoo.json': { ...ZOO, ...KEYED, servers: [{ url: other.url }] } })
    const { mcp } = await serveZoo({ api: { openapi: `${site.url}/zoo.json`, base_url: undefined, ...api } })
    await mcp.call('list')
    return other.requests.length
  }

  test.each([{ credentials: { key: 'k1' } }, { headers: { 'X-Key': 'k1' } }])('%j needs a word', async (secrets) => {
    await expect(serveForeign(secrets)).rejects.toThrow('Set base_url (--base-url) or allowed_hosts.')
    expect(await serveForeign({ ...secrets, allowed_hosts: ['127.0.0.1'] })).toBe(1)
    expect(await serveForeign({ ...secrets, allowed_hosts: ['api.localhost'] })).toBe(0)
  })

  test('without secrets it may name any server', async () => {
    expect(await serveForeign({})).toBe(1)
  })

  test('nor where the client secret goes', async () => {
    const { url: tokenUrl } = await startBackend()
    const oauth = secured({ type: 'oauth2', flows: { clientCredentials: { tokenUrl } } })
    const site = await publish({ '/zoo.json': { ...ZOO, ...oauth } })
    const api = { openapi: `${site.url}/zoo.json`, credentials: { key: { client_id: 'a', client_secret: 'b' } } }
    await expect(serveZoo({ api })).rejects.toThrow('Set "token_url" or "allowed_hosts".')
  })

  test('nor does an overlay from a URL', async () => {
    const other = await startBackend()
    const actions = [{ target: '$', update: { servers: [{ url: other.url }] } }]
    const site = await publish({ '/overlay.json': { overlay: '1.0.0', actions } })
    const api = { overlays: [`${site.url}/overlay.json`], base_url: undefined, credentials: { key: 'k1' } }
    await expect(serveZoo({ document: { ...ZOO, ...KEYED }, api })).rejects.toThrow('or allowed_hosts.')
  })
})

describe('a document from a URL', () => {
  test.each([
    [undefined, ['nests']],
    [['127.0.0.1'], ['list', 'nests']],
  ])('with allowed_hosts %j refers to another origin and has %j', async (allowed_hosts, names) => {
    const other = await publish({ '/page.json': param('query page') })
    const site = await publish({ '/zoo.json': referring(`${other.url}/page.json`) })
    const api = { openapi: `${site.url}/zoo.json`, allowed_hosts, document_headers: { 'X-Key': 'k1' } }
    expect(await (await serveZoo({ api })).mcp.names()).toEqual(names)
    expect(other.requests.map(({ headers }) => headers['x-key'])).toEqual(allowed_hosts ? [undefined] : [])
  })

  test('never refers to a local file', async () => {
    const local = pathToFileURL(scratch().write('page.json', param('query page'))).href
    const site = await publish({ '/zoo.json': referring(local) })
    expect(await (await serveZoo({ api: { openapi: `${site.url}/zoo.json` } })).mcp.names()).toEqual(['nests'])
  })

  test('nor does an overlay from a URL make a local document do so', async () => {
    const files = scratch()
    files.write('private.json', param('query private'))
    const actions = [{ target: "$.paths['/birds'].get", update: { parameters: [{ $ref: 'private.json' }] } }]
    const site = await publish({ '/overlay.json': { overlay: '1.0.0', actions } })
    const api = { openapi: files.write('zoo.json', ZOO), overlays: [`${site.url}/overlay.json`] }
    expect(await (await serveZoo({ api })).mcp.names()).toEqual(['add'])
  })

  test('is not followed to another origin', async () => {
    const other = await publish({ '/': ZOO })
    const site = await startBackend({ status: 302, headers: { location: other.url } })
    await expect(serveZoo({ api: { openapi: site.url } })).rejects.toThrow('redirects to another origin')
    expect(other.requests).toEqual([])
  })

  test.each([
    ['document_headers', '', { Authorization: 'Bearer t1' }, 'Bearer t1'],
    ['user info', 'ana:p%40ss@', {}, `Basic ${btoa('ana:p@ss')}`],
  ])('is fetched with its %s, which its backend does not get', async (_, login, document_headers, sent) => {
    const document = { ...referring('page.json'), servers: [{ url: '/v1' }] }
    const site = await publish({ '/zoo.json': document, '/page.json': param('query page') })
    const openapi = `http://${login}127.0.0.1:${site.port}/zoo.json`
    const { mcp } = await serveZoo({ api: { openapi, document_headers, base_url: undefined } })
    await mcp.call('list')
    expect(site.requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([
      ['/zoo.json', sent],
      ['/page.json', sent],
      ['/v1/birds', undefined],
    ])
  })
})

describe('a document behind the login of its API', () => {
  const headers = { 'X-Token': 't1', 'X-User': '${http_x_user}', Accept: 'text/csv' }

  test('is fetched with the fixed headers of the backend, if base_url has its origin', async () => {
    const site = await publish({ '/zoo.json': ZOO })
    await serveZoo({ api: { openapi: `${site.url}/zoo.json`, base_url: `${site.url}/v1`, headers } })
    expect(site.requests[0]?.headers).toMatchObject({ 'x-token': 't1', accept: expect.stringContaining('json') })
    expect(site.requests[0]?.headers).not.toHaveProperty('x-user')
  })

  test.each([
    ['base_url is elsewhere', () => ({})],
    ['there is no base_url', () => ({ base_url: undefined })],
    ['it has headers of its own', (url: string) => ({ base_url: url, document_headers: { 'X-Reader': 'r1' } })],
  ])('is fetched without them if %s', async (_, rest) => {
    const site = await publish({ '/zoo.json': ZOO })
    await serveZoo({ api: { openapi: `${site.url}/zoo.json`, headers, ...rest(site.url) } })
    expect(site.requests[0]?.headers).not.toHaveProperty('x-token')
  })

  test.each([[{ status: 401 }], [{ status: 403 }], [{ status: 302, headers: { location: '/login' } }]])(
    'gets a message that says how to log in, after %j',
    async (reply) => {
      const site = await startBackend((response, { url }) =>
        write(response, url === '/login' ? { body: '<html>Password?</html>' } : reply),
      )
      await expect(serveZoo({ api: { openapi: `${site.url}/zoo.json` } })).rejects.toThrow(
        /--base-url.*document_headers/,
      )
    },
  )
})
