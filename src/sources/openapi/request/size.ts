import { formatSize, plural } from '../../../base/text.ts'
import { isObject } from '../../../json/value.ts'
import type { Effort } from '../schema/validation/effort.ts'
import { badArgument } from './argument.ts'

const MAX_VALUES = 100_000
const MAX_REPEATED_KEYS = 16 << 20
const MAX_PARAMETER_SIZE = 256 << 10

/**
 * Refuses an argument that would take too long to write field by field, as queries, forms and XML are, and gives its
 * rough size. They write a key again for each value under it, so a long key over a long list would take memory with
 * the square of the argument's size. What lies deeper than `depth` is written as JSON, and is not counted.
 */
export function checkFields(argument: unknown, name: string, depth: number, effort: Effort): number {
  let values = 0
  let text = 0
  let keys = 0
  function visit(value: unknown, keysAbove: number, levels: number): void {
    if (++values > MAX_VALUES) {
      throw badArgument(name, `holds more than ${plural(MAX_VALUES, 'value')}. Send fewer in each call`)
    }
    keys += keysAbove
    text += typeof value === 'string' ? value.length : 1
    if (levels === 0) return
    if (Array.isArray(value)) for (const item of value) visit(item, keysAbove + 1, levels - 1)
    else if (isObject(value)) {
      for (const key of effort.keysOf(value)) visit(value[key], keysAbove + Buffer.byteLength(key), levels - 1)
    }
  }
  visit(argument, 0, depth)
  if (keys <= MAX_REPEATED_KEYS) return text + keys
  throw badArgument(name, `has keys too long to write once for each of their values (${formatSize(keys)} in all)`)
}

/** Servers take far less in a URL or a header, and encoding more would hold up other calls. */
export function checkParameter(value: unknown, name: string, effort: Effort): void {
  const size = typeof value === 'object' ? checkFields(value, name, Infinity, effort) : String(value).length
  effort.spend(size * 4)
  if (size > MAX_PARAMETER_SIZE) {
    throw badArgument(name, `is larger than ${formatSize(MAX_PARAMETER_SIZE)}, the limit for a parameter`)
  }
}
