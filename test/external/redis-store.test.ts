import { Redis } from 'ioredis'
import { expect, onTestFinished, test } from 'vitest'
import { behavesAsStore, storeAt } from '../store/behaviour.ts'
import { startRedis } from './redis-server.ts'

behavesAsStore(async () => {
  const { url } = await startRedis()
  return [storeAt({}, url), storeAt({}, url)]
})

test('replicas agree on a key again after Redis has lost its data', async () => {
  const { url } = await startRedis()
  const redis = new Redis(url)
  onTestFinished(() => redis.disconnect())
  const old = storeAt({}, url)
  await old.open()
  await redis.flushall()
  await storeAt({}, url).table('t').set('k', 1)
  await expect.poll(() => old.table('t').get('k'), { timeout: 10_000 }).toBe(1)
})

test('while Redis is away, the store opens but refuses', async () => {
  const { url, child, closed } = await startRedis()
  child.kill('SIGKILL')
  await closed
  const store = storeAt({}, url)
  await store.open()
  await expect(store.table('t').get('k')).rejects.toMatchObject({ kind: 'unavailable' })
})
