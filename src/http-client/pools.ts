import { createSecureContext } from 'node:tls'
import type { Dispatcher } from 'undici'
import { causeCodeOf, type ErrorAt, messageOf } from '../base/error.ts'
import { readNamedFile } from '../base/file.ts'
import { remember } from '../base/lazy.ts'
import type { ApiConfig } from '../config/config.ts'
import { createDispatcher, type Tls } from './dispatcher.ts'
import { readProxies } from './proxy-variables.ts'

export async function readTls(paths: ApiConfig['tls'], errorAt: ErrorAt): Promise<Tls | undefined> {
  if (!paths) return undefined
  const tls: Tls = {}
  for (const key of ['ca', 'cert', 'key'] as const) {
    const path = paths[key]
    if (path === undefined) continue
    const bytes = await readNamedFile(path, path).catch((error) =>
      Promise.reject(errorAt(['tls', key], messageOf(error))),
    )
    if (!bytes.includes('-----BEGIN ')) throw errorAt(['tls', key], 'This is not a PEM file.')
    tls[key] = bytes.toString()
  }
  try {
    createSecureContext(tls)
  } catch (error) {
    throw errorAt(['tls'], `The certificate and an unencrypted key must belong together (${causeCodeOf(error)}).`)
  }
  return tls
}

/** One user's hold on a pool. */
export interface Lease {
  /** The pool is made at its first use, so that start-up does not wait for the HTTP client. */
  dispatcher(): Dispatcher
  /** Call it once, with no request in flight that is still wanted. */
  release(): Promise<void>
}

interface Pool {
  leases: number
  dispatcher?: Dispatcher
}

/** Connections, by owner and TLS settings. A pool outlives a reload that changes neither, and closes with its last lease. */
export class Pools {
  readonly #pools = new Map<string, Pool>()
  readonly #findProxy = readProxies()

  lease(owner: string, tls?: Tls, maxOrigins?: number): Lease {
    const key = JSON.stringify([owner, tls, maxOrigins])
    const pool = remember(this.#pools, key, (): Pool => ({ leases: 0 }))
    pool.leases += 1
    return {
      dispatcher: () => (pool.dispatcher ??= createDispatcher(this.#findProxy, tls, maxOrigins)),
      release: async () => {
        pool.leases -= 1
        if (pool.leases > 0) return
        this.#pools.delete(key)
        await pool.dispatcher?.destroy()
      },
    }
  }

  /** A pool that stays open as long as the gateway. */
  for(owner: string): () => Dispatcher {
    return this.lease(owner).dispatcher
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#pools.values(), ({ dispatcher }) => dispatcher?.destroy()))
  }
}
