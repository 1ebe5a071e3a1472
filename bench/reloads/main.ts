// How long each kind of reload holds up a call, in a gateway with many APIs and consumers.
import assert from 'node:assert/strict'
import { hash } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { type ClientRequest, createServer, request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { dump } from 'js-yaml'
import { freePort, LOOPBACK, latestOutput, listen, startServer } from '../support/child.ts'
import { describeMachine, peakMebibytes } from '../support/machine.ts'
import { scratchFolder } from '../support/scratch.ts'
import { figure, formatTable, type Row } from '../support/table.ts'

const CLI = process.env.FERRULE ?? fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const OPERATIONS = 50
const STREAMS = 1000
const SCOPES = 10
const PATIENCE_MS = 120_000

const range = (length: number): number[] => Array.from({ length }, (_, index) => index)

/** Its first operation is named after the version, which shows when a reload has ended. */
function documentOf(version: string): string {
  const properties = Object.fromEntries(
    range(12).map((at) => [`field${at}`, { type: 'string', description: 'A field.' }]),
  )
  const content = { 'application/json': { schema: { type: 'object', properties } } }
  const paths = range(OPERATIONS).map((at) => [
    `/things${at}`,
    {
      post: {
        operationId: at ? `op${at}` : version,
        requestBody: { content },
        responses: { 200: { description: 'Done.', content } },
      },
    },
  ])
  return JSON.stringify({ openapi: '3.0.3', info: { title: 'Things', version }, paths: Object.fromEntries(paths) })
}

const publisher = { isDown: false, refused: 0 }
const backend = createServer((received, response) => {
  const isDocument = received.url?.startsWith('/documents/')
  const isRefused = isDocument && publisher.isDown
  if (isRefused) publisher.refused += 1
  received.resume()
  response
    .writeHead(isRefused ? 503 : 200, { 'content-type': 'application/json' })
    .end(isDocument ? documentOf('first') : '{}')
})
const origin = `http://${LOOPBACK}:${await listen(backend)}`

/** The first half of the APIs have local documents, and the rest have URLs. Each consumer has other scopes on `api0`. */
function configOf(apis: number, consumers: number, spareKey: string): string {
  const api = (at: number): object => ({
    openapi: at < apis / 2 ? `${at}.json` : `${origin}/documents/${at}`,
    base_url: origin,
    refresh: '10s',
  })
  const scoped = range(SCOPES).map((at) => [`op${at + 2}`, { scopes: [`s${at}`] }])
  const consumer = (at: number, key = `key${at}`): object => ({
    keys: [`sha256:${hash('sha256', key)}`],
    subscriptions: {
      [`api${at % apis}`]: {},
      api0: { scopes: range(SCOPES).flatMap((bit) => ((at >> bit) & 1 ? `s${bit}` : [])) },
    },
  })
  return dump({
    log_level: 'warn',
    apis: Object.fromEntries(range(apis).map((at) => [`api${at}`, api(at)])),
    servers: Object.fromEntries(range(apis).map((at) => [`api${at}`, { tools: at ? {} : Object.fromEntries(scoped) }])),
    consumers: {
      ...Object.fromEntries(range(consumers).map((at) => [`c${at}`, consumer(at)])),
      spare: consumer(0, spareKey),
    },
  })
}

async function until(isDone: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS
  while (!(await isDone())) {
    assert.ok(performance.now() < deadline, `The reload did not end. The gateway last printed:\n${latestOutput()}`)
    await sleep(20)
  }
}

/** Of all the gateway's threads. Linux counts it in ticks of 10 ms. */
function cpuMilliseconds(pid: number | undefined): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15)
  return (Number(user) + Number(system)) * 10
}

/** Unlike the time that a call waits, this leaves out the other programs on a busy machine. */
function mainThreadMilliseconds(pid: number | undefined): number {
  return Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/schedstat`, 'utf8'), 10) / 1e6
}

async function measure(apis: number, consumers: number, isBrief: boolean): Promise<Row[]> {
  const folder = scratchFolder()
  const save = (name: string, content: string): void => {
    writeFileSync(join(folder, 'next'), content)
    renameSync(join(folder, 'next'), join(folder, name))
  }
  const local = range(Math.ceil(apis / 2))
  for (const at of local) save(`${at}.json`, documentOf('first'))
  save('ferrule.yaml', configOf(apis, consumers, 'spare'))
  const port = await freePort()
  const child = await startServer(
    [process.execPath, CLI, 'serve', '--config', join(folder, 'ferrule.yaml'), '--port', `${port}`],
    port,
  )
  const send = (api: number, key: string, method: string, headers: object): ClientRequest =>
    request(`http://${LOOPBACK}:${port}/api${api}/mcp`, { method, headers: { 'x-api-key': key, ...headers } })
  async function works(api: number, name: string, key = `key${api}`): Promise<boolean> {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name } })
    const [response] = await once(send(api, key, 'POST', { 'content-type': 'application/json' }).end(body), 'response')
    return 'result' in JSON.parse(await text(response))
  }

  const rows: Row[] = []
  async function time(label: string, reload: () => Promise<unknown>): Promise<void> {
    let [isOver, worst, worstCpu] = [false, 0, 0]
    const [startedAt, cpu] = [performance.now(), cpuMilliseconds(child.process.pid)]
    let [took, spent] = [0, 0]
    const reloading = reload().then(async () => {
      ;[took, spent] = [performance.now() - startedAt, cpuMilliseconds(child.process.pid) - cpu]
      // The gateway warms up its tools soon after a reload.
      await sleep(1500)
      isOver = true
    })
    while (!isOver) {
      const [sentAt, threadCpu] = [performance.now(), mainThreadMilliseconds(child.process.pid)]
      assert.ok(await works(0, 'op1'))
      worst = Math.max(worst, performance.now() - sentAt)
      worstCpu = Math.max(worstCpu, mainThreadMilliseconds(child.process.pid) - threadCpu)
      await sleep(5)
    }
    await reloading
    rows.push({
      APIs: figure(apis),
      Consumers: figure(consumers),
      Reload: label,
      'Slowest call, ms': figure(worst),
      'Most CPU ahead of a call, ms': figure(worstCpu),
      'Took, ms': figure(took),
      'CPU, ms': figure(spent),
      'Peak MiB': figure(peakMebibytes(child)),
    })
  }
  const rewrite = async (edited: number[], version: string): Promise<void> => {
    for (const at of edited) save(`${at}.json`, documentOf(version))
    await sleep(150)
    for (const at of edited) await until(() => works(at, version))
  }

  await works(0, 'op1')
  await sleep(3000)
  await time('None, for a second', () => sleep(1000))
  await rewrite([0], 'warm')
  await time('One document', () => rewrite([0], 'second'))
  if (!isBrief) {
    await time(`${local.length} documents`, () => rewrite(local, 'third'))
    const edited = configOf(apis, consumers, 'rotated')
    await time('A key in the config', async () => {
      save('ferrule.yaml', edited)
      await until(() => works(0, 'op1', 'rotated'))
    })
    await time('A config cut short', async () => {
      save('ferrule.yaml', edited.slice(0, edited.indexOf('consumers:')))
      await until(() => latestOutput().includes('half written'))
    })
    save('ferrule.yaml', configOf(apis, consumers, 'spare'))
    await until(() => works(0, 'op1', 'spare'))
    await time(`${apis - local.length} URLs answer 503`, () => {
      publisher.isDown = true
      return until(() => publisher.refused >= 2 * (apis - local.length))
    })
    publisher.isDown = false
    let told = 0
    for (const at of range(STREAMS)) {
      const [stream] = await once(send(0, `key${at}`, 'GET', { accept: 'text/event-stream' }).end(), 'response')
      stream.on('error', () => {}).on('data', (chunk: Buffer) => (told += Number(chunk.includes('list_changed'))))
    }
    await time(`One document, ${figure(STREAMS)} streams`, () =>
      rewrite([0], 'fourth').then(() => until(() => told >= STREAMS)),
    )
    await time('SIGHUP', () => {
      const last = local.length - 1
      child.process.kill('SIGHUP')
      return sleep(500).then(() => rewrite([last], 'fifth'))
    })
  }
  await child.stop()
  return rows
}

console.log(`${describeMachine()}\nEach API has ${OPERATIONS} operations and a server of its own.\n`)
console.log(formatTable([...(await measure(1, 1, true)), ...(await measure(200, 10_000, false))]))
