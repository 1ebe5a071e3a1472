import { lazy } from '../../src/base/lazy.ts'
import { figure } from '../support/table.ts'
import { ferruleBeforeMcp, mcpProxy } from './federation.ts'
import { ALL_TOOLS, GITHUB, SEARCH_TOOLS, timeLaunch } from './github.ts'
import { ferruleWithJwt, ferruleWithKey } from './guarded.ts'
import { type Measurement, measureLoad, type Subject } from './load.ts'
import { type Contender, options } from './options.ts'
import { percent, report, type Scenarios, times } from './report.ts'
import { callsOf, type ToolName } from './shop.ts'
import { ferrule, passThrough, peer, serveFerrule, servePeer } from './subjects.ts'

const SECONDS = options.seconds ?? 5

type Goal = { atLeast: number } | { atMost: number }

function takesPart(contender: Contender): boolean {
  return options.only?.includes(contender) ?? true
}

function judge(target: string, ours: number | undefined, theirs: number | undefined, goal: Goal): void {
  if (ours === undefined || theirs === undefined) return
  const ratio = ours / theirs
  const [wanted, isMet] =
    'atLeast' in goal ? [`≥ ${goal.atLeast}×`, ratio >= goal.atLeast] : [`≤ ${goal.atMost}×`, ratio <= goal.atMost]
  report('targets', { Target: target, Wanted: wanted, Measured: times(ratio), Verdict: isMet ? 'met' : 'MISSED' })
}

async function run(
  work: string,
  contender: Contender,
  subject: Subject,
  tool: ToolName,
  peerRun?: Measurement,
): Promise<Measurement | undefined> {
  if (!takesPart(contender)) return
  const measured = await measureLoad(subject, callsOf(tool), SECONDS)
  report('load', {
    Work: work,
    Gateway: contender,
    'Calls/s': figure(measured.callsPerSecond),
    '÷ peer': peerRun ? times(measured.callsPerSecond / peerRun.callsPerSecond) : '',
    'CPU µs': figure(measured.cpuMicroseconds),
    'CPU ÷ peer': peerRun ? times(measured.cpuMicroseconds / peerRun.cpuMicroseconds) : '',
    'p50 ms': figure(measured.p50, 1),
    'p99 ms': figure(measured.p99, 1),
    'Peak MiB': figure(measured.mebibytes),
    'Its core': percent(measured.gatewayBusy),
    'Load core': percent(measured.loadBusy),
    Warning: measured.gatewayBusy < 0.9 ? 'held back by the load or by other work' : '',
  })
  return measured
}

/** The peer has no access control and one form of result, so one run of it serves for each size of reply. */
function baseline(work: string, tool: ToolName): () => Promise<Measurement | undefined> {
  return lazy(async () => {
    const peerRun = await run(work, 'peer', peer, tool)
    await run(work, 'pass-through', passThrough, tool, peerRun)
    return peerRun
  })
}

const peerRuns = { small: baseline('1 KB', 'order'), large: baseline('100 KB', 'page') }

async function race(work: string, subject: Subject, tool: ToolName, atLeast: number, hasP99 = false): Promise<void> {
  const theirs = await (tool === 'order' ? peerRuns.small() : peerRuns.large())
  const ours = await run(work, 'ferrule', subject, tool, theirs)
  judge(`${work}: calls/s`, ours?.callsPerSecond, theirs?.callsPerSecond, { atLeast })
  if (hasP99) judge(`${work}: p99`, ours?.p99, theirs?.p99, { atMost: 0.25 })
  judge(`${work}: memory`, ours?.mebibytes, theirs?.mebibytes, { atMost: 1 })
}

async function raceBeforeMcp(work: string, tool: ToolName, atLeast: number): Promise<void> {
  const theirs = await run(work, 'peer', mcpProxy(tool), tool)
  const ours = await run(work, 'ferrule', ferruleBeforeMcp(tool), tool, theirs)
  judge(`${work}: calls/s`, ours?.callsPerSecond, theirs?.callsPerSecond, { atLeast })
}

const peerLaunch = lazy(async () =>
  takesPart('peer') ? timeLaunch('peer', (url) => servePeer(GITHUB, url), ALL_TOOLS) : undefined,
)

async function raceToList(flags: string[], leastTools: number, atMost: number): Promise<void> {
  const theirs = await peerLaunch()
  if (!takesPart('ferrule')) return
  const settings = flags.join(' ') || 'defaults'
  const ours = await timeLaunch(`ferrule, ${settings}`, (url) => serveFerrule(GITHUB, url, ...flags), leastTools)
  judge(`Launch to first list, ${settings}`, ours, theirs, { atMost })
}

/** Ferrule against the peer, with the pass-through as the ceiling. */
export const HEADLINE: Scenarios = {
  small: () => race('1 KB structured', ferrule(), 'order', 5, true),
  key: () => race('1 KB, key, limit, metrics', ferruleWithKey(), 'order', 4),
  jwt: () => race('1 KB, JWT, limit, metrics', ferruleWithJwt, 'order', 4),
  large: () => race('100 KB structured', ferrule(), 'page', 4),
  enveloped: () => race('100 KB enveloped', ferrule(), 'untyped', 4),
  'mcp-small': () => raceBeforeMcp('1 KB from an MCP server (peer: mcp-proxy)', 'order', 8),
  'mcp-large': () => raceBeforeMcp('100 KB from an MCP server (peer: mcp-proxy)', 'page', 6),
  launch: () => raceToList([], SEARCH_TOOLS, 0.5),
  'launch-list': () => raceToList(['--discovery', 'list'], ALL_TOOLS, 1.5),
}
