import { expect, test } from 'vitest'
import { runConsole } from '../operations/setup.ts'
import { answering, askOnStream, callWithForm, refundOf, SHOP, YES } from '../rules/shop.ts'
import { textOf } from '../support/client.ts'
import { bearer, holderOf } from '../support/gateway.ts'
import { times } from '../support/statuses.ts'
import { startRedis } from './redis-server.ts'

const REFUND = { name: 'refund', arguments: refundOf(500) }

async function startReplicas() {
  const redis = await startRedis()
  const setup = {
    document: SHOP,
    redis: redis.url,
    server: { approve_writes: true },
    consumers: { ana: holderOf('ana'), bob: holderOf('bob') },
  }
  const one = await runConsole(setup)
  const other = await runConsole({ ...setup, api: { base_url: one.backend.url } })
  const clients = [one, other].map(({ as }) => as(bearer('ana')))
  return { redis, one, other, clients, sent: one.backend.requests }
}

test('twenty repeats of an approved call, racing on two replicas, send it once', async () => {
  const { other, clients, sent } = await startReplicas()
  const yes = answering(await callWithForm(clients[0], REFUND))
  const results = await Promise.all(times(20, (i) => callWithForm(clients[i % 2], { ...REFUND, ...yes })))
  expect(results.map(({ error }) => error).filter(Boolean)).toEqual([])
  expect(sent).toHaveLength(1)

  await clients[0].call('refund', refundOf(600))
  await other.api('decide', { id: (await other.api('approvals')).rows[0].id, isApproved: true })
  await Promise.all(times(20, (i) => clients[i % 2].call('refund', refundOf(600))))
  expect(sent.map(({ text }) => text)).toEqual(['{"amount":500}', '{"amount":600}'])
})

test("an answer finds the replica that waits for it, if it is the caller's", async () => {
  const { one, other, sent } = await startReplicas()
  const asked = await askOnStream(one.running.url, 'ana', REFUND)
  await asked.answer(other.running.url, 'bob', { action: 'decline' })
  await asked.answer(other.running.url, 'ana', YES)
  expect(textOf((await asked.last()).result)).toMatch('"ok":true')
  expect(sent).toHaveLength(1)
})

test('while Redis is away, an approved write is refused and reads go on', async () => {
  const { redis, clients, sent } = await startReplicas()
  const yes = answering(await callWithForm(clients[0], REFUND))
  redis.child.kill('SIGKILL')
  await redis.closed
  expect((await callWithForm(clients[0], { ...REFUND, ...yes })).error.code).toBe(503)
  await clients[0].call('orders')
  expect(sent.map(({ method }) => method)).toEqual(['GET'])
})
