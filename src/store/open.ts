import { type Secrets, Store } from './store.ts'

/** The part of the config that says where the store is. */
export interface StoreOptions {
  store?: Secrets & { path: string }
  redis?: string
}

/** In Redis if there is one, else in the file of `store`, else in memory. Nothing is loaded until its first use. */
export function createStore({ store, redis }: StoreOptions): Store {
  return new Store(async () => {
    if (redis) return new (await import('./redis-driver.ts')).RedisDriver(redis, store ? 'store' : 'plain')
    if (store) return new (await import('./file-driver.ts')).FileDriver(store.path)
    return new (await import('./memory-driver.ts')).MemoryDriver()
  }, store)
}
