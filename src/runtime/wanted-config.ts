import { Queue } from '../base/queue.ts'
import { Watcher } from '../base/watch.ts'
import type { Config } from '../config/config.ts'
import type { ConfigSource } from '../config/source.ts'

interface Steps {
  /** May refuse a config, by throwing. */
  check(config: Config): void
  /** Fetches what a config's build needs. It may take long, and never rejects. */
  prepare(config: Config): Promise<void>
  onChange(): void
}

/** The config as its operator wants it now. Reading an edit never waits for the documents of an earlier one. */
export class WantedConfig {
  /** The newest valid config that is ready to be built. */
  config: Config | undefined
  /** What is wrong with the newest edit. */
  failure: unknown
  readonly #source: ConfigSource
  readonly #steps: Steps
  readonly #watcher: Watcher
  readonly #readings = new Queue()
  #turns = { begun: 0, ready: 0 }
  #keys: ReadonlySet<string> | undefined

  constructor(source: ConfigSource, steps: Steps) {
    this.#source = source
    this.#steps = steps
    this.#watcher = new Watcher(() => this.read().then(steps.onChange))
    if (source.file) this.#watcher.add(source.file)
  }

  /** A key stops as soon as a valid config lacks it, whether or not that config can be served. */
  readonly isWithdrawn = (keyDigest: string): boolean => this.#keys?.has(keyDigest) === false

  /** Never rejects: it sets `config` or `failure`. */
  async read(): Promise<void> {
    const turn = ++this.#turns.begun
    const config = await this.#readings.run(() => this.#load())
    if (!config) return
    await this.#steps.prepare(config)
    if (turn < this.#turns.ready) return
    this.#turns.ready = turn
    this.config = config
  }

  async #load(): Promise<Config | undefined> {
    try {
      const config = await this.#source.load()
      const { apis, consumers, oauth } = config
      for (const path of Object.values(apis).flatMap(({ tls }) => Object.values(tls ?? {}))) this.#watcher.add(path)
      this.#steps.check(config)
      if (consumers || oauth) this.#keys = new Set(Object.values(consumers ?? {}).flatMap(({ keys }) => keys))
      this.failure = undefined
      return config
    } catch (error) {
      this.failure = error
      return undefined
    }
  }

  close(): void {
    this.#watcher.close()
  }
}
