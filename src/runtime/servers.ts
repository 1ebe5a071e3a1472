// Decides for each server whether it takes on an edit as a whole, or for now only what the edit takes away.
import { waitForSlice } from '../base/pace.ts'
import type { Config, ServerConfig } from '../config/config.ts'
import { liftsToolRestriction, narrow } from '../config/openings.ts'
import { serverSchema } from '../config/schema.ts'
import type { Catalog } from '../core/catalog.ts'
import { compilePattern } from '../core/patterns.ts'
import type { Api } from '../core/source.ts'
import { mapValues, ownValue } from '../json/value.ts'
import type { Apis } from './apis.ts'
import { type BuiltCatalog, type Choice, updateCatalog } from './catalogs.ts'
import type { Lock } from './lock.ts'

/** The last config that a server took on as a whole, and its catalog under that. */
interface AppliedConfig {
  config: Config
  built: BuiltCatalog
}

export interface ServerState {
  catalog: Catalog
  /** The config that decides who may call it. */
  config: Config
  applied: AppliedConfig
  /** Its catalog without what a newer config takes away. Present while the rest of that config waits. */
  narrowed?: BuiltCatalog
  /** Why the accepted config does not fit it. */
  mistake?: unknown
  /** Why an API's newest source is not served here, by the API's name. */
  heldBack: ReadonlyMap<string, unknown>
}

interface Wanted {
  accepted: Config
  unaccepted: Config | undefined
  lock: Lock | undefined
}

/** One pass over the servers. What has not changed is kept, with its compiled tools. */
class Update {
  readonly #wanted: Wanted
  readonly #apis: Apis

  constructor(wanted: Wanted, apis: Apis) {
    this.#wanted = wanted
    this.#apis = apis
  }

  /** Returns nothing for a server that is taken away. */
  async server(name: string, previous: ServerState | undefined): Promise<ServerState | undefined> {
    const state = await this.#underAccepted(name, previous)
    const { unaccepted } = this.#wanted
    return unaccepted ? this.#narrow(name, state, unaccepted, previous) : state
  }

  /** The server under the accepted config or, where that must wait, under its last one with what this takes away. */
  async #underAccepted(name: string, previous: ServerState | undefined): Promise<ServerState> {
    const config = this.#wanted.accepted
    const choices = await this.#choices(config.servers[name] as ServerConfig, previous)
    const served = previous?.catalog.tools
    let heldBack: ServerState['heldBack'] = new Map()
    let mistake: unknown
    try {
      const built = await updateCatalog({ name, config, choices, served }, previous?.applied.built)
      heldBack = built.heldBack
      const typo = previous && possibleTypo(name, { config, built }, previous.applied)
      // What an edit opens up is meant for the API that it describes, and not for the one that is still served.
      if (!typo && !built.catalog.apis.some(this.#isOutdated)) {
        return { catalog: built.catalog, config, applied: { config, built }, heldBack }
      }
      if (!choices.some((choice) => this.#apis.states.get(choice.name)?.isLoading)) mistake = typo
    } catch (error) {
      // The config may well fit the source that is still loading.
      if (!choices.some(({ newest }) => newest && this.#isOutdated(newest))) mistake = error
    }
    if (!previous) return { ...(await emptyServer(name, config)), mistake }
    const applied = await this.#refresh(name, previous, choices)
    const state = {
      ...previous,
      config: applied.config,
      applied,
      heldBack: new Map([...applied.built.heldBack, ...heldBack]),
      mistake,
    }
    return (await this.#narrow(name, state, config, previous)) as ServerState
  }

  async #choices({ apis }: ServerConfig, previous: ServerState | undefined): Promise<Choice[]> {
    const served = new Map(previous?.applied.built.catalog.apis.map(({ name, source }) => [name, source]))
    const choices: Choice[] = []
    for (const name of Object.keys(apis)) {
      const state = this.#apis.states.get(name)
      if (!state) continue
      const source = served.get(name)
      const earlier = source && (await this.#apis.apiOf(state, state.carryOver(source), this.#wanted.lock))
      const newest = state.source && (await this.#apis.apiOf(state, state.source, this.#wanted.lock))
      choices.push({ name, newest: newest ?? earlier, earlier })
    }
    return choices
  }

  readonly #isOutdated = ({ name, source }: Api): boolean => this.#apis.states.get(name)?.isOutdated(source) ?? true

  /** Documents are followed under the last config that fitted, while a newer one waits. */
  async #refresh(name: string, { applied, catalog }: ServerState, all: Choice[]): Promise<AppliedConfig> {
    const { config } = applied
    const choices = all.filter((choice) => ownValue((config.servers[name] as ServerConfig).apis, choice.name))
    const request = { name, config, choices, served: catalog.tools }
    return { config, built: await updateCatalog(request, applied.built).catch(() => applied.built) }
  }

  /** The server without what a newer config takes away. */
  async #narrow(
    name: string,
    state: ServerState,
    newer: Config,
    previous: ServerState | undefined,
  ): Promise<ServerState | undefined> {
    const config = await narrow(state.config, newer)
    const options = ownValue(config.servers, name)
    if (!options) return undefined
    const apis = state.applied.built.catalog.apis.filter((api) => ownValue(options.apis, api.name))
    const choices = apis.map((api) => ({ name: api.name, newest: api, earlier: api }))
    const servers = { [name]: withoutEmptyIncludes(options, state.config.servers[name] as ServerConfig, apis) }
    const request = { name, config: { ...config, servers }, choices, served: previous?.catalog.tools, isLenient: true }
    const narrowed = await updateCatalog(request, previous?.narrowed).catch(
      () => previous?.narrowed ?? state.applied.built,
    )
    return { ...state, catalog: narrowed.catalog, config, narrowed }
  }
}

/**
 * While an API is not loaded, a name that matches nothing may be one of its tools. But if the same edit lifts a
 * restriction, it may as well be that restriction misspelt.
 */
function possibleTypo(server: string, after: AppliedConfig, before: AppliedConfig): Error | undefined {
  const { catalog } = after.built
  const known = new Set(before.built.catalog.unmatched.map(({ text }) => text))
  const typo = catalog.unmatched.find(({ text }) => !known.has(text))
  const [was, is] = [before, after].map(({ config }) => config.servers[server]) as [ServerConfig, ServerConfig]
  if (!typo || !liftsToolRestriction(was, is)) return undefined
  const missing = Object.keys(is.apis).find((name) => !catalog.apis.some((api) => api.name === name))
  const waits = `This edit also lifts a restriction, so it waits until "${missing}" has loaded.`
  return after.config.errorAt(['servers', server, ...typo.path], `${typo.explain()} ${waits}`)
}

/** An `include` that matches nothing at all is a slip, and not a wish to serve nothing. */
function withoutEmptyIncludes(options: ServerConfig, earlier: ServerConfig, apis: readonly Api[]): ServerConfig {
  const selections = mapValues(options.apis, (selection, name) => {
    const tools = apis.find((api) => api.name === name)?.source.tools ?? []
    const isEmpty = selection.include?.every((pattern) => !tools.some(compilePattern(pattern)))
    return isEmpty ? { ...selection, include: earlier.apis[name]?.include } : selection
  })
  return { ...options, apis: selections }
}

/** A new server whose config does not fit has nothing to fall back on. */
async function emptyServer(name: string, accepted: Config): Promise<ServerState> {
  const { path, readsCredentials } = accepted.servers[name] as ServerConfig
  const options: ServerConfig = { ...serverSchema.parse({}), apis: {}, path, readsCredentials }
  const config = { ...accepted, servers: { ...accepted.servers, [name]: options } }
  const built = await updateCatalog({ name, config, choices: [] }, undefined)
  return { catalog: built.catalog, config, applied: { config, built }, heldBack: built.heldBack }
}

export async function updateServers(
  wanted: Wanted,
  apis: Apis,
  previous?: ReadonlyMap<string, ServerState>,
): Promise<Map<string, ServerState>> {
  const update = new Update(wanted, apis)
  const servers = new Map<string, ServerState>()
  for (const name of Object.keys(wanted.accepted.servers)) {
    await waitForSlice(update)
    const server = await update.server(name, previous?.get(name))
    if (server) servers.set(name, server)
  }
  return servers
}
