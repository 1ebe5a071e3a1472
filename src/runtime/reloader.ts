import type { TokenVerifier } from '../access/tokens.ts'
import { FerruleError, messageOf } from '../base/error.ts'
import { Queue } from '../base/queue.ts'
import type { Config } from '../config/config.ts'
import type { ConfigSource } from '../config/source.ts'
import { Documents } from '../sources/openapi/loading/documents.ts'
import type { Snapshot } from '../transport/snapshot.ts'
import { buildCatalogs, type Catalogs, readDocuments } from './catalogs.ts'
import { applyCallLimits, buildSnapshot, type Services, verifierFor } from './snapshot.ts'
import { WantedConfig } from './wanted-config.ts'

export interface LoadedSnapshot extends Catalogs, Snapshot {
  tokens: TokenVerifier | undefined
}

export interface Reload {
  at: Date
  /** What was wrong. Whatever each one concerns is still served as it was before. */
  problems: string[]
}

interface Hooks {
  /** May refuse a config, by throwing. */
  check(config: Config): void
  onSwap(snapshot: LoadedSnapshot, previous: LoadedSnapshot | undefined): Promise<void>
}

function problemOf(failure: unknown): string {
  return failure instanceof FerruleError ? failure.message : `Unexpected: ${messageOf(failure)}`
}

/** Keeps the served snapshot in step with the config and the documents: it builds a new one, then swaps. */
export class Reloader {
  /** Set by `start`. */
  snapshot!: LoadedSnapshot
  lastReload: Reload | undefined
  readonly #services: Services
  readonly #hooks: Hooks
  readonly #wanted: WantedConfig
  readonly #documents: Documents
  readonly #builds = new Queue()
  /** Settles once the sources that earlier snapshots alone had are closed. */
  #retiring: Promise<unknown> = Promise.resolve()
  #isClosed = false

  constructor(source: ConfigSource, services: Services, hooks: Hooks) {
    const onChange = (): unknown => this.#rebuild()
    this.#services = services
    this.#hooks = hooks
    this.#documents = new Documents(services.pools, onChange)
    this.#wanted = new WantedConfig(source, {
      check: hooks.check,
      prepare: (config) => readDocuments(config, this.#documents),
      onChange,
    })
  }

  start(): Promise<void> {
    return this.#builds.run(async () => {
      await this.#wanted.read()
      const { config, failure } = this.#wanted
      if (!config) throw failure
      await this.#swapIn(config, false)
      this.#documents.isServing = true
    })
  }

  /** Reads everything again, whether or not it seems to have changed. */
  async reload(): Promise<Reload | undefined> {
    await Promise.all([this.#documents.readAll(), this.#wanted.read()])
    return this.#rebuild()
  }

  #rebuild(): Promise<Reload | undefined> {
    return this.#builds.run(async () => {
      if (this.#isClosed || !this.snapshot) return undefined
      const buildFailures = await this.#swapInBest()
      this.#documents.prune()
      const documentFailures = Array.from(this.snapshot.apis.values(), ({ document }) => document.failure)
      return this.#report([this.#wanted.failure, ...buildFailures, ...documentFailures].filter(Boolean))
    })
  }

  /** A bad document must not hold back a good config, nor the reverse. Gives the failures of what it tried first. */
  async #swapInBest(): Promise<unknown[]> {
    const failures: unknown[] = []
    for (const config of new Set([this.#wanted.config as Config, this.snapshot.config])) {
      for (const keepsDocuments of [false, true]) {
        try {
          await this.#swapIn(config, keepsDocuments)
          return failures
        } catch (error) {
          failures.push(error)
        }
      }
    }
    return failures
  }

  async #swapIn(config: Config, keepsDocuments: boolean): Promise<void> {
    const previous: LoadedSnapshot | undefined = this.snapshot
    const { pools, counters, telemetry } = this.#services
    const catalogs = await buildCatalogs(config, { documents: this.#documents, pools, previous, keepsDocuments })
    for (const catalog of catalogs.servers.values()) catalog.assertCanSend()
    const tokens = await verifierFor(config, previous?.tokens, this.#services)
    await counters.share(config.redis)
    const snapshot = buildSnapshot(catalogs, { counters, tokens, isWithdrawn: this.#wanted.isWithdrawn }, telemetry)
    this.snapshot = { ...catalogs, ...snapshot, tokens }
    applyCallLimits(catalogs)
    if (previous) this.#retire(previous)
    await this.#hooks.onSwap(this.snapshot, previous)
  }

  /** Closes the sources that are no longer served, once no message of this snapshot or an earlier one is left. */
  #retire({ apis, users }: LoadedSnapshot): void {
    const dropped = [...apis.values()].filter(({ api }) => this.snapshot.apis.get(api.name)?.api !== api)
    this.#retiring = Promise.all([this.#retiring, users.idle()]).then(() =>
      Promise.allSettled(dropped.map(({ api }) => api.source.close())),
    )
  }

  /** Closes every source. No call may be in flight. */
  async closeSources(): Promise<void> {
    const sources = Array.from(this.snapshot?.apis.values() ?? [], ({ api }) => api.source)
    await Promise.allSettled([this.#retiring, ...sources.map((source) => source.close())])
  }

  #report(failures: unknown[]): Reload {
    const { log } = this.#services
    const problems = [...new Set(failures.map(problemOf))]
    for (const problem of problems) log.error(`The reload failed, and the last good state is still served. ${problem}`)
    if (problems.length === 0) log.info('Reloaded.')
    this.lastReload = { at: new Date(), problems }
    return this.lastReload
  }

  close(): void {
    this.#isClosed = true
    this.#wanted.close()
    this.#documents.close()
  }

  /** Settles once no build is in progress. */
  idle(): Promise<void> {
    return this.#builds.idle()
  }
}
