import { Cancellation } from '../base/cancellation.ts'
import { FerruleError, messageOf } from '../base/error.ts'
import type { ReceivedHeaders } from '../base/http.ts'
import type { Log } from '../base/log.ts'
import { didYouMean } from '../base/suggest.ts'
import { printable } from '../base/text.ts'
import type { Config } from '../config/config.ts'
import { type Flags, flagSource } from '../config/flags.ts'
import type { Caller } from '../core/caller.ts'
import type { Catalog } from '../core/catalog.ts'
import type { Api } from '../core/source.ts'
import type { CallContext } from '../core/tool.ts'
import { Pools } from '../http-client/pools.ts'
import { Apis } from '../runtime/apis.ts'
import { buildServerCatalog } from '../runtime/catalogs.ts'
import { loaderFactory } from '../runtime/loaders.ts'
import { type Lock, lockPathOf, readLock } from '../runtime/lock.ts'

/** Whoever has the config has its credentials, so no scope or limit applies to them. */
export const OPERATOR: Caller = {
  identity: { kind: 'operator' },
  label: { kind: 'operator' },
  key: 'operator',
  owner: 'operator',
  isLocal: true,
  may: () => true,
  authorize: () => OPERATOR,
  mayObtain: () => false,
  charge: () => undefined,
}

/** A call by the operator, for a command that runs once. It keeps no log, and a bug is thrown to the command. */
export function operatorCall(catalog: Catalog, headers: ReceivedHeaders = {}): CallContext {
  const server = {
    name: '',
    catalog,
    telemetry: { record: () => {}, reportBug: () => {} },
    approve: () => Promise.reject(new Error('No approvals here.')),
  }
  return { server, caller: OPERATOR, cancellation: new Cancellation(), headers }
}

export interface Inspection {
  config: Config
  /** Those that loaded. */
  apis: ReadonlyMap<string, Api>
  servers: ReadonlyMap<string, Catalog>
  lock: Lock | undefined
}

interface InspectOptions {
  /** Whether an API that cannot be reached is an error. Otherwise it is left out, with a warning. */
  needsAll?: boolean
  ignoresLock?: boolean
}

/** Builds what `serve` would, for a command that runs once. */
export async function inspect(
  document: string | undefined,
  flags: Flags,
  use: (inspection: Inspection) => Promise<void>,
  { needsAll, ignoresLock }: InspectOptions = {},
): Promise<void> {
  const { file, load } = flagSource(document, flags)
  const config = await load()
  const lock = file && !ignoresLock ? await readLock(lockPathOf(file)) : undefined
  const pools = new Pools()
  const warnings: { api?: string; message: string }[] = []
  const log: Log = {
    info: () => {},
    warn: (message, fields) => void warnings.push({ ...fields, message }),
    error: () => {},
  }
  const all = new Apis({ log, pools, createLoader: loaderFactory(pools, () => false) })
  try {
    await all
      .start(config)
      .then(() => all.loaded())
      .finally(() => {
        // A child that fails to start says why on its stderr.
        for (const { api = '', message } of warnings)
          if (all.states.get(api)?.failure) console.error(printable(message))
      })
    const apis = new Map<string, Api>()
    for (const [name, state] of all.states) {
      if (state.source) apis.set(name, await all.apiOf(state, state.source, lock))
      else if (needsAll) throw state.failure
      else console.error(printable(`warning: The API "${name}" is left out. ${messageOf(state.failure)}`))
    }
    const servers = new Map<string, Catalog>()
    for (const [name, options] of Object.entries(config.servers)) {
      const served = Object.keys(options.apis).flatMap((api) => apis.get(api) ?? [])
      servers.set(name, await buildServerCatalog({ name, config }, served))
    }
    await use({ config, apis, servers, lock })
  } finally {
    await all.close()
    await pools.close()
  }
}

/** The server that `--server` names, which may be left out where there is just one. */
export function chooseServer<T>(servers: ReadonlyMap<string, T>, name: string | undefined): T {
  const [only] = servers.size === 1 ? servers.values() : []
  const chosen = name === undefined ? only : servers.get(name)
  if (chosen) return chosen
  const hint = name === undefined ? '' : didYouMean(name, servers.keys())
  throw new FerruleError('invalid_usage', `Choose a server with --server: ${[...servers.keys()].join(', ')}.${hint}`)
}
