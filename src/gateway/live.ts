import type { TokenVerifier } from '../access/tokens.ts'
import { FerruleError, messageOf } from '../base/error.ts'
import type { Config } from '../config/config.ts'
import type { ConfigSource } from '../config/source.ts'
import type { Site } from '../transport/site.ts'
import { assertCanSend, buildCatalogs, type Catalogs } from './catalogs.ts'
import { Documents } from './documents.ts'
import { buildSite, type Services, verifierFor } from './site.ts'
import { Watcher } from './watch.ts'

export interface State extends Catalogs {
  site: Site
  tokens: TokenVerifier | undefined
}

export interface Reload {
  at: Date
  /** What was wrong. Whatever each one concerns is still served as it was before. */
  problems: string[]
}

export interface Hooks {
  /** May refuse a config, by throwing. */
  check(config: Config): void
  onSwap(state: State, previous: State | undefined): Promise<void>
}

/** The state that is being served. It follows the config and the documents: it builds anew, then swaps. */
export class Live {
  /** Set by `start`. */
  state!: State
  lastReload: Reload | undefined
  readonly #source: ConfigSource
  readonly #services: Services
  readonly #hooks: Hooks
  readonly #documents: Documents
  readonly #watcher = new Watcher(() => this.#enqueue())
  #queue: Promise<unknown> = Promise.resolve()
  #isClosed = false

  constructor(source: ConfigSource, services: Services, hooks: Hooks) {
    this.#source = source
    this.#services = services
    this.#hooks = hooks
    this.#documents = new Documents(services.pools, () => this.#enqueue())
  }

  async start(): Promise<void> {
    if (this.#source.file) this.#watcher.add(this.#source.file)
    const starting = this.#loadConfig().then((config) => this.#apply(config, false))
    this.#queue = starting.catch(() => this.close())
    await starting
  }

  /** Reads everything again, whether or not it seems to have changed. */
  async reload(): Promise<Reload | undefined> {
    await this.#documents.readAll()
    return this.#enqueue()
  }

  #enqueue(): Promise<Reload | undefined> {
    const reloading = this.#queue.then(() => (this.#isClosed ? undefined : this.#reload()))
    this.#queue = reloading
    return reloading
  }

  async #loadConfig(): Promise<Config> {
    const config = await this.#source.load()
    for (const { tls = {} } of Object.values(config.apis))
      for (const path of Object.values(tls)) this.#watcher.add(path)
    this.#hooks.check(config)
    return config
  }

  async #apply(config: Config, keepsDocuments: boolean): Promise<void> {
    const previous: State | undefined = this.state
    const { pools, counters } = this.#services
    const catalogs = await buildCatalogs(config, { documents: this.#documents, pools, previous, keepsDocuments })
    for (const catalog of catalogs.servers.values()) assertCanSend(catalog)
    const tokens = await verifierFor(config, previous?.tokens, this.#services)
    await counters.share(config.redis)
    this.state = { ...catalogs, tokens, site: buildSite(catalogs, tokens, this.#services) }
    await this.#hooks.onSwap(this.state, previous)
  }

  /** A bad document must not keep a removed key alive, nor a bad config hold back a good document. */
  async #reload(): Promise<Reload> {
    const failures: unknown[] = []
    const succeeds = (step: Promise<unknown>): Promise<boolean> =>
      step.then(
        () => true,
        (error) => failures.push(error) < 0,
      )
    const loading = this.#loadConfig()
    const configs = (await succeeds(loading)) ? [await loading, this.state.config] : [this.state.config]
    for (const config of configs) {
      if ((await succeeds(this.#apply(config, false))) || (await succeeds(this.#apply(config, true)))) break
    }
    this.#documents.prune()
    for (const { document } of this.state.apis.values()) if (document.failure) failures.push(document.failure)
    const problems = [
      ...new Set(
        failures.map((error) => (error instanceof FerruleError ? error.message : `Unexpected: ${messageOf(error)}`)),
      ),
    ]
    const { log } = this.#services
    for (const problem of problems) log.error(`The reload failed, and the last good state is still served. ${problem}`)
    if (problems.length === 0) log.info('Reloaded.')
    this.lastReload = { at: new Date(), problems }
    return this.lastReload
  }

  close(): void {
    this.#isClosed = true
    this.#watcher.close()
    this.#documents.close()
  }

  /** Settles once no reload is in progress. */
  async idle(): Promise<void> {
    await this.#queue
  }
}
