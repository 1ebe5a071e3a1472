import { expect, test } from 'vitest'
import { json, startBackend } from '../support/backend.ts'
import { documentOf, ZOO } from '../support/openapi.ts'
import { OK, servePortably, swaggerOf } from './support.ts'

const at = (...urls: string[]) => ({ servers: urls.map((url) => ({ url })) })
const openApi = (root: object, operation = {}) => documentOf({ 'GET /x': operation }, root)
const swagger = (root: object) => swaggerOf({ 'GET /x': {} }, root)
const variables = { port: { default: 'PORT' }, stage: { enum: ['live', 'test'] } }

// HOST and PORT stand for the backend's, which also serves the document at /docs/api.json.
test.each([
  ['the first server', openApi(at('http://HOST/v1/', 'http://HOST/v2')), '/v1/x'],
  ['variables', openApi({ servers: [{ url: 'http://127.0.0.1:{port}/{stage}', variables }] }), '/live/x'],
  ["an operation's own", openApi(at('/v1'), at('/own')), '/own/x'],
  [
    "a path item's own",
    openApi({ ...at('/v1'), paths: { '/x': { ...at('/item'), get: { ...OK, ...at() } } } }),
    '/item/x',
  ],
  ['none', openApi({}), '/x'],
  ['an empty URL', openApi(at('')), '/x'],
  ['one relative to the document', openApi(at('./v1')), '/docs/v1/x'],
  ['one without a scheme', openApi(at('//HOST/v1')), '/v1/x'],
  ['one outside a list', openApi({ servers: { url: '/v1' } }), '/v1/x'],
  ['a bare URL', openApi({ servers: ['/v1'] }), '/v1/x'],
  ['Swagger: basePath alone', swagger({ basePath: '/v1/' }), '/v1/x'],
  ["Swagger: the document's scheme, where offered", swagger({ host: 'HOST', schemes: ['https', 'http'] }), '/x'],
  ['Swagger: a URL as the host', swagger({ host: 'http://HOST/', basePath: 'v1' }), '/v1/x'],
])('%s', async (_, document, url) => {
  const backend = await startBackend()
  backend.reply = json(
    JSON.stringify(document).replaceAll('HOST', '127.0.0.1:PORT').replaceAll('PORT', `${backend.port}`),
  )
  const { mcp } = await servePortably({ api: { openapi: `${backend.url}/docs/api.json`, base_url: undefined } })
  await mcp.call('get_x')
  expect(backend.requests.map((request) => request.url)).toEqual(['/docs/api.json', url])
})

test.each([at(), at('/v1'), at('http://{tenant}.invalid')])('a file with %j asks for a base URL', async (root) => {
  const serving = servePortably({ document: { ...ZOO, ...root }, api: { base_url: undefined } })
  await expect(serving).rejects.toThrow('Set base_url')
})
