import { monitorEventLoopDelay } from 'node:perf_hooks'
import { buildSearchIndex } from '../../src/builtin/search/index.ts'
import { DEFAULT_LIMIT } from '../../src/builtin/search-tool.ts'
import type { Entry } from './operations.ts'

const LONG_QUERY_LENGTH = 100_000

function cpuMsSince(start: NodeJS.CpuUsage): number {
  const { user, system } = process.cpuUsage(start)
  return (user + system) / 1000
}

/** Milliseconds of CPU, garbage collection included. The longest pause is by the clock. */
export async function costOf(entries: Entry[], queries: string[]): Promise<Record<string, number>> {
  const pauses = monitorEventLoopDelay({ resolution: 1 })
  pauses.enable()
  const buildStart = process.cpuUsage()
  const index = await buildSearchIndex(entries)
  const build = cpuMsSince(buildStart)
  pauses.disable()

  const time = (query: string): number => {
    const start = process.cpuUsage()
    index.search(query, DEFAULT_LIMIT, () => true)
    return cpuMsSince(start)
  }
  // The first round pays for compiling the code as well.
  const coldTimes = queries.map(time)
  const times = queries.map(time).sort((a, b) => a - b)
  const longQueries = queries
    .slice(0, 20)
    .map((_, start) => ''.padEnd(LONG_QUERY_LENGTH, queries.slice(start).join(' ')))
  const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length
  const figures = {
    build,
    'longest pause': pauses.max / 1e6,
    'mean, cold': mean(coldTimes),
    mean: mean(times),
    '95th percentile': times[Math.floor(times.length * 0.95)] ?? 0,
    'long query': mean(longQueries.map(time)),
  }
  return Object.fromEntries(Object.entries(figures).map(([name, ms]) => [name, Number(ms.toFixed(1))]))
}
