import { setTimeout as sleep } from 'node:timers/promises'
import { remember } from '../base/lazy.ts'
import { waitForSlice } from '../base/pace.ts'
import type { Config } from '../config/config.ts'
import type { Api, Source } from '../core/source.ts'
import { type ApiServices, ApiState } from './api-state.ts'
import { type Lock, withheldBy } from './lock.ts'

/** How long the start waits for other hosts and processes, once there is something to serve. */
const REMOTE_WAIT_MS = 5000

/** The APIs of the config, each with a state of its own. */
export class Apis {
  readonly states = new Map<string, ApiState>()
  readonly #services: ApiServices
  /** Those that an edit removed, until their last source is closed. */
  readonly #removed = new Set<ApiState>()
  readonly #apis = new WeakMap<Source, { api: Api; lock: Lock | undefined }>()

  constructor(services: ApiServices) {
    this.#services = services
  }

  /** Starts loading what is new in a config, or with `rereads` everything. */
  async update(config: Config, rereads: boolean): Promise<void> {
    for (const [name, state] of this.states) {
      if (Object.hasOwn(config.apis, name)) continue
      this.states.delete(name)
      this.#removed.add(state)
      await state.stop()
    }
    const updates = Object.keys(config.apis).map(async (name) => {
      const state = remember(this.states, name, () => new ApiState(name, this.#services))
      await waitForSlice(this)
      await state.update(config, rereads)
    })
    await Promise.all(updates)
  }

  async loaded(): Promise<void> {
    await Promise.all(Array.from(this.states.values(), (state) => state.loaded()))
  }

  /** Loads them for the first time. Throws for a mistake in local files, or if none loads. */
  async start(config: Config): Promise<void> {
    await this.update(config, false)
    const states = [...this.states.values()]
    const assertNoMistake = (): void => {
      const mistaken = states.find(({ failure, isRetrying }) => failure && !isRetrying)
      if (mistaken) throw mistaken.failure
    }
    await Promise.all(states.map((state) => state.isRemote || state.loaded()))
    assertNoMistake()
    const first = Promise.any(states.map((state) => state.loaded().then(() => state.source ?? Promise.reject())))
    await first.catch(() => Promise.reject(states[0]?.failure))
    await Promise.race([this.loaded(), sleep(REMOTE_WAIT_MS, undefined, { ref: false })])
    assertNoMistake()
  }

  /** A source as catalogs take it. It is the same object for as long as the lock is. */
  async apiOf({ name, calls }: ApiState, source: Source, lock: Lock | undefined): Promise<Api> {
    const known = this.#apis.get(source)
    if (known && known.lock === lock) return known.api
    const api = { name, source, calls, withheld: lock && (await withheldBy(lock, name, source)) }
    this.#apis.set(source, { api, lock })
    return api
  }

  async closeUnused(inUse: ReadonlySet<Source>): Promise<void> {
    await Promise.all([...this.states.values(), ...this.#removed].map((state) => state.closeUnused(inUse)))
    for (const state of this.#removed) if (state.isClosed) this.#removed.delete(state)
  }

  /** No call may be in flight. */
  async close(): Promise<void> {
    await Promise.all(Array.from(this.states.values(), (state) => state.stop()))
    await this.closeUnused(new Set())
  }
}
