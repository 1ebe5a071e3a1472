import { Cancellation } from '../base/cancellation.ts'
import { FerruleError } from '../base/error.ts'
import type { ReceivedHeaders } from '../base/http.ts'
import { didYouMean } from '../base/suggest.ts'
import { type Flags, flagSource } from '../config/flags.ts'
import type { Caller } from '../core/caller.ts'
import type { Catalog } from '../core/catalog.ts'
import type { CallContext } from '../core/tool.ts'
import { Pools } from '../http-client/pools.ts'
import { buildCatalogs, type Catalogs } from '../runtime/catalogs.ts'
import { Documents } from '../sources/openapi/loading/documents.ts'

/** Whoever has the config has its credentials, so no scope or limit applies to them. */
export const OPERATOR: Caller = {
  identity: { kind: 'operator' },
  label: { kind: 'operator' },
  key: 'operator',
  owner: 'operator',
  may: () => true,
  authorize: () => OPERATOR,
  mayObtain: () => false,
  charge: () => undefined,
}

/** A call by the operator, for a command that runs once. It keeps no log, and a bug is thrown to the command. */
export function operatorCall(catalog: Catalog, headers: ReceivedHeaders = {}): CallContext {
  const server = { name: '', catalog, telemetry: { record: () => {}, reportBug: () => {} } }
  return { server, caller: OPERATOR, cancellation: new Cancellation(), headers }
}

/** Builds what `serve` would, for a command that runs once. */
export async function inspect(
  document: string | undefined,
  flags: Flags,
  use: (catalogs: Catalogs) => Promise<void>,
): Promise<void> {
  const config = await flagSource(document, flags).load()
  const pools = new Pools()
  try {
    const catalogs = await buildCatalogs(config, { documents: new Documents(pools), pools })
    await use(catalogs).finally(() => Promise.all(Array.from(catalogs.apis.values(), ({ api }) => api.source.close())))
  } finally {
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
