// The bytes that an agent reads and writes to do a job: by calls, by calls with a select, and by one script.
import assert from 'node:assert/strict'
import { fileURLToPath } from 'node:url'
import { compileSelect } from '../../src/json/select/index.ts'
import { freePort, LOOPBACK, startServer } from '../support/child.ts'
import { describeMachine } from '../support/machine.ts'
import { scratchFile } from '../support/scratch.ts'
import { percentile } from '../support/statistics.ts'
import { figure, formatTable, type Row } from '../support/table.ts'
import { gitea } from './gitea.ts'
import type { Backend, Data, Job } from './job.ts'
import { kubernetes } from './kubernetes.ts'

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** Counts what a model would write, a tool's name and arguments, and what it would read, the result's text. */
class Agent {
  read = 0
  written = 0
  turns = 0
  readonly #url: string

  constructor(url: string) {
    this.#url = url
  }

  get bytes(): number {
    return this.read + this.written
  }

  async use(name: string, args: object): Promise<Data> {
    const params = { name, arguments: args }
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })
    const response = await fetch(this.#url, { method: 'POST', headers: { 'content-type': 'application/json' }, body })
    const { result } = (await response.json()) as Data
    const [{ text }] = result.content
    assert.ok(!result.isError, text)
    this.written += Buffer.byteLength(JSON.stringify(params))
    this.read += Buffer.byteLength(text)
    this.turns += 1
    return JSON.parse(text)
  }

  /** Gives the call tool of each operation. */
  async lookUp({ lookups }: Job): Promise<Map<string, string>> {
    const callTools = new Map<string, string>()
    for (const [query, name, ...parts] of lookups) {
      await this.use('search_tools', { query })
      callTools.set(name, (await this.use('describe_tool', { name })).callWith)
      for (const at of parts) await this.use('describe_tool', { name, at })
    }
    return callTools
  }
}

async function measure(job: Job, label: string, url: string): Promise<Row> {
  const [finder, whole, selecting, scripting] = [new Agent(url), new Agent(url), new Agent(url), new Agent(url)]
  const via = await finder.lookUp(job)
  const data = async (agent: Agent, name: string, args: object, select?: string): Promise<Data> =>
    (await agent.use(via.get(name) as string, { name, arguments: args, select })).data
  await job.check(await job.byCalls(async (name, args, select) => compileSelect(select)(await data(whole, name, args))))
  await job.check(await job.byCalls((name, args, select) => data(selecting, name, args, select)))
  await job.check(await scripting.use('run_code', { code: job.script }))
  const cost = ({ read, written }: Agent): string => `${figure(read)} + ${figure(written)}`
  const share = (other: Agent): string =>
    `${figure((100 * (finder.bytes + scripting.bytes)) / (finder.bytes + other.bytes), 1)}%`
  return {
    Job: label,
    Lookup: cost(finder),
    Calls: figure(whole.turns),
    'Whole answers': cost(whole),
    'With select': cost(selecting),
    Script: cost(scripting),
    'Of whole': share(whole),
    'Of select': share(selecting),
  }
}

/** The median and the 95th percentile of a script's time, as its client sees it. */
async function warmScript(url: string): Promise<string> {
  const times: number[] = []
  for (let run = 0; run < 220; run += 1) {
    const startedAt = performance.now()
    await new Agent(url).use('run_code', { code: `const n: number = ${run}; return [1, 2].map((m) => m * n)` })
    times.push(performance.now() - startedAt)
  }
  const [median, slow] = [0.5, 0.95].map((share) => figure(percentile(times.slice(20), share), 1))
  return `The first script took ${figure(times[0] as number)} ms, and a warm one ${median} ms (95th percentile: ${slow}).`
}

async function serve({ name, api, jobs }: Backend): Promise<Row[]> {
  // No answer is shortened, so that an agent without a select reads each in one call.
  const servers = { api: { discovery: 'search', code: 'write', max_result_size: 10_000_000 } }
  const config = scratchFile('ferrule.yaml', JSON.stringify({ apis: { api }, servers }))
  const port = await freePort()
  const gateway = await startServer([process.execPath, CLI, 'serve', '--config', config, '--port', `${port}`], port)
  const url = `http://${LOOPBACK}:${port}/api/mcp`
  await new Agent(url).use('search_tools', { query: 'wait for the index' })
  console.log(`${name}: ${await warmScript(url)}`)
  const rows: Row[] = []
  for (const job of jobs) rows.push(await measure(job, `${name}: ${job.label}`, url))
  await gateway.stop()
  return rows
}

console.log(describeMachine())
const rows: Row[] = []
for (const start of [gitea, kubernetes]) {
  const backend = await start()
  rows.push(...(await serve(backend).finally(backend.stop)))
}
console.log(`\nBytes read + written. The shares count the lookup on both sides.\n\n${formatTable(rows)}`)
