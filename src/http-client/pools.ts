import { createSecureContext } from 'node:tls'
import type { Dispatcher } from 'undici'
import { causeCodeOf, type ErrorAt, messageOf } from '../base/error.ts'
import { readNamedFile } from '../base/file.ts'
import { lazy, remember } from '../base/lazy.ts'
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

/** Each API's connections. They outlive reloads, so a reload opens none and cuts none. */
export class Pools {
  readonly #dispatchers = new Map<string, Dispatcher>()
  readonly #findProxy = readProxies()

  /** The pool is made at its first use, so that start-up does not wait for the HTTP client. */
  for(owner: string, tls?: Tls, maxOrigins?: number): () => Dispatcher {
    const key = JSON.stringify([owner, tls, maxOrigins])
    return lazy(() => remember(this.#dispatchers, key, () => createDispatcher(this.#findProxy, tls, maxOrigins)))
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#dispatchers.values(), (dispatcher) => dispatcher.destroy()))
  }
}
