// The reference servers from npm and a Python one, on one server beside a REST API.
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { freePort } from '../external/redis-server.ts'
import { ANSWERING, SAMPLE } from '../federation/asking-server.ts'
import { consumersOf } from '../federation/support.ts'
import { startBackend } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { ZOO } from '../support/openapi.ts'
import { launch, start } from '../support/process.ts'

const scriptOf = (name: string) =>
  createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`)
const node = (name: string, args: string[] = [], env = {}) => ({
  mcp: { command: process.execPath, args: [scriptOf(name), ...args], env },
})

async function company(discovery: string) {
  const files = scratch()
  const backend = await startBackend()
  const apis = {
    zoo: { openapi: files.write('zoo.json', ZOO), base_url: backend.url },
    everything: node('everything'),
    files: node('filesystem', [files.folder]),
    memory: node('memory', [], { MEMORY_FILE_PATH: join(files.folder, 'memory.jsonl') }),
    web: { mcp: { command: 'mcp-server-fetch', args: ['--ignore-robots-txt'] } },
  }
  const servers = { all: { discovery, apis: Object.fromEntries(Object.keys(apis).map((name) => [name, {}])) } }
  return { files, backend, args: ['serve', '--config', files.write('ferrule.yaml', { apis, servers })] }
}

describe.each(['list', 'search'])('with discovery: %s', (discovery) => {
  test.each(['HTTP', 'stdio'])('each official client does a job on all of them over %s', async (transport) => {
    const { files, backend, args } = await company(discovery)
    const url = transport === 'HTTP' ? (await start(args)).url : undefined
    for (const kind of OFFICIAL_CLIENTS) {
      const client = await connect(kind, url ? { url } : { args: [...args, '--stdio'] })
      const has = async (name: string) =>
        discovery === 'list'
          ? (await client.listTools(undefined, { cacheMode: 'bypass' })).tools.some((tool) => tool.name === name)
          : textOf(await client.callTool({ name: 'search_tools', arguments: { query: name } })).includes(`"${name}"`)
      const call = async (name: string, given: Record<string, unknown> = {}) => {
        await expect.poll(() => has(name), { timeout: 60_000, interval: 200 }).toBe(true)
        if (discovery === 'list') return textOf(await client.callTool({ name, arguments: given }))
        const { callWith } = JSON.parse(textOf(await client.callTool({ name: 'describe_tool', arguments: { name } })))
        return textOf(await client.callTool({ name: callWith, arguments: { name, arguments: given } }))
      }
      const path = join(files.folder, 'note.txt')
      expect(await call('list')).toContain('"ok":true')
      expect(await call('get-sum', { a: 2, b: 3 })).toContain('5')
      expect(await call('get-structured-content', { location: 'Chicago' })).toContain('temperature')
      await call('write_file', { path, content: `Zoë, ${kind}` })
      expect(await call('read_text_file', { path })).toBe(`Zoë, ${kind}`)
      await call('create_entities', { entities: [{ name: kind, entityType: 'client', observations: [] }] })
      expect(await call('read_graph')).toContain(kind)
      expect(await call('fetch', { url: `${backend.url}/page`, raw: true })).toContain('"ok":true')
      const { uri } = (await client.listResources()).resources.find((resource) => resource.uri.startsWith('demo:')) ?? {
        uri: '',
      }
      expect((await client.readResource({ uri })).contents[0]).toMatchObject({ uri, text: expect.any(String) })
      expect((await client.getPrompt({ name: 'simple-prompt' })).messages).toHaveLength(1)
      await client.close()
    }
  })
})

async function everythingOver(transport: string) {
  if (transport === 'stdio') return node('everything')
  const port = await freePort()
  // It has no setting for its host, and would listen on every interface.
  const onLoopback = `import { Server } from 'node:net'; const { listen } = Server.prototype
    Server.prototype.listen = function (port, ...rest) { return listen.call(this, port, '127.0.0.1', ...rest) }`
  const args = ['--import', `data:text/javascript,${encodeURIComponent(onLoopback)}`, scriptOf('everything'), transport]
  await launch(process.execPath, args, { env: { PORT: `${port}` } }).waitFor(/on port/)
  return { mcp: `http://127.0.0.1:${port}/${transport === 'sse' ? 'sse' : 'mcp'}` }
}

test.each(['stdio', 'streamableHttp', 'sse'])(
  "two callers of server-everything over %s see none of each other's state or questions",
  async (transport) => {
    const config = scratch().write('ferrule.yaml', {
      apis: { all: await everythingOver(transport) },
      ...consumersOf('all'),
    })
    const { url } = await start(['serve', '--config', config])
    const clients = [
      ['ana', 'client 2.x, 2026-07-28'],
      ['ben', 'client 2.x, legacy'],
    ] as const
    const seen = await Promise.all(
      clients.map(async ([name, kind]) => {
        const client = await connect(kind, { url, headers: { 'x-api-key': name } }, ANSWERING)
        client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { name } }))
        client.setRequestHandler('sampling/createMessage', ({ params }) => ({
          ...SAMPLE,
          model: `${name} on ${JSON.stringify(params.messages)}`,
        }))
        const results = [
          await client.callTool({ name: 'trigger-elicitation-request', arguments: {} }),
          await client.callTool({ name: 'trigger-sampling-request', arguments: { prompt: name } }),
          await client.callTool({
            name: 'gzip-file-as-resource',
            arguments: { name: `${name}.gz`, data: 'data:text/plain,x' },
          }),
        ]
        return { client, text: results.map(textOf).join() }
      }),
    )
    for (const [index, { client, text }] of seen.entries()) {
      const { resources } = await client.listResources()
      const names = `${text} ${resources.map(({ name }) => name)}`.match(/\b(ana|ben)\b/g)
      expect(new Set(names)).toEqual(new Set([clients[index]?.[0]]))
      expect(resources.map(({ name }) => name)).toContain(`${clients[index]?.[0]}.gz`)
    }
  },
)
