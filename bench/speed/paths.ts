import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { lazy } from '../../src/base/lazy.ts'
import { start } from '../support/child.ts'
import { medianRun } from '../support/statistics.ts'
import { figure } from '../support/table.ts'
import { startBackend } from './backend.ts'
import { githubAs, SEARCH_TOOLS, timeFirstCalls, timeLaunch, timeReload } from './github.ts'
import { ferruleWithJwt, ferruleWithKey, ferruleWithRedis } from './guarded.ts'
import { measureLoad, type Subject } from './load.ts'
import { options } from './options.ts'
import { page } from './payloads.ts'
import { percent, report, type Scenarios, times } from './report.ts'
import { enveloped } from './results.ts'
import { ferruleWithRules } from './ruled.ts'
import { type Call, callsOf } from './shop.ts'
import { ferruleSignedIn } from './signed-in.ts'
import { ferrule, ferruleCommand, nodeCommand, SHOP, serveFerrule, statelessFerrule, stdioFerrule } from './subjects.ts'

const SECONDS = options.seconds ?? 2

/** Reports a path's cost, and returns its CPU time per call. */
async function run(path: string, calls: Call[], subject: Subject, plainCpu?: number): Promise<number> {
  const { cpuMicroseconds, callsPerSecond, mebibytes, gatewayBusy } = await measureLoad(subject, calls, SECONDS)
  report('paths', {
    Path: path,
    'CPU µs': figure(cpuMicroseconds),
    '÷ 1 KB call': times(cpuMicroseconds / (plainCpu ?? cpuMicroseconds)),
    'Calls/s': figure(callsPerSecond),
    'Peak MiB': figure(mebibytes),
    'Its core': percent(gatewayBusy),
  })
  return cpuMicroseconds
}

const plainCall = lazy(() => run('1 KB reply', callsOf('order'), ferrule()))

async function compare(path: string, calls: Call[], subject = ferrule()): Promise<void> {
  await run(path, calls, subject, await plainCall())
}

function selectingCalls(): Call[] {
  return callsOf('page').map((call, variant) => ({
    ...call,
    tool: 'call_read_tool',
    arguments: { name: call.tool, arguments: call.arguments, select: 'orders[].{id: id, status: status}' },
    check: enveloped(page(variant).orders.map(({ id, status }) => ({ id, status }))),
  }))
}

async function compareRedis(): Promise<void> {
  if (spawnSync('redis-server', ['--version']).error) console.log('Skipped redis: redis-server is not on the PATH.')
  else await compare('Key, metrics, limit in Redis', callsOf('order'), ferruleWithRedis)
}

async function timeYamlLaunch(): Promise<void> {
  const document = githubAs('yaml')
  await timeLaunch('ferrule, defaults, YAML', (url) => serveFerrule(document, url), SEARCH_TOOLS)
}

async function timeCommands(): Promise<void> {
  const { url } = await startBackend([])
  const commands = {
    'node, doing nothing': nodeCommand('--eval', '0'),
    'ferrule --version': ferruleCommand('--version'),
    'ferrule tools': ferruleCommand('tools', SHOP),
    'ferrule call --dry-run': ferruleCommand('call', SHOP, 'order', '{"id":1}', '--dry-run', '--base-url', url),
    'ferrule check': ferruleCommand('check', SHOP),
    'ferrule init': ferruleCommand('init', SHOP),
    'ferrule key': ferruleCommand('key', 'bench'),
  }
  for (const [label, command] of Object.entries(commands)) {
    const { milliseconds } = await medianRun(5, async () => {
      const startedAt = performance.now()
      assert.equal(await start(command).exited, 0, `${label} failed.`)
      return { milliseconds: performance.now() - startedAt }
    })
    report('waits', { Wait: label, ms: figure(milliseconds, 1) })
  }
}

/** Ferrule alone, away from the headline's path. */
export const PATHS: Scenarios = {
  stdio: () => compare('stdio', callsOf('order'), stdioFerrule),
  stateless: () => compare('Revision 2026-07-28', callsOf('order'), statelessFerrule),
  redis: compareRedis,
  guarded: () => compare('Key, metrics, limit', callsOf('order'), ferruleWithKey()),
  jwt: () => compare('JWT, metrics, limit', callsOf('order'), ferruleWithJwt),
  'sign-in': () => compare('Sign-in, own credential, metrics, limit', callsOf('order'), ferruleSignedIn()),
  rules: () => compare('A rule and the audit', callsOf('order'), ferruleWithRules),
  form: () => compare('A form', callsOf('form')),
  'rules-write': () => compare('A form, a rule and the audit', callsOf('form'), ferruleWithRules),
  page: () => compare('100 KB reply', callsOf('page')),
  enveloped: () => compare('100 KB reply, no output schema', callsOf('untyped')),
  gzip: () => compare('100 KB reply, gzip', callsOf('zipped')),
  select: () => compare('100 KB reply, select', selectingCalls(), ferrule('--discovery', 'search')),
  binary: () => compare('100 KB binary reply', callsOf('invoice')),
  arguments: () => compare('100 KB of JSON arguments', callsOf('bulk')),
  multipart: () => compare('Multipart, 100 KB file', callsOf('attach')),
  'first-call': timeFirstCalls,
  'launch-yaml': timeYamlLaunch,
  commands: timeCommands,
  'reload-json': () => timeReload('json'),
  'reload-yaml': () => timeReload('yaml'),
}
