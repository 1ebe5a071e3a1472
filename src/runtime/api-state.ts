import { type ErrorAt, messageOf } from '../base/error.ts'
import type { Log } from '../base/log.ts'
import { Queue } from '../base/queue.ts'
import { Watcher } from '../base/watch.ts'
import type { ApiConfig, Config } from '../config/config.ts'
import { CallLimiter } from '../core/call-limiter.ts'
import type { Loader, LoadResult } from '../core/loader.ts'
import type { Source } from '../core/source.ts'
import { type Lease, type Pools, readTls } from '../http-client/pools.ts'
import { digestOf } from '../json/digest.ts'
import type { CreateLoader } from './loaders.ts'

const RETRY_MS = { first: 1000, longest: 10_000 }

export interface ApiServices {
  log: Log
  pools: Pools
  createLoader: CreateLoader
  /** Called when a source or a failure is new. Without it nothing is watched or retried. */
  onChange?(): void
}

/** A loader with what it has made. It stays open while it is the API's newest, or one of its sources is in use. */
interface Generation {
  settings: string
  /** The contents of its `tls` files. */
  certificates: string
  loader: Loader
  pool: Lease
  loads: Queue
  sources: Set<Source>
}

/** One API over time. It loads, retries, fails and closes by itself. */
export class ApiState {
  readonly name: string
  readonly calls = new CallLimiter()
  /** The newest that was loaded under the present settings. */
  source: Source | undefined
  /** What went wrong in the last attempt. */
  failure: unknown
  isRetrying = false
  readonly #services: ApiServices
  readonly #generations = new Set<Generation>()
  readonly #edits = new Queue()
  readonly #tlsWatcher = new Watcher(() => this.update(this.#config, false))
  #config!: Config
  #settings = ''
  #current: Generation | undefined
  #awaited = new Set<Promise<void>>()
  #retry: NodeJS.Timeout | undefined
  #retryDelay = RETRY_MS.first
  #isStopped = false

  constructor(name: string, services: ApiServices) {
    this.name = name
    this.#services = services
  }

  get isRemote(): boolean {
    return this.#current?.loader.isRemote ?? false
  }

  /** Whether a load that the start, an edit or a reload asked for is in progress. */
  get isLoading(): boolean {
    return this.#awaited.size > 0
  }

  /** Takes on a config's settings and starts loading, if there is need. `loaded` waits for the end of that. */
  update(config: Config, rereads: boolean): Promise<void> {
    this.#config = config
    return this.#edits.run(async () => {
      const isNew = await this.#replaceLoader(config).catch((failure) => this.#leaveWithoutLoader(failure))
      if (!this.#current || !(isNew || rereads)) return
      const awaited = this.#awaited
      const loading: Promise<void> = this.#load(this.#current, rereads).then(() => {
        awaited.delete(loading)
        this.#services.onChange?.()
      })
      awaited.add(loading)
    })
  }

  async loaded(): Promise<void> {
    await Promise.all(this.#awaited)
  }

  readonly #errorAt: ErrorAt = (path, message) => this.#config.errorAt(['apis', this.name, ...path], message)

  async #replaceLoader({ apis, limits: { max_json_depth, max_document_size } }: Config): Promise<boolean> {
    const { log, pools, createLoader, onChange } = this.#services
    const options = apis[this.name] as ApiConfig
    const limits = { max_json_depth, max_document_size }
    const settings = digestOf([options, limits])
    this.#settings = settings
    if (onChange) for (const path of Object.values(options.tls ?? {})) if (path) this.#tlsWatcher.add(path)
    const tls = await readTls(options.tls, this.#errorAt)
    const certificates = JSON.stringify(tls ?? {})
    const isSame = this.#current?.settings === settings && this.#current.certificates === certificates
    if (isSame || this.#isStopped) return false
    const pool = pools.lease(`api ${this.name}`, tls, options.max_origins)
    const loader = await createLoader(options, {
      name: this.name,
      limits,
      tls,
      dispatcher: pool.dispatcher,
      log,
      errorAt: this.#errorAt,
      onChange: onChange && (() => this.#refresh(generation)),
    })
    const generation: Generation = { settings, certificates, loader, pool, loads: new Queue(), sources: new Set() }
    this.#generations.add(generation)
    this.#setCurrent(generation)
    return true
  }

  #leaveWithoutLoader(failure: unknown): false {
    this.#setCurrent(undefined)
    this.failure = failure
    this.#services.onChange?.()
    return false
  }

  #setCurrent(generation: Generation | undefined): void {
    clearTimeout(this.#retry)
    this.#current = generation
    this.#awaited = new Set()
    this.#retryDelay = RETRY_MS.first
    this.source = undefined
    this.failure = undefined
    this.isRetrying = false
  }

  /** Loads again of its own accord, and tells only of a difference, so that a host that stays down costs no reload. */
  async #refresh(generation: Generation): Promise<void> {
    if (await this.#load(generation, false)) this.#services.onChange?.()
  }

  /** Returns whether anything changed. */
  #load(generation: Generation, rereads: boolean): Promise<boolean> {
    const isWanted = (): boolean => generation === this.#current && !this.#isStopped
    return generation.loads.run(async () => {
      if (!isWanted()) return false
      const result = await generation.loader.load(rereads).catch((failure): LoadResult => ({ failure }))
      const { source = this.source, failure, shouldRetry = false } = result
      if (result.source) generation.sources.add(result.source)
      if (!isWanted()) return false
      const isChanged = source !== this.source || messageOf(failure) !== messageOf(this.failure)
      this.source = source
      this.failure = failure
      this.#retryIf(shouldRetry, generation)
      return isChanged
    })
  }

  #retryIf(shouldRetry: boolean, generation: Generation): void {
    clearTimeout(this.#retry)
    this.isRetrying = shouldRetry
    if (shouldRetry && this.#services.onChange) {
      this.#retry = setTimeout(() => this.#refresh(generation), this.#retryDelay).unref()
    }
    this.#retryDelay = shouldRetry ? Math.min(this.#retryDelay * 2, RETRY_MS.longest) : RETRY_MS.first
  }

  /** A source that is served, with the present settings if the loader can give it those. */
  carryOver(source: Source): Source {
    const current = this.#current
    if (!current || current.sources.has(source)) return source
    try {
      const reused = current.loader.reuse?.(source)
      if (reused) current.sources.add(reused)
      return reused ?? source
    } catch {
      // Settings that do not fit an earlier source may fit the one that is loading, which reports them if not.
      return source
    }
  }

  /** Whether a source was made under settings that an edit has replaced. */
  isOutdated(source: Source): boolean {
    return ![...this.#generations].some(({ settings, sources }) => settings === this.#settings && sources.has(source))
  }

  /** Closes the sources that are neither in use nor the newest, and the loaders that this leaves with none. */
  async closeUnused(inUse: ReadonlySet<Source>): Promise<void> {
    const closing = Array.from(this.#generations, async (generation) => {
      const { sources, loader, pool } = generation
      const unused = [...sources].filter((source) => !inUse.has(source) && source !== this.source)
      for (const source of unused) sources.delete(source)
      const isDone = sources.size === 0 && generation !== this.#current && this.#generations.delete(generation)
      await Promise.allSettled(unused.map((source) => source.close()))
      if (isDone) await loader.close().finally(pool.release)
    })
    await Promise.allSettled(closing)
  }

  get isClosed(): boolean {
    return this.#isStopped && this.#generations.size === 0
  }

  /** Ends loading for good. `closeUnused` does the rest. */
  stop(): Promise<void> {
    this.#isStopped = true
    this.#tlsWatcher.close()
    return this.#edits.run(async () => this.#setCurrent(undefined))
  }
}
