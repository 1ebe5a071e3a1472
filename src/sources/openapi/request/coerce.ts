import { lazy, remember } from '../../../base/lazy.ts'
import {
  arrayOf,
  defineValue,
  ExactNumber,
  isObject,
  JSON_NUMBER,
  type JsonObject,
  objectOf,
  parseJson,
  parseNumber,
} from '../../../json/value.ts'
import type { Flattener } from '../schema/flatten.ts'
import { isNullable } from '../schema/keywords.ts'
import { alternativesOf } from '../schema/merge.ts'
import { likelyTypes } from '../schema/types.ts'
import type { Effort } from '../schema/validation/effort.ts'

/** What parsing a text costs, however short it is, and what the exception costs where that fails. */
const PARSING_STEPS = 60
const FAILING_STEPS = 2000
const CONVERTING_STEPS = 24

const TEXT_KEYWORDS = ['enum', 'const', 'pattern', 'minLength', 'maxLength', 'contentMediaType']

/**
 * Reads a value the one way that fits its schema, when it does not fit as it came. `isDeep` looks inside it too.
 * Gives nothing for a null that means absent.
 */
export type Coerce = (value: unknown, isDeep: boolean, effort: Effort) => unknown

interface Options {
  flattener: Flattener
  maxDepth: number
  /** A parameter travels as text, so `"5"` and `5` are the same to the backend. In a JSON body they are not. */
  isText: boolean
}

/** The types that a schema admits; none when it, or one of its alternatives, admits any. */
export function admittedTypes([own, ...others]: JsonObject[]): string[] {
  const ownTypes = own ? likelyTypes(own) : []
  if (ownTypes.length > 0) return ownTypes
  const leaves = others.filter((other) => alternativesOf(other).length === 0).map(likelyTypes)
  return leaves.some((types) => types.length === 0) ? [] : leaves.flat()
}

/** A whole JSON value of no type is hardly meant to be a string that holds JSON. Its members may well be. */
function withLikelyType(root: unknown, { flattener, isText }: Options): unknown {
  if (isText) return root
  const variants = flattener.variantsOf(root)
  const speaksOfText = (one: JsonObject): boolean =>
    likelyTypes(one).includes('string') || TEXT_KEYWORDS.some((keyword) => keyword in one)
  return admittedTypes(variants).length > 0 || variants.some(speaksOfText) ? root : { type: ['object', 'array'] }
}

/** The value that a JSON text holds. Any other text is returned as it is. */
export function fromJsonText(text: string, maxDepth: number, effort: Effort): unknown {
  effort.spend(PARSING_STEPS + text.length)
  try {
    return parseJson(Buffer.from(text), maxDepth)
  } catch {
    effort.spend(FAILING_STEPS)
    return text
  }
}

function fromText(text: string, types: Set<string>, { maxDepth, isText }: Options, effort: Effort): unknown {
  if ((types.has('object') && /^\s*\{/.test(text)) || (types.has('array') && /^\s*\[/.test(text))) {
    return fromJsonText(text, maxDepth, effort)
  }
  if ((types.has('integer') || types.has('number')) && JSON_NUMBER.test(text)) {
    effort.spend(CONVERTING_STEPS)
    // Text is the only way in which a JavaScript client can send an integer past 2^53.
    if (isText || Math.abs(Number(text)) > Number.MAX_SAFE_INTEGER) return parseNumber(text)
  }
  return isText && types.has('boolean') && /^(true|false)$/.test(text) ? text === 'true' : text
}

function isExactInteger(value: unknown): boolean {
  return Number.isSafeInteger(value) || (value instanceof ExactNumber && value.isInteger)
}

/** Coerces the value itself, and nothing inside it. */
function compileReading(
  variants: JsonObject[],
  types: Set<string>,
  options: Options,
): (value: unknown, effort: Effort) => unknown {
  const strings = variants.filter((variant) => likelyTypes(variant).includes('string'))
  const takesAnyText = strings.some((one) => !Array.isArray(one.enum))
  const listed = new Set(strings.flatMap((one) => arrayOf(one.enum)))
  const takesDigits = options.isText && types.has('string') && !types.has('integer') && !types.has('number')
  const takesWord = (word: string): boolean => listed.has(word) || (options.isText && types.has('string'))
  const dropsNull = options.isText && !types.has('null') && !variants.some(isNullable)
  return (value, effort) => {
    effort.spend(2)
    if (typeof value === 'string') {
      return takesAnyText || listed.has(value) ? value : fromText(value, types, options, effort)
    }
    if (value === null) return dropsNull ? undefined : null
    if (typeof value === 'boolean') return !types.has('boolean') && takesWord(String(value)) ? String(value) : value
    return takesDigits && isExactInteger(value) ? String(value) : value
  }
}

/** Copies a list only if one of its items changes. */
function coerceItems(list: unknown[], coerce: Coerce, effort: Effort): unknown[] {
  let copy: unknown[] | undefined
  for (let index = 0; index < list.length; index += 1) {
    const item = coerce(list[index], true, effort) ?? null
    if (item === list[index]) continue
    copy ??= list.slice()
    copy[index] = item
  }
  return copy ?? list
}

/** Copies an object only if one of its members changes. */
function coerceMembers(object: JsonObject, coercerAt: (key: string) => Coerce, effort: Effort): JsonObject {
  const keys = effort.keysOf(object)
  const members = keys.map((key) => coercerAt(key)(object[key], true, effort))
  if (keys.every((key, index) => members[index] === object[key])) return object
  effort.spend(keys.length * CONVERTING_STEPS)
  const copy: JsonObject = {}
  for (const [index, key] of keys.entries()) if (members[index] !== undefined) defineValue(copy, key, members[index])
  return copy
}

export function compileCoercion(root: unknown, options: Options): Coerce {
  const compiled = new Map<string, Coerce>()
  const ids = new Map<unknown, number>()

  /** `schemas` are all that the alternatives around a value say of it. Any one of them may be the one that is meant. */
  function compile(schemas: unknown[]): Coerce {
    const readings = schemas.map((schema) => options.flattener.variantsOf(schema))
    const admitted = readings.map(admittedTypes)
    if (admitted.length === 0 || admitted.some((types) => types.length === 0)) return (value) => value
    const variants = readings.flat()
    const read = compileReading(variants, new Set(admitted.flat()), options)
    const under = (keyword: string): Coerce => coercerOf(variants.map((one) => one[keyword]).filter(isObject))
    const item = lazy(() => under('items'))
    const other = lazy(() => under('additionalProperties'))
    const members = lazy(() => {
      const declared = new Map<string, unknown[]>()
      for (const [key, schema] of variants.flatMap(({ properties }) => Object.entries(objectOf(properties)))) {
        remember(declared, key, (): unknown[] => []).push(schema)
      }
      return new Map(Array.from(declared, ([key, all]) => [key, lazy(() => coercerOf(all))]))
    })
    const coercerAt = (key: string): Coerce => (members().get(key) ?? other)()
    return (given, isDeep, effort) => {
      const value = read(given, effort)
      if (!isDeep) return value
      if (Array.isArray(value)) return coerceItems(value, item(), effort)
      return isObject(value) ? coerceMembers(value, coercerAt, effort) : value
    }
  }

  function coercerOf(schemas: unknown[]): Coerce {
    const key = [...new Set(schemas.map((schema) => remember(ids, schema, () => ids.size)))].sort().join()
    return remember(compiled, key, () => compile(schemas))
  }

  return coercerOf([withLikelyType(root, options)])
}
