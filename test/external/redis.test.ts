import { connect, createServer } from 'node:net'
import { createServer as createTlsServer } from 'node:tls'
import { expect, test } from 'vitest'
import { listen, startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { bearer, holderOf, serveZoo } from '../support/gateway.ts'
import { ZOO } from '../support/openapi.ts'
import { launch, start } from '../support/process.ts'
import { tally, times } from '../support/statuses.ts'
import { freePort, startRedis } from './redis-server.ts'

const LIMIT = 50

/** Two gateways on one Redis. The keys `one` and `two` each have the whole limit. */
async function startReplicas(port: number) {
  const { write } = scratch()
  const backend = await startBackend()
  const subscriptions = { zoo: { rate_limit: `${LIMIT}/hour` } }
  const config = write('ferrule.yaml', {
    redis: `redis://:p%40ss@127.0.0.1:${port}`,
    apis: { zoo: { openapi: write('zoo.json', ZOO), base_url: backend.url } },
    servers: { zoo: { tools: { add: { rate_limit: '2/hour' } } } },
    consumers: Object.fromEntries(['one', 'two'].map((key) => [key, holderOf(key, subscriptions)])),
  })
  const replicas = await Promise.all(times(2, () => start(['serve', '--config', config])))
  const calls = (count: number, key: string, tool = 'list') =>
    times(count, (i) => clientOf(replicas[i % 2].url, bearer(key)).call(tool))
  const lastWords = () => replicas.map(({ stdout }) => stdout.match(/counted in (Redis|this process)/g)?.at(-1))
  const countIn = (where: string) => expect.poll(lastWords).toEqual(times(2, () => `counted in ${where}`))
  return { backend, calls, countIn }
}

const EXACT = { 200: LIMIT, 429: 3 * LIMIT }

test('two replicas admit exactly the limit between them', async () => {
  const port = await freePort()
  await startRedis(port)
  const { calls, backend } = await startReplicas(port)
  expect([await tally(calls(4 * LIMIT, 'one')), backend.requests.length]).toEqual([EXACT, LIMIT])
  const [{ headers }] = await Promise.all(calls(1, 'one'))
  expect(Number(headers.get('retry-after'))).toBeGreaterThan(3500)

  // Calls that the tool's limit refuses must not crowd out others, even for a moment.
  const [adds, lists] = [calls(200, 'two', 'add'), calls(LIMIT - 2, 'two')]
  expect(await Promise.all([tally(adds), tally(lists)])).toEqual([{ 200: 2, 429: 198 }, { 200: LIMIT - 2 }])
})

type Redis = Awaited<ReturnType<typeof startRedis>>

test.each<[string, NodeJS.Signals, (redis: Redis, port: number) => unknown]>([
  ['stops', 'SIGKILL', (redis, port) => redis.closed.then(() => startRedis(port))],
  ['stalls', 'SIGSTOP', (redis) => redis.child.kill('SIGCONT')],
])('when Redis %s, each replica counts on by itself until it returns', async (_, signal, bringBack) => {
  const port = await freePort()
  const redis = await startRedis(port)
  const { calls, countIn } = await startReplicas(port)
  expect(await tally(calls(20, 'one'))).toEqual({ 200: 20 })
  redis.child.kill(signal)
  expect(await tally(calls(4 * LIMIT, 'one'))).toEqual({ 200: 2 * LIMIT - 20, 429: 2 * LIMIT + 20 })
  await countIn('this process')
  await bringBack(redis, port)
  await countIn('Redis')
  expect(await tally(calls(4, 'one'))).toEqual({ 429: 4 })
  expect(await tally(calls(4 * LIMIT, 'two'))).toEqual(EXACT)
})

test('a Redis that has lost its data gets the counts back', async () => {
  const port = await freePort()
  const redis = await startRedis(port)
  const { calls, countIn } = await startReplicas(port)
  expect(await tally(calls(20, 'one'))).toEqual({ 200: 20 })
  redis.child.kill('SIGKILL')
  await countIn('this process')
  await startRedis(port)
  await countIn('Redis')
  expect(await tally(calls(LIMIT, 'one'))).toEqual({ 200: LIMIT - 20, 429: 20 })
})

test('after a failover, replicas leave the Redis that has become read-only', async () => {
  const [first, second] = [await freePort(), await freePort()]
  await Promise.all([startRedis(first), startRedis(second)])
  let primary = first
  const address = await listen(
    createServer((socket) => {
      const upstream = connect(primary, '127.0.0.1').on('error', () => socket.destroy())
      socket.on('error', () => upstream.destroy())
      socket.pipe(upstream).pipe(socket)
    }),
  )
  const { calls, countIn } = await startReplicas(address.port)
  expect(await tally(calls(10, 'one'))).toEqual({ 200: 10 })
  await launch('redis-cli', ['-p', `${first}`, '-a', 'p@ss', 'replicaof', '127.0.0.1', `${second}`]).closed
  expect(await tally(calls(10, 'one'))).toEqual({ 200: 10 })
  await countIn('this process')
  primary = second
  await countIn('Redis')
  expect(await tally(calls(LIMIT, 'one'))).toEqual({ 200: LIMIT - 20, 429: 20 })
})

test('a TLS connection names its host', async () => {
  const names: string[] = []
  const SNICallback = (name: string, done: (error: Error) => void) => {
    names.push(name)
    done(new Error('no certificate'))
  }
  const { port } = await listen(createTlsServer({ SNICallback }))
  await serveZoo({ redis: `rediss://localhost:${port}` })
  expect(names).toContain('localhost')
})

test('replicas start without Redis, and take it up when it comes', async () => {
  const port = await freePort()
  const { calls, countIn } = await startReplicas(port)
  expect(await tally(calls(2, 'one'))).toEqual({ 200: 2 })
  await startRedis(port)
  await countIn('Redis')
  expect(await tally(calls(4 * LIMIT, 'two'))).toEqual(EXACT)
})

test('a Redis that refuses writes is reported, and calls go on', async () => {
  const port = await freePort()
  await startRedis(port, '--maxmemory', '1')
  const { calls, countIn } = await startReplicas(port)
  expect(await tally(calls(4, 'one'))).toEqual({ 200: 4 })
  await countIn('this process')
})
