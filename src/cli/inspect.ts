import { FerruleError } from '../base/error.ts'
import { didYouMean } from '../base/suggest.ts'
import { type Flags, flagSource } from '../config/flags.ts'
import type { Permit } from '../core/permissions.ts'
import { Pools } from '../http-client/pools.ts'
import { buildCatalogs, type Catalogs } from '../runtime/catalogs.ts'
import { Documents } from '../sources/openapi/loading/documents.ts'

/** Whoever has the config has its credentials, so no scope or limit applies to them. */
export const OPERATOR: Permit = { may: () => true, charge: () => undefined }

/** Builds what `serve` would, for a command that runs once. */
export async function inspect(
  document: string | undefined,
  flags: Flags,
  use: (catalogs: Catalogs) => Promise<void>,
): Promise<void> {
  const config = await flagSource(document, flags).load()
  const pools = new Pools()
  try {
    await use(await buildCatalogs(config, { documents: new Documents(pools), pools }))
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
