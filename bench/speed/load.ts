import assert from 'node:assert/strict'
import { cpuSeconds, peakMebibytes } from '../support/machine.ts'
import { percentile } from '../support/statistics.ts'
import { startBackend } from './backend.ts'
import type { Client } from './clients.ts'
import { nextId } from './mcp.ts'
import { options } from './options.ts'
import { replyChecker } from './results.ts'
import type { Call } from './shop.ts'

export const CONNECTIONS = 32
/** Counted in calls, as the JIT counts, so that a slower gateway gets longer. */
const WARM_UP_CALLS = 80_000
/** A large body warms the code that it runs in fewer calls. */
const WARM_UP_BYTES = 1e9

/** Starts a gateway in front of this backend. */
export type Subject = (backendUrl: string) => Promise<Client>

/** Makes the next call and checks its reply. Resolves with the milliseconds that it took. */
export type Caller = () => Promise<number>

export interface Measurement {
  callsPerSecond: number
  cpuMicroseconds: number
  p50: number
  p99: number
  mebibytes: number
  /** The share of its core that the gateway used. Well below 1, something else set the pace. */
  gatewayBusy: number
  /** The same for the load and the backend. */
  loadBusy: number
}

/** Opens connections that take the calls in turn, hands them to `use`, and closes them. */
export async function withCallers<T>(
  client: Client,
  calls: Call[],
  count: number,
  use: (callers: Caller[]) => Promise<T>,
): Promise<T> {
  const checkers = calls.map((call) => client.checker?.(call) ?? replyChecker(call.check))
  const connections = []
  while (connections.length < count) connections.push(await client.open())
  let turn = 0
  const callers = connections.map(({ line, prepare }): Caller => {
    const steps = calls.map((call, index) => ({ request: prepare(call), check: checkers[index] }))
    return async () => {
      const { request, check } = steps[turn++ % steps.length] ?? {}
      assert.ok(request && check)
      const id = nextId()
      const bytes = request(id)
      const sentAt = performance.now()
      const reply = await line.exchange(bytes, id)
      const milliseconds = performance.now() - sentAt
      check(reply, id)
      return milliseconds
    }
  })
  try {
    return await use(callers)
  } finally {
    for (const { line } of connections) line.close()
  }
}

/** Keeps one call in flight on each connection, and returns the latencies. */
async function drive(callers: Caller[], seconds: number, maxCalls = Number.POSITIVE_INFINITY): Promise<number[]> {
  const latencies: number[] = []
  const deadline = performance.now() + seconds * 1000
  await Promise.all(
    callers.map(async (call) => {
      while (latencies.length < maxCalls && performance.now() < deadline) latencies.push(await call())
    }),
  )
  return latencies
}

/** Starts a backend and the subject, warms the subject up, measures it under full load, and stops it. */
export async function measureLoad(subject: Subject, calls: Call[], seconds: number): Promise<Measurement> {
  const backend = await startBackend(calls)
  const client = await subject(backend.url)
  const { child } = client
  const clocks = (): number[] => [performance.now() / 1000, cpuSeconds(child.process), cpuSeconds(process)]
  const measurement = await withCallers(client, calls, CONNECTIONS, async (callers) => {
    await drive(callers, options.warmUp, Math.min(WARM_UP_CALLS, WARM_UP_BYTES / (calls[0] as Call).body.length))
    backend.served = 0
    const before = clocks()
    const latencies = await drive(callers, seconds)
    const [wall = 0, gatewayCpu = 0, loadCpu = 0] = clocks().map((now, index) => now - (before[index] ?? 0))
    if (!client.hasOwnBackend)
      assert.equal(backend.served, latencies.length, 'Each call must reach the backend exactly once.')
    return {
      callsPerSecond: latencies.length / wall,
      cpuMicroseconds: (gatewayCpu / latencies.length) * 1e6,
      p50: percentile(latencies, 0.5),
      p99: percentile(latencies, 0.99),
      mebibytes: peakMebibytes(child),
      gatewayBusy: gatewayCpu / wall,
      loadBusy: loadCpu / wall,
    }
  })
  await child.stop()
  return measurement
}
