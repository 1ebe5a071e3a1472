import { describe, expect, test } from 'vitest'
import { json, startBackend } from './support/backend.ts'
import { envelopeOf } from './support/client.ts'
import { scratch } from './support/files.ts'
import { serveZoo } from './support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from './support/official-clients.ts'
import { documentOf, gives, int, param, shape, text } from './support/openapi.ts'

const document = documentOf({
  'GET /birds/{id}': {
    operationId: 'get',
    parameters: [param('path id', int)],
    ...gives(shape({ name: text }, 'name')),
  },
  'POST /feed': { operationId: 'feed' },
})

const TRANSPORTS = {
  http: async () => {
    const { url, backend } = await serveZoo({ document })
    return { backend, target: { url } }
  },
  stdio: async () => {
    const backend = await startBackend()
    return {
      backend,
      target: { args: ['serve', scratch().write('zoo.json', document), '--base-url', backend.url, '--stdio'] },
    }
  },
}

describe.each(Object.entries(TRANSPORTS))('over %s', (_, serve) => {
  test.each(OFFICIAL_CLIENTS)('%s lists and calls', async (kind) => {
    const { backend, target } = await serve()
    const client = await connect(kind, target)
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['get', 'feed'])

    backend.reply = json({ name: 'Zoë 🐦' })
    expect((await client.callTool({ name: 'get', arguments: { id: 7 } })).structuredContent).toEqual({ name: 'Zoë 🐦' })

    backend.reply = json({ why: 'gone' }, 404)
    const missing = await client.callTool({ name: 'get', arguments: { id: 8 } })
    expect([missing.isError, envelopeOf(missing)]).toMatchObject([true, { status: 404, data: { why: 'gone' } }])

    await client.callTool({ name: 'feed' })
    expect(backend.requests.map(({ url, text }) => url + text)).toEqual(['/birds/7', '/birds/8', '/feed'])
  })
})
