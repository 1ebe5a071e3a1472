import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { createGateway, FerruleError, type GatewayConfig } from '../../src/index.ts'
import { json, listen, startBackend } from '../support/backend.ts'
import { clientOf, envelopeOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { bearer, QUIET, serveZoo, startGateway } from '../support/gateway.ts'
import { startIssuer } from '../support/issuer.ts'
import { connect } from '../support/official-clients.ts'
import { ZOO } from '../support/openapi.ts'
import { launch } from '../support/process.ts'

const cwd = fileURLToPath(new URL('../..', import.meta.url))

test('the example, which the docs show, serves MCP beside its own routes and ends by itself', async () => {
  const backend = await startBackend()
  const args = ['examples/mounted.mjs', scratch().write('zoo.json', ZOO), backend.url]
  const { child, closed, waitFor } = launch(process.execPath, args, { cwd, env: { PORT: '0' } })
  const [url] = await waitFor(/http\S+mcp/)
  const client = await connect('sdk 1.x', { url })
  expect(envelopeOf(await client.callTool({ name: 'list' })).data).toEqual({ ok: true })
  expect(await (await fetch(new URL('/home', url))).text()).toBe('Any other path is yours.\n')
  child.kill('SIGTERM')
  expect(await closed).toBe(0)
  const read = (path: string) => readFileSync(cwd + path, 'utf8')
  expect(read('docs/guides/library.md')).toContain(read('examples/mounted.mjs').replace(/^\/\/.*\n/gm, ''))
})

test('after close, nothing keeps the process alive', async () => {
  const [backend, publisher, redis, issuer] = [
    await startBackend(),
    await startBackend(json(ZOO)),
    await startBackend(),
    await startIssuer(),
  ]
  const config = scratch().write('ferrule.yaml', {
    listen: { port: 0 },
    redis: `redis://127.0.0.1:${redis.port}`,
    apis: { zoo: { openapi: publisher.url, refresh: '50ms', base_url: backend.url } },
    oauth: { issuer: issuer.url, audience: 'zoo', subscriptions: { zoo: { rate_limit: '5/day' } } },
  })
  const program = `
    import { createGateway } from 'ferrule-mcp'
    const gateway = await createGateway(process.argv[1])
    await gateway.listen()
    process.once('SIGTERM', gateway.close)
    console.log('Ready.')`
  const { child, closed, waitFor } = launch(process.execPath, ['--input-type=module', '-e', program, config], { cwd })
  const [[url]] = await Promise.all([waitFor(/http[^"\s]+mcp/), waitFor(/Ready\./)])
  const client = await connect('sdk 1.x', { url, headers: bearer(await issuer.sign('zoo')) })
  await client.callTool({ name: 'list' })
  const asked = publisher.requests.length
  publisher.reply = () => {}
  await expect.poll(() => publisher.requests.length).toBeGreaterThan(asked)
  child.kill('SIGTERM')
  expect([await closed, backend.requests.length]).toEqual([0, 1])
})

test.each([
  ['127.0.0.1', false, 200],
  ['192.0.2.1', false, 403],
  [undefined, false, 403],
  ['192.0.2.1', true, 200],
])('mounted, a peer that seems to be at %s meets public: %s with %i', async (value, isPublic, status) => {
  const { gateway } = await serveZoo({ server: { public: isPublic } })
  const server = createServer((request, response) => gateway.handler(request, response))
  const { url } = await listen(
    server.on('connection', (socket) => Object.defineProperty(socket, 'remoteAddress', { value })),
  )
  expect((await clientOf(`${url}/zoo/mcp`).call('list')).status).toBe(status)
})

test('reload reads the object again', async () => {
  const zoo = { exclude: ['add'] }
  const apis = { zoo: { openapi: scratch().write('zoo.json', ZOO), base_url: (await startBackend()).url } }
  const { gateway, origin } = await startGateway({ apis, servers: { zoo: { apis: { zoo } } } })
  zoo.exclude = ['list']
  await gateway.reload()
  expect(await clientOf(`${origin}/zoo/mcp`).names()).toEqual(['add'])
})

test('a port that is taken is told, with the remedy', async () => {
  const { port, url } = await listen(createServer())
  const apis = { zoo: { openapi: scratch().write('zoo.json', ZOO), base_url: url } }
  const gateway = await createGateway({ ...QUIET, listen: { port }, apis })
  await expect(gateway.listen()).rejects.toMatchObject({ code: 'cannot_listen' })
})

test.each([
  [undefined, 'Expected a config object, or the path of a config file.'],
  ['gone.yaml', 'gone.yaml: There is no such file.'],
  [{}, 'apis: This key is missing.'],
  [{ apis: { zoo: { openapi: ZOO } } }, 'apis.zoo.openapi: Expected text.'],
  [{ apis: { zoo: { openapi: 'zoo.json', baseUrl: 'x' } } }, 'apis.zoo.baseUrl: Unknown key. Did you mean "base_url"?'],
  [{ apis: { zoo: { openapi: '${env.ZOO_UNSET}' } } }, 'The environment variable ZOO_UNSET is not set.'],
  [
    { apis: { zoo: { openapi: 'zoo.json', credentials: { token: undefined } } } },
    'credentials.token: This key is missing.',
  ],
  [{ apis: { zoo: { openapi: 'zoo.json', headers: { 'X-Key': undefined } } } }, 'headers.X-Key: This key is missing.'],
  [
    { apis: { zoo: { openapi: 'zoo.json', headers: new Headers({ a: 'b' }) } } },
    'headers: Expected keys with values, as a plain object.',
  ],
  [
    { apis: { zoo: { openapi: 'zoo.json' } }, consumers: new Map() },
    'consumers: Expected keys with values, as a plain object.',
  ],
])('bad config %# is refused by its cause', async (config, words) => {
  const creating = createGateway(config as GatewayConfig)
  await expect(creating).rejects.toThrow(words)
  await expect(creating).rejects.toBeInstanceOf(FerruleError)
})
