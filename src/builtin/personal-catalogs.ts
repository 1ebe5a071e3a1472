import { LRUCache } from 'lru-cache'
import { remember } from '../base/lazy.ts'
import type { Catalog } from '../core/catalog.ts'
import type { Requester } from '../core/features.ts'
import type { Api, Source } from '../core/source.ts'

const MOST_CATALOGS = 32

/** Finds a caller's catalog where sources are listed for each caller. Those who are listed the same share one. */
export function personalCatalogs(
  apis: readonly Api[],
  build: (apis: readonly Api[]) => Promise<Catalog>,
): (call: Requester) => Promise<Catalog> {
  const catalogs = new LRUCache<string, Promise<Catalog>>({ max: MOST_CATALOGS })
  const numbers = new WeakMap<Source, number>()
  let lastNumber = 0
  return async (call) => {
    const own = await Promise.all(
      apis.map(async (api) => (api.source.forCaller ? { ...api, source: await api.source.forCaller(call) } : api)),
    )
    const key = own.map(({ source }) => remember(numbers, source, () => ++lastNumber)).join()
    return remember(catalogs, key, () => build(own))
  }
}
