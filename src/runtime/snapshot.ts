import type { Counters } from '../access/counters.ts'
import { Gate, type GateServices } from '../access/gate.ts'
import type { FetchJson } from '../access/issuer-keys.ts'
import type { TokenVerifier } from '../access/tokens.ts'
import type { Log } from '../base/log.ts'
import type { ApiConfig, Config, ServerConfig } from '../config/config.ts'
import type { Telemetry } from '../core/telemetry.ts'
import { download } from '../http-client/download.ts'
import type { Pools } from '../http-client/pools.ts'
import { type Endpoint, type Snapshot, UseCount } from '../transport/snapshot.ts'
import type { Catalogs } from './catalogs.ts'

/** What lives as long as the gateway does. */
export interface Services {
  log: Log
  telemetry: Telemetry
  counters: Counters
  pools: Pools
}

const ISSUER_LIMITS = { timeout: 5000, maxSize: 2 ** 20, sizeSetting: 'a key set' }

function jsonFetcher(pools: Pools): FetchJson {
  const dispatcher = pools.for('issuer')
  return async (url) => {
    const { bytes } = await download(url, { ...ISSUER_LIMITS, dispatcher: dispatcher() })
    try {
      return JSON.parse(bytes.toString())
    } catch {
      throw new Error('answers with something other than JSON')
    }
  }
}

/** The previous verifier, with the keys that it knows, for as long as the issuer is the same. */
export async function verifierFor(
  { oauth }: Config,
  previous: TokenVerifier | undefined,
  { pools, log }: Services,
): Promise<TokenVerifier | undefined> {
  if (!oauth) return undefined
  if (previous?.keys.issuer === oauth.issuer && previous.keys.jwksUri === oauth.jwks_uri) return previous
  const [{ TokenVerifier }, { IssuerKeys }] = await Promise.all([
    import('../access/tokens.ts'),
    import('../access/issuer-keys.ts'),
  ])
  return new TokenVerifier(new IssuerKeys(oauth.issuer, oauth.jwks_uri, jsonFetcher(pools), log))
}

/** Puts a gate in front of each catalog. */
export function buildSnapshot({ config, servers }: Catalogs, services: GateServices, telemetry: Telemetry): Snapshot {
  const endpoints = Array.from(servers, ([name, catalog]): [string, Endpoint] => {
    const options = config.servers[name] as ServerConfig
    const { path } = options
    const gate = new Gate(name, options, config, services)
    const scopes = [...new Set([...catalog.tools.values()].flatMap((tool) => tool.scopes))]
    return [path, { path, server: { name, catalog, telemetry }, gate, scopes }]
  })
  return {
    endpoints: new Map(endpoints),
    listen: config.listen,
    limits: config.limits,
    telemetry,
    users: new UseCount(),
  }
}

/** Brings each API's `max_calls_in_flight` into force. */
export function applyCallLimits({ config: { apis, servers, consumers = {}, oauth }, apis: built }: Catalogs): void {
  const callers = Object.keys(consumers).length + Number(Object.values(servers).some((server) => server.public))
  for (const [name, { api }] of built) {
    api.calls.limit = (apis[name] as ApiConfig).max_calls_in_flight
    api.calls.isShared = oauth !== undefined || callers > 1
  }
}
