import { describe, expect, test } from 'vitest'
import { serveZoo } from '../support/gateway.ts'
import { cancel, initialize, listen, mirroring, notification, reserved, stating } from '../support/messages.ts'
import { documentOf } from '../support/openapi.ts'
import { exchange, serveStdio } from './peers.ts'

const CHANGED = documentOf({ 'GET /nests': { operationId: 'nests' } })

const tagged = (id: unknown) => ({ _meta: { [reserved('subscriptionId')]: id } })
const acknowledged = (id: unknown, notifications: object = { toolsListChanged: true }) =>
  notification('notifications/subscriptions/acknowledged', { notifications, ...tagged(id) })
const changed = (params?: object) => notification('notifications/tools/list_changed', params)
const completed = (id: unknown) => ({ jsonrpc: '2.0', id, result: { resultType: 'complete', ...tagged(id) } })

const subscribe = (url: string, message: ReturnType<typeof listen>) =>
  exchange(url, 'POST', mirroring(message).headers, message)
const legacyStream = (url: string) =>
  exchange(url, 'GET', { accept: 'text/event-stream', ...stating('2025-11-25').headers })

describe('over HTTP', () => {
  test.each([
    [
      'a subscription',
      (url: string) => subscribe(url, listen('é', { toolsListChanged: true, promptsListChanged: true })),
      [acknowledged('é'), changed(tagged('é')), completed('é')],
    ],
    [
      'a subscription to something else',
      (url: string) => subscribe(url, listen(1, { promptsListChanged: true })),
      [acknowledged(1, {}), completed(1)],
    ],
    ['a legacy stream', legacyStream, [changed()]],
  ])('%s hears what it asked for, until shutdown', async (_, open, events) => {
    const { url, gateway, files } = await serveZoo()
    const stream = await open(url)
    expect(stream.headers).toMatchObject({ 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' })
    await gateway.reload()
    files.write('zoo.json', CHANGED)
    await gateway.reload()
    await gateway.reload()
    await gateway.close()
    await stream.ended
    expect(stream.events()).toEqual(events)
  })

  test('streams past max_streams are refused, until one is closed', async () => {
    const { url } = await serveZoo({ limits: { max_streams: 1 } })
    const first = await subscribe(url, listen(1))
    const second = await subscribe(url, listen(2))
    expect([second.status, second.headers['retry-after'], (await legacyStream(url)).status]).toEqual([503, '5', 503])
    expect(await second.body()).toMatchObject({ id: 2, error: { message: expect.stringContaining('max_streams') } })
    first.hangUp()
    await expect.poll(async () => (await legacyStream(url)).status).toBe(200)
  })
})

describe('over stdio', () => {
  test('each subscription is told by its id, but for those that were cancelled', async () => {
    const stdio = await serveStdio()
    stdio.send(listen(1), listen(2), listen(3), cancel(2))
    await stdio.sync()
    stdio.send(cancel(3))
    await stdio.sync()
    stdio.files.write('zoo.json', CHANGED)
    await expect.poll(stdio.received).toContainEqual(changed(tagged(1)))
    expect(await stdio.finish()).toEqual([...[1, 2, 3].map((id) => acknowledged(id)), changed(tagged(1)), completed(1)])
  })

  test('a legacy client is still told after its server was out of the config for a while', async () => {
    const stdio = await serveStdio()
    stdio.send(initialize('2025-11-25'), notification('notifications/initialized'))
    await stdio.sync()
    const zoo = { openapi: 'zoo.json', base_url: stdio.backend.url }
    stdio.files.write('ferrule.json', { apis: { park: zoo } })
    await expect.poll(() => stdio.running.stderr).toContain('Reloaded')
    stdio.files.write('zoo.json', CHANGED)
    stdio.files.write('ferrule.json', { apis: { zoo } })
    await expect.poll(stdio.received, { timeout: 8000 }).toContainEqual(changed())
  })

  test('a legacy client is told once, after its handshake', async () => {
    const stdio = await serveStdio()
    const initialized = notification('notifications/initialized')
    stdio.send(initialize('2025-11-25'), initialized, initialized)
    await stdio.sync()
    stdio.files.write('zoo.json', CHANGED)
    await expect.poll(stdio.received).toContainEqual(changed())
    expect((await stdio.finish()).slice(1)).toEqual([changed()])
  })
})
