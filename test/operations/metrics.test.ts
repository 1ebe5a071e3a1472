import type { IncomingMessage } from 'node:http'
import { expect, test } from 'vitest'
import { checkScraper } from '../../src/admin/guard.ts'
import { Metrics } from '../../src/admin/metrics.ts'
import type { Reloader } from '../../src/runtime/reloader.ts'
import { json } from '../support/backend.ts'
import { bearer, holderOf, type Setup } from '../support/gateway.ts'
import { get, runZoo } from './setup.ts'

async function runMetrics(admin = {}, setup: Setup = {}) {
  const zoo = await runZoo({ ...setup, admin: { port: 0, console: false, ...admin } })
  const [, url = ''] = await zoo.running.waitFor(/Metrics are at (http[^"]+)/)
  return { ...zoo, url }
}

const callsIn = (text: string) => text.split('\n').filter((line) => line.startsWith('ferrule_calls_total'))

test('calls are counted and timed with the page off, and a caller cannot make up a label', async () => {
  const { as, url, backend, running } = await runMetrics({}, { consumers: { keeper: holderOf('key-1') } })
  const keeper = as(bearer('key-1'))
  await keeper.call('list')
  await get(url)
  await keeper.call('list')
  backend.reply = json({}, 503)
  await keeper.call('add')
  for (const name of ['one', 'two']) await Promise.all([keeper.call(name), as(bearer(name)).call(name)])
  const { body, headers } = await get(url)
  expect(headers['content-type']).toContain('text/plain; version=0.0.4')
  expect(callsIn(body).sort()).toEqual([
    'ferrule_calls_total{server="zoo",tool="",consumer="(unknown)",outcome="invalid_token",status=""} 2',
    'ferrule_calls_total{server="zoo",tool="",consumer="keeper",outcome="invalid_params",status=""} 2',
    'ferrule_calls_total{server="zoo",tool="add",consumer="keeper",outcome="error",status="503"} 1',
    'ferrule_calls_total{server="zoo",tool="list",consumer="keeper",outcome="ok",status="200"} 2',
  ])
  expect(body.split('\n')).toEqual(
    expect.arrayContaining([
      'ferrule_call_duration_seconds_count{server="zoo",tool="list"} 2',
      'ferrule_calls_in_flight{api="zoo"} 0',
      'ferrule_tools{server="zoo"} 2',
      'ferrule_last_reload_successful 1',
    ]),
  )
  expect((await get(new URL('/', url).href)).status).toBe(404)
  expect(running.stdout).not.toContain('token=')
})

test('the subjects of tokens share one series', async () => {
  const metrics = new Metrics({} as Reloader)
  for (const name of ['ann', 'bo']) {
    metrics.record({
      server: 'zoo',
      caller: { kind: 'subject', name },
      tool: 'list',
      outcome: 'ok',
      status: 200,
      milliseconds: 1,
    })
  }
  expect(callsIn(await metrics.registry.getSingleMetricAsString('ferrule_calls_total'))).toEqual([
    'ferrule_calls_total{server="zoo",tool="list",consumer="(subject)",outcome="ok",status="200"} 2',
  ])
})

test('without a token, neither a web page nor another machine may read them', async () => {
  const { url } = await runMetrics()
  expect((await get(url, { host: 'rebound.example' })).status).toBe(403)
  expect((await get(url, { origin: 'https://page.example' })).status).toBe(403)
  const remote = { headers: { host: 'localhost' }, socket: { remoteAddress: '192.0.2.1' } } as IncomingMessage
  expect(() => checkScraper(remote, '0.0.0.0', undefined)).toThrow(/metrics_token/)
})

test('with metrics_token, its bearer may read them under any host name, and nobody else', async () => {
  const { url } = await runMetrics({ metrics_token: 'scrape-me' })
  expect((await get(url, { ...bearer('scrape-me'), host: 'ferrule:8081' })).status).toBe(200)
  for (const headers of [{}, bearer('scrape')]) expect((await get(url, headers)).status).toBe(401)
})
