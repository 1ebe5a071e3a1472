import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import { remember } from '../base/lazy.ts'
import type { CallRecord } from '../core/telemetry.ts'
import type { Reloader } from '../runtime/reloader.ts'

const BUCKETS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30]

/** The calls of one set of labels since the last scrape. Counting here costs a fraction of `Counter.inc`. */
interface Tally {
  labels: Record<'server' | 'tool' | 'consumer' | 'outcome' | 'status', string>
  count: number
}

/** Prometheus metrics. Every label takes its values from the config, the documents or a fixed list. */
export class Metrics {
  readonly registry = new Registry()
  readonly #tallies = new Map<string, Tally>()
  readonly #durations: Histogram

  constructor(reloader: Reloader) {
    const registers = [this.registry]
    const calls: Counter = new Counter({
      name: 'ferrule_calls_total',
      help: 'Tool calls, and requests that were refused at the door.',
      labelNames: ['server', 'tool', 'consumer', 'outcome', 'status'],
      registers,
      collect: () => {
        for (const { labels, count } of this.#tallies.values()) calls.inc(labels, count)
        this.#tallies.clear()
      },
    })
    this.#durations = new Histogram({
      name: 'ferrule_call_duration_seconds',
      help: "The time of a tool call, the backend's included.",
      labelNames: ['server', 'tool'],
      buckets: BUCKETS,
      registers,
    })
    this.#gauge('ferrule_calls_in_flight', 'Calls that wait for a backend.', 'api', () =>
      Array.from(reloader.apis.states, ([name, { calls }]) => [name, calls.inFlight]),
    )
    this.#gauge('ferrule_tools', 'Operations that are served as tools.', 'server', () =>
      Array.from(reloader.snapshot.servers, ([name, { catalog }]) => [name, catalog.tools.size]),
    )
    new Gauge({
      name: 'ferrule_last_reload_successful',
      help: '0 while an edit is held, or a part of the config or an API fails to load.',
      registers,
      collect(): void {
        this.set(reloader.status.problems.length > 0 || reloader.status.held ? 0 : 1)
      },
    })
    collectDefaultMetrics({ register: this.registry })
  }

  #gauge(name: string, help: string, label: string, read: () => [string, number][]): void {
    new Gauge({
      name,
      help,
      labelNames: [label],
      registers: [this.registry],
      collect(): void {
        this.reset()
        for (const [key, value] of read()) this.set({ [label]: key }, value)
      },
    })
  }

  record({ server, caller, tool = '', outcome, status, milliseconds }: CallRecord): void {
    // An issuer can make any number of subjects, so they share one value.
    const consumer = caller?.kind === 'consumer' ? (caller.name as string) : `(${caller?.kind ?? 'unknown'})`
    const tally = remember(this.#tallies, `${server} ${tool} ${outcome} ${status} ${consumer}`, () => ({
      labels: { server, tool, consumer, outcome, status: `${status ?? ''}` },
      count: 0,
    }))
    tally.count += 1
    if (tool) this.#durations.observe({ server, tool }, milliseconds / 1000)
  }
}
