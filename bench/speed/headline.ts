import { lazy, remember } from '../../src/base/lazy.ts'
import { figure } from '../support/table.ts'
import { ferruleBeforeMcp, mcpProxy } from './federation.ts'
import { ALL_TOOLS, GITHUB, SEARCH_TOOLS, timeLaunch } from './github.ts'
import { type Measurement, measureLoad, type Subject } from './load.ts'
import { type Contender, options } from './options.ts'
import { percent, report, type Scenarios, times } from './report.ts'
import { RULE_AND_AUDIT } from './ruled.ts'
import { callsOf, type ToolName } from './shop.ts'
import { ferruleSignedIn } from './signed-in.ts'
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

const baselines = new Map<ToolName, Promise<{ theirs?: Measurement; ceiling?: Measurement }>>()

/** The peer has no access control, so one run of it serves for all work on the same replies. */
async function race(work: string, subject: Subject, tool: ToolName, atLeast: number): Promise<void> {
  const isFirst = !baselines.has(tool)
  const { theirs, ceiling } = await remember(baselines, tool, async () => {
    const theirs = await run(work, 'peer', peer, tool)
    const hasCeiling = tool === 'order' || tool === 'rows' || tool === 'page'
    return { theirs, ceiling: hasCeiling ? await run(work, 'pass-through', passThrough, tool, theirs) : undefined }
  })
  const ours = await run(work, 'ferrule', subject, tool, theirs)
  judge(`${work}: calls/s`, ours?.callsPerSecond, theirs?.callsPerSecond, { atLeast })
  judge(`${work}: memory`, ours?.mebibytes, theirs?.mebibytes, { atMost: 1 })
  if (!isFirst || tool === 'page') return
  judge(`${work}: calls/s ÷ the plain proxy`, ours?.callsPerSecond, ceiling?.callsPerSecond, { atLeast: 0.75 })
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
  small: () => race('1 KB', ferrule(), 'order', 5),
  rows: () => race('1 KB of short rows', ferrule(), 'rows', 5),
  governed: () => race('1 KB, sign-in, rule, limit, audit, metrics', ferruleSignedIn(RULE_AND_AUDIT), 'order', 4),
  large: () => race('100 KB', ferrule(), 'page', 6),
  pretty: () => race('100 KB, pretty-printed', ferrule(), 'pretty', 6),
  nulls: () => race('100 KB, undeclared nulls', ferrule(), 'nullpage', 6),
  'mcp-small': () => raceBeforeMcp('1 KB from an MCP server (peer: mcp-proxy)', 'order', 8),
  'mcp-large': () => raceBeforeMcp('100 KB from an MCP server (peer: mcp-proxy)', 'page', 6),
  launch: () => raceToList([], SEARCH_TOOLS, 0.5),
  'launch-list': () => raceToList(['--discovery', 'list'], ALL_TOOLS, 1.2),
}
