import { ExactNumber, isObject, type JsonObject } from '../../../../json/value.ts'
import { valuesOf } from '../keywords.ts'
import { linearMatcher } from '../matcher.ts'
import { isCompound } from '../types.ts'
import { Effort } from './effort.ts'
import { allOf, type Check, violation } from './violation.ts'

/** Allows for rounding, which grows with the value: as doubles, 2^53 + 1 is no multiple of 3, nor 0.07 of 0.01. */
function mayBeMultiple(value: number, step: number): boolean {
  const times = Math.abs(value / step)
  return times === Infinity || Math.abs(times - Math.round(times)) <= Math.max(1e-6, 2 * times * Number.EPSILON)
}

const BOUNDS: [keyword: string, words: string, holds: (value: number, bound: number) => boolean][] = [
  ['maximum', '<=', (value, bound) => value <= bound],
  ['minimum', '>=', (value, bound) => value >= bound],
  ['exclusiveMaximum', '<', (value, bound) => value < bound],
  ['exclusiveMinimum', '>', (value, bound) => value > bound],
  ['multipleOf', 'multiple of', mayBeMultiple],
]

export function numberCheck(schema: JsonObject): Check<number> | undefined {
  return allOf(
    BOUNDS.map(([keyword, words, holds]): Check<number> | undefined => {
      const bound = schema[keyword]
      if (typeof bound !== 'number') return undefined
      const broken = violation(`must be ${words} ${bound}`)
      return (value) => (holds(value, bound) ? undefined : broken)
    }),
  )
}

/** Checks the number of a value's characters, items or properties. */
export function countCheck<Value>(
  least: unknown,
  most: unknown,
  noun: string,
  countOf: (value: Value, effort: Effort) => number,
): Check<Value> | undefined {
  if (least === undefined && most === undefined) return undefined
  const [min, max] = [Number(least ?? 0), Number(most ?? Infinity)]
  const tooFew = violation(`must NOT have fewer than ${min} ${noun}`)
  const tooMany = violation(`must NOT have more than ${max} ${noun}`)
  return (value, effort) => {
    const count = countOf(value, effort)
    if (count > max) return tooMany
    return count < min ? tooFew : undefined
  }
}

/** JSON Schema counts code points. */
function lengthOf(text: string, effort: Effort): number {
  effort.spend(1 + (text.length >> 5))
  if (!/[\ud800-\udbff]/.test(text)) return text.length
  effort.spend(text.length >> 1)
  let length = 0
  for (let at = 0; at < text.length; length += 1) at += (text.codePointAt(at) as number) > 0xffff ? 2 : 1
  return length
}

export function stringCheck({ minLength, maxLength, pattern }: JsonObject): Check<string> | undefined {
  const length = countCheck(minLength, maxLength, 'characters', lengthOf)
  if (typeof pattern !== 'string') return length
  const matches = linearMatcher(pattern)
  const mismatch = violation(`must match pattern "${pattern}"`)
  return allOf([length, (text, effort) => (matches(text, effort) === false ? mismatch : undefined)])
}

/** A text that two values share only if they are equal. */
export function canonical(value: unknown, effort: Effort): string {
  let text: string
  if (Array.isArray(value)) text = `[${value.map((item) => canonical(item, effort))}]`
  else if (isObject(value)) {
    const keys = effort.keysOf(value)
    effort.spend(keys.length * Math.log2(keys.length + 1) * 2)
    text = `{${keys.toSorted().map((key) => `${key.length}:${key}${canonical(value[key], effort)}`)}}`
  } else text = typeof value === 'string' ? `${value.length}"${value}` : String(value)
  effort.spend(12 + (text.length >> 5))
  return text
}

function memberCheck(values: unknown[], complaint: string): Check {
  const scalars = new Set(values.filter((value) => !isCompound(value)))
  const compounds = new Set(values.filter(isCompound).map((value) => canonical(value, new Effort())))
  const missing = violation(complaint)
  return (value, effort) => {
    if (value instanceof ExactNumber) return scalars.has(Number(value.text)) ? undefined : missing
    if (!isCompound(value)) return scalars.has(value) ? undefined : missing
    return compounds.size > 0 && compounds.has(canonical(value, effort)) ? undefined : missing
  }
}

export function valueCheck(schema: JsonObject): Check | undefined {
  const values = valuesOf(schema)
  return allOf([
    'const' in schema && memberCheck([schema.const], `must be ${JSON.stringify(schema.const)}`),
    values && memberCheck(values, `must be one of ${JSON.stringify(values)}`),
  ])
}
