import { formatSize } from '../../../base/text.ts'
import { isObject } from '../../../json/value.ts'
import { badArgument } from './refusal.ts'

const ALWAYS_ALLOWED = 16 << 20
const MOST_GROWTH = 16

/**
 * Queries, forms and XML write a key again for each value under it, so a long key over a long list would take memory
 * with the square of the argument's size. That is refused before anything is written.
 */
export function checkRepetition(argument: unknown, name: string): void {
  let given = 0
  let repeated = 0
  function visit(value: unknown, keysAbove: number): void {
    given += typeof value === 'string' ? value.length + 2 : 2
    if (Array.isArray(value)) {
      for (const item of value) visit(item, keysAbove + 1)
    } else if (isObject(value)) {
      for (const key of Object.keys(value)) {
        const size = Buffer.byteLength(key)
        given += size
        visit(value[key], keysAbove + size)
      }
    }
    repeated += keysAbove
  }
  visit(argument, name.length)
  if (repeated <= Math.max(ALWAYS_ALLOWED, given * MOST_GROWTH)) return
  throw badArgument(name, `has keys too long to write once for each of their values (${formatSize(repeated)} in all)`)
}
