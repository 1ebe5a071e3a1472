// How long one caller's heavy messages hold up another caller's small calls.
import assert from 'node:assert/strict'
import { hash } from 'node:crypto'
import { once } from 'node:events'
import { Agent, createServer, request } from 'node:http'
import { finished } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { freePort, LOOPBACK, latestOutput, listen, startServer } from '../support/child.ts'
import { describeMachine, peakMebibytes } from '../support/machine.ts'
import { scratchFile } from '../support/scratch.ts'
import { figure, formatTable, type Row } from '../support/table.ts'
import { call, DOCUMENT, LOADS, ROWS } from './loads.ts'

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const SLOW_MS = 1500

const backend = createServer((received, response) => {
  const answer = (): unknown =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(received.url === '/rows' ? ROWS : '{}')
  received.resume().on('end', () => (received.url === '/slow' ? setTimeout(answer, SLOW_MS) : answer()))
})

function consumer(key: string): object {
  return { keys: [`sha256:${hash('sha256', key)}`], subscriptions: { listed: {}, searched: {} } }
}

const openapi = scratchFile('stalls.json', JSON.stringify(DOCUMENT))
const config = scratchFile(
  'ferrule.yaml',
  JSON.stringify({
    apis: { api: { openapi, base_url: `http://${LOOPBACK}:${await listen(backend)}` } },
    servers: {
      listed: { apis: { api: {} }, discovery: 'list' },
      searched: { apis: { api: {} }, discovery: 'search', code: 'write' },
    },
    consumers: { greedy: consumer('greedy'), modest: consumer('modest') },
  }),
)

/** Each caller has its own connections, as two clients would. */
const agents = { greedy: new Agent({ keepAlive: true }), modest: new Agent({ keepAlive: true }) }

/** Gives the status. The reply is dropped as it comes, so that reading it delays nothing here. */
async function post(url: string, key: keyof typeof agents, body: string): Promise<number> {
  const headers = { 'content-type': 'application/json', 'x-api-key': key }
  const [response] = await once(request(url, { method: 'POST', headers, agent: agents[key] }).end(body), 'response')
  await finished(response.resume())
  return response.statusCode
}

async function measure(label: string, server: string, bodies: string[]): Promise<Row> {
  const port = await freePort()
  const command = [process.execPath, '--max-old-space-size=1024', CLI, 'serve', '--config', config, '--port', `${port}`]
  const child = await startServer(command, port)
  const url = `http://${LOOPBACK}:${port}/${server}/mcp`
  const probe = (): Promise<number> => post(url, 'modest', call('small'))
  assert.equal(await probe(), 200)
  // The search index is built soon after the start.
  await sleep(1500)
  let [isOver, worst, refused] = [false, 0, 0]
  const startedAt = performance.now()
  const load = Promise.all(bodies.map((body) => post(url, 'greedy', body))).finally(() => {
    isOver = true
  })
  load.catch(() => {})
  while (!isOver) {
    const sentAt = performance.now()
    if ((await probe()) !== 200) refused += 1
    worst = Math.max(worst, performance.now() - sentAt)
    await sleep(5)
  }
  const row = {
    Load: label,
    'Worst delay, ms': figure(worst),
    'Others refused': figure(refused),
    'Own requests served': `${(await load).filter((status) => status === 200).length} of ${bodies.length}`,
    'Took, ms': figure(performance.now() - startedAt),
    'Peak MiB': figure(peakMebibytes(child)),
  }
  await child.stop()
  return row
}

console.log(`${describeMachine()}\nThe gateway has default limits and a 1 GiB heap.\n`)
const rows: Row[] = []
for (const [label, server, bodies] of LOADS) {
  if (!label.includes(process.argv[2] ?? '')) continue
  const failed = (cause: unknown): never =>
    assert.fail(`${label}: ${cause}\nThe gateway last printed:\n${latestOutput()}`)
  rows.push(await measure(label, server, bodies()).catch(failed))
}
console.log(formatTable(rows))
