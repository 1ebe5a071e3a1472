// What outlasts a reload of the page. It is kept for this tab alone.
import { useState } from 'preact/hooks'

const inMemory = new Map<string, unknown>()

export function load<T>(key: string): T | undefined {
  return JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined
}

/** A value that is too large for the browser's quota is not kept, and neither is the one before it. */
export function save(key: string, value: unknown): void {
  try {
    sessionStorage.setItem(key, JSON.stringify(value))
  } catch {
    sessionStorage.removeItem(key)
  }
}

/** State that outlasts its component. Only its `storable` part outlasts a reload. */
export function useKept<T>(key: string, initial: T, storable: (value: T) => T): [T, (change: (last: T) => T) => void] {
  const [value, setValue] = useState(() => (inMemory.get(key) as T | undefined) ?? load<T>(key) ?? initial)
  function update(change: (last: T) => T): void {
    const next = change((inMemory.get(key) as T | undefined) ?? value)
    inMemory.set(key, next)
    save(key, storable(next))
    setValue(next)
  }
  return [value, update]
}
