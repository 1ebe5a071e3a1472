import { isDeepStrictEqual } from 'node:util'
import { Directory } from '../access/directory.ts'
import { FerruleError, messageOf } from '../base/error.ts'
import { waitForSlice } from '../base/pace.ts'
import { coalesce, Queue } from '../base/queue.ts'
import type { ApiConfig, Config } from '../config/config.ts'
import { InvalidConfig } from '../config/mistakes.ts'
import { narrow } from '../config/openings.ts'
import type { Source } from '../core/source.ts'
import { Access } from './access.ts'
import { Apis } from './apis.ts'
import type { Edits } from './edits.ts'
import { loaderFactory } from './loaders.ts'
import { type ServerState, updateServers } from './servers.ts'
import type { Services } from './services.ts'
import { buildSnapshot, type LoadedSnapshot } from './snapshot.ts'
import { type Status, StatusLog, statusOf } from './status.ts'

/** Long enough for a client that launched the gateway to have its list first. */
const WARM_UP_DELAY_MS = 500

const SETTINGS_FIXED_AT_START: Record<string, (config: Config) => unknown> = {
  'listen.host': ({ listen }) => listen.host,
  'listen.port': ({ listen }) => listen.port,
  admin: ({ admin }) => admin,
  store: ({ store, redis }) => store && [store, redis],
}

function sourcesOf({ servers }: LoadedSnapshot): Source[] {
  const catalogs = [...servers.values()].flatMap(({ catalog, applied }) => [catalog, applied.built.catalog])
  return catalogs.flatMap(({ apis }) => apis.map(({ source }) => source))
}

/** At the start there is nothing to fall back on, so a config that does not fit a loaded API ends it. */
function assertAllFit(servers: ReadonlyMap<string, ServerState>): void {
  const failures = [...servers.values()].flatMap(({ mistake, heldBack }) =>
    [mistake ?? [], ...heldBack.values()].flat(),
  )
  const lines = new Set(failures.flatMap((failure) => (failure instanceof FerruleError ? failure.lines : [])))
  if (lines.size > 1) throw new InvalidConfig([...lines])
  if (failures.length > 0) throw failures[0]
}

/** Keeps the served snapshot in step with the config and the APIs: it builds a new one, then swaps. */
export class Reloader {
  /** Set by `start`. */
  snapshot!: LoadedSnapshot
  status!: Status
  reloadedAt: Date | undefined
  readonly apis: Apis
  readonly #edits: Edits
  readonly #services: Services
  readonly #access: Access
  readonly #statusLog: StatusLog
  readonly #fixedSettings: unknown[]
  /** Reading an edit and swapping take turns. Neither ever waits for an API to load. */
  readonly #steps = new Queue()
  /** The present snapshot, and earlier ones that still answer messages. */
  readonly #inUse = new Set<LoadedSnapshot>()
  #closing: Promise<unknown> = Promise.resolve()
  #announcing: Promise<void> | undefined
  #warming: NodeJS.Timeout | undefined
  #hasChanges = false
  #isStopped = false

  constructor(edits: Edits, services: Services) {
    const { log, pools } = services
    const createLoader = loaderFactory(pools, () => this.snapshot !== undefined)
    const onChange = (): void => {
      this.#hasChanges = true
      this.#swapSoon()
    }
    this.apis = new Apis({ log, pools, createLoader, onChange })
    this.#edits = edits
    this.#services = services
    this.#access = new Access(services)
    this.#statusLog = new StatusLog(log)
    this.#fixedSettings = Object.values(SETTINGS_FIXED_AT_START).map((read) => read(edits.accepted))
  }

  /** The config as it was last read, even if it was not accepted. */
  get newestConfig(): Config {
    return this.#edits.unaccepted ?? this.#edits.accepted
  }

  async start(): Promise<void> {
    await this.#steps.run(async () => {
      this.#edits.onChange = () => this.#readEdit(false)
      // A wrong secret should stop the start, and not each sign-in.
      if (this.#edits.accepted.sign_in) await this.#services.store.open()
      await this.apis.start(this.#edits.accepted)
      this.#hasChanges = false
      const servers = await updateServers(this.#edits, this.apis)
      assertAllFit(servers)
      await this.#serve(servers)
    })
  }

  /** Reads everything again, whether or not it seems to have changed, and applies an edit that was held. */
  async reload(): Promise<Status> {
    await this.#readEdit(true)
    await this.apis.loaded()
    await this.#swapSoon()
    await this.#announcing
    return this.status
  }

  #readEdit(isConfirmed: boolean): Promise<void> {
    return this.#step(async () => {
      await this.#edits.read(isConfirmed)
      await this.apis.update(this.#edits.accepted, isConfirmed)
      this.#statusLog.forget()
      await this.#swap()
    })
  }

  readonly #swapSoon = coalesce(() => this.#step(async () => (this.#hasChanges ? this.#swap() : undefined)))

  readonly #announce = coalesce(() => this.#services.listeners.announce().catch(this.#onBug))

  readonly #onBug = (error: unknown): void => {
    this.#services.telemetry.reportBug(error)
    this.status = { ...this.status, problems: [...this.status.problems, `Unexpected: ${messageOf(error)}`] }
  }

  #step(run: () => Promise<void>): Promise<void> {
    return this.#steps.run(async () => (this.snapshot && !this.#isStopped ? run() : undefined)).catch(this.#onBug)
  }

  async #swap(): Promise<void> {
    this.#hasChanges = false
    const isLoading = [...this.apis.states.values()].some((api) => api.isLoading)
    await this.#serve(await updateServers(this.#edits, this.apis, this.snapshot.servers))
    this.reloadedAt = new Date()
    // Telling many clients takes a while, and the next edit may take a key away.
    this.#announcing = this.#announce()
    if (!isLoading && !this.status.held && this.status.problems.length === 0) this.#services.log.info('Reloaded.')
  }

  async #serve(servers: ReadonlyMap<string, ServerState>): Promise<void> {
    const { accepted, unaccepted } = this.#edits
    const wanted = unaccepted ? await narrow(accepted, unaccepted) : accepted
    const previous: LoadedSnapshot | undefined = this.snapshot
    const config = { ...wanted, listen: { ...wanted.listen, host: (previous ?? wanted).listen.host } }
    await this.#services.configure(config)
    this.snapshot = await buildSnapshot(config, servers, this.#access, this.#services)
    this.#inUse.add(this.snapshot)
    this.#applyCallLimits(config)
    if (previous) this.#retire(previous)
    this.status = statusOf(this.#edits, this.apis, servers, this.#needsRestart(wanted))
    this.#statusLog.write(this.status, this.apis)
    if (![...servers.values()].some(({ mistake }) => mistake)) this.#services.log.level = config.log_level
    this.#warmUpSoon()
  }

  #applyCallLimits({ apis, servers, consumers, oauth, sign_in }: Config): void {
    const callers = Directory.of(consumers).size + Number(Object.values(servers).some((server) => server.public))
    for (const { name, calls } of this.apis.states.values()) {
      calls.limit = (apis[name] as ApiConfig).max_calls_in_flight
      calls.isShared = (oauth ?? sign_in) !== undefined || callers > 1
    }
  }

  #needsRestart(config: Config): string[] {
    return Object.entries(SETTINGS_FIXED_AT_START).flatMap(([key, read], index) =>
      isDeepStrictEqual(read(config), this.#fixedSettings[index]) ? [] : key,
    )
  }

  /** Closes the sources that only this snapshot had, once it has answered its last message. */
  async #retire(snapshot: LoadedSnapshot): Promise<void> {
    await snapshot.users.idle()
    this.#inUse.delete(snapshot)
    await this.#steps.run(async () => {
      const closing = this.apis.closeUnused(new Set([...this.#inUse].flatMap(sourcesOf)))
      this.#closing = Promise.all([this.#closing, closing]).then(() => {})
    })
  }

  #warmUpSoon(): void {
    const warmUp = async (snapshot: LoadedSnapshot): Promise<void> => {
      for (const { catalog } of snapshot.servers.values()) {
        await waitForSlice(this)
        if (snapshot !== this.snapshot || this.#isStopped) return
        await catalog.warmUp().catch((error) => snapshot.telemetry.reportBug(error))
      }
    }
    clearTimeout(this.#warming)
    this.#warming = setTimeout(warmUp, WARM_UP_DELAY_MS, this.snapshot).unref()
  }

  /** From now on the snapshot stays as it is. */
  stop(): void {
    this.#isStopped = true
    this.#edits.close()
  }

  /** No call may be in flight. */
  async close(): Promise<void> {
    await this.#steps.idle()
    await Promise.all([this.#closing, this.apis.close()])
    clearTimeout(this.#warming)
  }
}
