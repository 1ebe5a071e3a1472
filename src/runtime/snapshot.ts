import { remember } from '../base/lazy.ts'
import type { Config, ServerConfig } from '../config/config.ts'
import type { Catalog } from '../core/catalog.ts'
import { type Endpoint, type Snapshot, UseCount } from '../transport/snapshot.ts'
import type { Access } from './access.ts'
import type { ServerState } from './servers.ts'
import type { Services } from './services.ts'

export interface LoadedSnapshot extends Snapshot {
  config: Config
  /** By name. */
  servers: ReadonlyMap<string, ServerState>
}

const scopesOf = new WeakMap<Catalog, string[]>()

/** Puts a gate in front of each catalog. */
export async function buildSnapshot(
  config: Config,
  servers: ReadonlyMap<string, ServerState>,
  access: Access,
  { telemetry, oversight }: Services,
): Promise<LoadedSnapshot> {
  const endpoints = new Map<string, Endpoint>()
  for (const [name, { catalog, config: own }] of servers) {
    const { path } = own.servers[name] as ServerConfig
    const gate = await access.gateOf(name, own)
    const scopes = remember(scopesOf, catalog, () => [
      ...new Set([...catalog.tools.values()].flatMap((tool) => tool.scopes)),
    ])
    const server = { name, catalog, telemetry, ...(await oversight.partsOf(name, config, own)) }
    endpoints.set(path, { path, server, gate, scopes })
  }
  const signIn = await access.signInFor(config)
  if (signIn) signIn.served = endpoints
  return {
    signIn,
    config,
    servers,
    endpoints,
    listen: config.listen,
    limits: config.limits,
    telemetry,
    users: new UseCount(),
  }
}
