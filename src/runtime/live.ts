import type { TokenVerifier } from '../access/tokens.ts'
import { FerruleError, messageOf } from '../base/error.ts'
import { Queue } from '../base/queue.ts'
import type { Config } from '../config/config.ts'
import type { ConfigSource } from '../config/source.ts'
import { Documents } from '../sources/openapi/loading/documents.ts'
import type { Site } from '../transport/site.ts'
import { assertCanSend, buildCatalogs, type Catalogs, readDocuments } from './catalogs.ts'
import { buildSite, type Services, verifierFor } from './site.ts'
import { WantedConfig } from './wanted-config.ts'

export interface State extends Catalogs {
  site: Site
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
  onSwap(state: State, previous: State | undefined): Promise<void>
}

function problemOf(failure: unknown): string {
  return failure instanceof FerruleError ? failure.message : `Unexpected: ${messageOf(failure)}`
}

/** The state that is being served. It follows the config and the documents: it builds anew, then swaps. */
export class Live {
  /** Set by `start`. */
  state!: State
  lastReload: Reload | undefined
  readonly #services: Services
  readonly #hooks: Hooks
  readonly #wanted: WantedConfig
  readonly #documents: Documents
  readonly #builds = new Queue()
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
      if (this.#isClosed || !this.state) return undefined
      const buildFailures = await this.#swapInBest()
      this.#documents.prune()
      const documentFailures = Array.from(this.state.apis.values(), ({ document }) => document.failure)
      return this.#report([this.#wanted.failure, ...buildFailures, ...documentFailures].filter(Boolean))
    })
  }

  /** A bad document must not hold back a good config, nor the reverse. Gives the failures of what it tried first. */
  async #swapInBest(): Promise<unknown[]> {
    const failures: unknown[] = []
    for (const config of new Set([this.#wanted.config as Config, this.state.config])) {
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
    const previous: State | undefined = this.state
    const { pools, counters, telemetry } = this.#services
    const catalogs = await buildCatalogs(config, { documents: this.#documents, pools, previous, keepsDocuments })
    for (const catalog of catalogs.servers.values()) assertCanSend(catalog)
    const tokens = await verifierFor(config, previous?.tokens, this.#services)
    await counters.share(config.redis)
    const site = buildSite(catalogs, { counters, tokens, isWithdrawn: this.#wanted.isWithdrawn }, telemetry)
    this.state = { ...catalogs, tokens, site }
    await this.#hooks.onSwap(this.state, previous)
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
