import assert from 'node:assert/strict'
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { dump } from 'js-yaml'
import { PATIENCE_MS } from '../support/child.ts'
import { peakMebibytes } from '../support/machine.ts'
import { scratchFile } from '../support/scratch.ts'
import { medianRun } from '../support/statistics.ts'
import { figure } from '../support/table.ts'
import { startBackend } from './backend.ts'
import { httpClient } from './clients.ts'
import { withCallers } from './load.ts'
import { openSession } from './mcp.ts'
import { report } from './report.ts'
import { structured } from './results.ts'
import { type Call, callsOf, SHOP_DOCUMENT } from './shop.ts'
import { pathOf, type Server, serveFerrule } from './subjects.ts'

export const GITHUB = pathOf('../node_modules/@octokit/openapi/generated/api.github.com.json')
/** A full list holds at least this many tools. */
export const ALL_TOOLS = 1200
export const SEARCH_TOOLS = 4
const LAUNCHES = 5
const PRINTERS = { json: (value: object) => JSON.stringify(value, undefined, 2), yaml: (value: object) => dump(value) }
export type Format = keyof typeof PRINTERS

interface Description {
  paths: object
  components: { examples: Record<string, { value: unknown }> }
}

function readGithub(): Description {
  return JSON.parse(readFileSync(GITHUB, 'utf8'))
}

/** A copy of GitHub's description, with some paths added. */
export function githubAs(format: Format, extraPaths: object = {}): string {
  const github = readGithub()
  const paths = { ...github.paths, ...JSON.parse(JSON.stringify(extraPaths)) }
  return scratchFile(`github.${format}`, PRINTERS[format]({ ...github, paths }))
}

/** Reports the median time from starting a server to the last byte of its list, which must hold `leastTools`. */
export async function timeLaunch(
  label: string,
  serve: (backendUrl: string) => Promise<Server>,
  leastTools: number,
): Promise<number> {
  const backend = await startBackend([])
  const { milliseconds, cells } = await medianRun(LAUNCHES, async () => {
    const startedAt = performance.now()
    const { child, endpoint } = await serve(backend.url)
    const { ask, line } = await openSession(endpoint)
    const tools: { outputSchema?: object }[] = []
    let [bytes, milliseconds] = [0, 0]
    let cursor: string | undefined
    do {
      const reply = await ask('tools/list', { cursor })
      milliseconds = performance.now() - startedAt
      bytes += reply.length
      const { result } = JSON.parse(reply.toString())
      assert.ok(result, `The list failed: ${reply.subarray(0, 600)}`)
      tools.push(...result.tools)
      cursor = result.nextCursor
    } while (cursor)
    assert.ok(tools.length >= leastTools, `The list holds only ${tools.length} tools.`)
    const cells = {
      'Peak MiB': figure(peakMebibytes(child)),
      Tools: figure(tools.length),
      'Output schemas': figure(tools.filter((tool) => tool.outputSchema).length),
      'List KB': figure(bytes / 1000),
    }
    line.close()
    await child.stop()
    return { milliseconds, cells }
  })
  report('launch', { Gateway: label, ms: figure(milliseconds), ...cells })
  return milliseconds
}

/** Times calls to a fresh process: a small tool, then one with large schemas, then that one again. */
export async function timeFirstCalls(): Promise<void> {
  const { examples } = readGithub().components
  const exampleCall = (tool: string, path: string, args: object, example: string): Call => {
    const value = examples[example]?.value
    const body = Buffer.from(JSON.stringify(value))
    return { tool, arguments: args, route: `GET ${path}`, body, check: structured(value) }
  }
  const small = exampleCall('licenses_get', '/licenses/mit', { license: 'mit' }, 'license')
  const run = { owner: 'o', repo: 'r', run_id: 1 }
  const large = exampleCall('actions_get-workflow-run', '/repos/o/r/actions/runs/1', run, 'workflow-run')
  const backend = await startBackend([small, large])
  const { child, endpoint } = await serveFerrule(GITHUB, backend.url, '--discovery', 'list')
  await withCallers(httpClient(child, endpoint), [small, large, large], 1, async ([call]) => {
    assert.ok(call)
    for (const label of ["A process's first call", "A large tool's first call", "That tool's second call"]) {
      // Background compilation shares the core; let what the last step set off finish.
      await sleep(300)
      report('waits', { Wait: label, ms: figure(await call(), 1) })
    }
  })
}

/** Renames one of a document's operations, and times calls until a second after the new name is served. */
export async function timeReload(format: Format): Promise<void> {
  const [before, after] = ['before_reload', 'after_reload']
  const marker = { get: { operationId: before, responses: { 204: { description: 'Done' } } } }
  const document = githubAs(format, { ...SHOP_DOCUMENT.paths, '/reload-marker': marker })
  writeFileSync(`${document}.next`, readFileSync(document, 'utf8').replace(before, after))
  const calls = callsOf('order')
  const { child, endpoint } = await serveFerrule(document, (await startBackend(calls)).url)
  const { ask, line } = await openSession(endpoint)
  const isReloaded = async (): Promise<boolean> => 'result' in JSON.parse(`${await ask('tools/call', { name: after })}`)

  await withCallers(httpClient(child, endpoint), calls, 1, async ([call]) => {
    assert.ok(call)
    for (let warmUp = 0; warmUp < 500; warmUp += 1) await call()
    assert.ok(!(await isReloaded()), 'The new name must be unknown before the reload.')
    renameSync(`${document}.next`, document)
    const changedAt = performance.now()
    let longest = 0
    let reloadTook = Number.POSITIVE_INFINITY
    for (let elapsed = 0; elapsed < reloadTook + 1000; elapsed = performance.now() - changedAt) {
      assert.ok(elapsed < PATIENCE_MS, 'The changed document was not reloaded.')
      // Together, so that a stall cannot fall on the question alone.
      const [latency, isDone] = await Promise.all([call(), isReloaded()])
      longest = Math.max(longest, latency)
      if (isDone) reloadTook = Math.min(reloadTook, performance.now() - changedAt)
      await sleep(5)
    }
    report('waits', { Wait: `A reload of GitHub's description as ${format.toUpperCase()}`, ms: figure(reloadTook, 1) })
    report('waits', { Wait: 'The longest call meanwhile', ms: figure(longest, 1) })
  })
  line.close()
}
