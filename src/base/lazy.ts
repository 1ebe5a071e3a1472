import { createRequire } from 'node:module'

/** Computes a value when it is first asked for, and keeps it. */
export function lazy<T>(compute: () => T): () => T {
  let computed: { value: T } | undefined
  return () => {
    computed ??= { value: compute() }
    return computed.value
  }
}

/** A dependency that is loaded at its first use, so that start-up does not wait for it. */
export function lazyModule<T>(name: string): () => T {
  return lazy(() => createRequire(import.meta.url)(name))
}

interface Store<K, V> {
  get(key: K): V | undefined
  set(key: K, value: NoInfer<V>): unknown
}

/** The stored value for a key, computed and stored if there is none. */
export function remember<K, V>(store: Store<K, V>, key: K, compute: () => V): V {
  let value = store.get(key)
  if (value === undefined) {
    value = compute()
    store.set(key, value)
  }
  return value
}
