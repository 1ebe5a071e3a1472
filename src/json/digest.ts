import { createHash } from 'node:crypto'
import { isObject, printJson } from './value.ts'

function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys)
  if (!isObject(value)) return value
  const keys = Object.keys(value).sort()
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]))
}

/** The SHA-256 of a JSON value, in hex. The order of an object's keys does not count. */
export function digestOf(value: unknown): string {
  return createHash('sha256')
    .update(printJson(withSortedKeys(value)))
    .digest('hex')
}
