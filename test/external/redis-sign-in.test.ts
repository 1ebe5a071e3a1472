import { expect, test } from 'vitest'
import { oauthClientOf, serveSignIn } from '../people/support.ts'
import { textOf } from '../support/client.ts'
import { startGateway } from '../support/gateway.ts'
import { tally, times } from '../support/statuses.ts'
import { startRedis } from './redis-server.ts'

test('replicas share refreshes and revocations, and refuse while Redis is away', async () => {
  const redis = await startRedis()
  const first = await serveSignIn({ redis: redis.url })
  const { config, files } = first
  const { origin } = await startGateway(
    files.write('second.json', { ...config, listen: { ...config.listen, port: 0 } }),
  )
  const second = oauthClientOf(origin)
  const [ana, bob] = [await first.signIn('ana'), await first.signIn('bob')]

  const form = { grant_type: 'refresh_token', client_id: ana.client_id, refresh_token: ana.tokens.refresh_token }
  expect(await tally(times(12, (i) => (i % 2 ? first : second).send('/token', form)))).toEqual({ 200: 12 })
  const call = ({ tokens }: typeof ana) => second.as(tokens.access_token).call('list')
  expect(textOf((await call(ana)).result)).toContain('"ana"')

  await first.send('/revoke', { client_id: ana.client_id, token: ana.tokens.refresh_token })
  await expect.poll(async () => (await call(ana)).status).toBe(401)
  expect((await call(bob)).status).toBe(200)

  redis.child.kill('SIGKILL')
  await expect.poll(async () => (await call(bob)).status).toBe(503)
  expect(await bob.refresh(bob.tokens.refresh_token)).toMatchObject({ status: 503, error: 'temporarily_unavailable' })
})
