import { describe, expect, test } from 'vitest'
import { holding, zooOnDisk } from './protocol/peers.ts'
import { json } from './support/backend.ts'
import { envelopeOf, textOf } from './support/client.ts'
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
    const { url, backend, files } = await serveZoo({ document })
    return { backend, files, target: { url } }
  },
  stdio: async () => {
    const { args, backend, files } = await zooOnDisk({ document })
    return { backend, files, target: { args } }
  },
}

const namesOf = (tools: { name: string }[]) => tools.map(({ name }) => name)

describe.each(Object.entries(TRANSPORTS))('over %s', (_, serve) => {
  describe.each(OFFICIAL_CLIENTS)('%s', (kind) => {
    async function connected(options = {}) {
      const { target, ...zoo } = await serve()
      const client = await connect(kind, target, options)
      const errors: Error[] = []
      client.onerror = (error) => errors.push(error)
      return { ...zoo, client, errors }
    }

    test('negotiates its revision, lists and calls', async () => {
      const { client, backend, errors } = await connected()
      if (kind !== 'sdk 1.x') {
        expect(client.getNegotiatedProtocolVersion()).toBe(kind.endsWith('legacy') ? '2025-11-25' : '2026-07-28')
      }
      expect(client.getServerVersion()?.name).toBe('ferrule')
      expect(namesOf((await client.listTools()).tools)).toEqual(['get', 'feed'])
      const get = (id: unknown) => client.callTool({ name: 'get', arguments: { id } })

      backend.reply = json({ name: 'Zoë 🐦' })
      expect((await get(7)).structuredContent).toEqual({ name: 'Zoë 🐦' })

      backend.reply = json({ why: 'gone' }, 404)
      const missing = await get(8)
      expect([missing.isError, envelopeOf(missing)]).toMatchObject([true, { status: 404, data: { why: 'gone' } }])

      const invalid = await get('seven')
      expect([invalid.isError, textOf(invalid)]).toEqual([true, expect.stringContaining('id')])
      await expect(client.callTool({ name: 'absent' })).rejects.toMatchObject({ code: -32602 })
      const huge = { name: 'feed', arguments: { grain: 'x'.repeat(5 * 2 ** 20) } }
      expect(errors).toEqual([])
      await expect(client.callTool(huge)).rejects.toThrow('max_request_size')

      backend.reply = { headers: { 'content-type': 'audio/wav' }, body: 'RIFF' }
      expect((await client.callTool({ name: 'feed' })).content).toMatchObject([{ type: 'text' }, { type: 'audio' }])
      expect(backend.requests.map(({ url, text }) => url + text)).toEqual(['/birds/7', '/birds/8', '/feed'])
    })

    test('cancels a call, and carries on', async () => {
      const { client, backend, errors } = await connected()
      const held = holding()
      backend.reply = held.reply
      const wanted = new AbortController()
      const options = [{ signal: wanted.signal }]
      // The first client takes a schema before its options.
      const calling = client.callTool(
        { name: 'feed' },
        ...((kind === 'sdk 1.x' ? [undefined, ...options] : options) as []),
      )
      await held.arrived()
      wanted.abort()
      await expect(calling).rejects.toThrow(/abort/i)
      await held.dropped()
      backend.reply = json({})
      expect((await client.callTool({ name: 'feed' })).isError).toBeFalsy()
      expect(errors).toEqual([])
    })

    test('hears that the list has changed', async () => {
      let names: string[] = []
      const onChanged = (_: unknown, tools: { name: string }[] | null) => {
        names = namesOf(tools ?? [])
      }
      const { files } = await connected({ listChanged: { tools: { onChanged, debounceMs: 0 } } })
      // A client opens its stream in the background, and may miss a change before that.
      let version = 0
      const changeAndLook = () => {
        files.write('zoo.json', documentOf({ 'GET /nests': { operationId: 'nests', summary: `${++version}` } }))
        return names
      }
      await expect.poll(changeAndLook, { interval: 500 }).toEqual(['nests'])
    })
  })
})
