import { clip } from '../../../base/text.ts'
import { arrayOf, type JsonObject, mapValues, objectOf, stringOf } from '../../../json/value.ts'
import { flagOf } from '../document/dialect.ts'
import { portablePattern } from './pattern.ts'
import { conform, declaredTypes, isCompound } from './types.ts'

type Warn = (message: string) => void

/** A symbol survives copying, and is left out of the JSON. */
const TAKES_EMPTY = Symbol('takes empty')

type Keywords = JsonObject & { [TAKES_EMPTY]?: true }

const COUNTS = ['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties']
const BOUNDS = [
  ['minimum', 'exclusiveMinimum'],
  ['maximum', 'exclusiveMaximum'],
] as const
const BOUND_KEYWORDS = new Set([...COUNTS, ...BOUNDS.flat(), 'multipleOf', 'uniqueItems'])
const INPUT_HINTS = ['format', 'contentEncoding', 'contentMediaType']
const LONGEST_EXAMPLE = 120

/** Parsing has rounded an integer past 2^53, and showing it would lead an agent to send the wrong one. */
export function isRounded(value: unknown): boolean {
  if (isCompound(value)) return Object.values(value as object).some(isRounded)
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER
}

/** Whether a literal's digits, or whether it is a number at all, are lost. YAML keeps a long integer as text. */
function isInexact(value: unknown, types: string[]): boolean {
  if (typeof value !== 'string') return isRounded(value)
  return !types.includes('string') && isRounded(Number(value))
}

export function isNullable(schema: JsonObject): boolean {
  return flagOf(schema.nullable ?? schema['x-nullable']) === true
}

/** The keywords that describe a value without constraining it. */
export function annotations(schema: JsonObject, types: string[]): JsonObject {
  const keywords: JsonObject = {}
  if (stringOf(schema.title)) keywords.title = schema.title
  if (stringOf(schema.description)) keywords.description = schema.description
  if (schema.deprecated === true) keywords.deprecated = true
  const fallback = schema.default === undefined ? undefined : conform(schema.default, types)
  if (fallback !== undefined && !isInexact(schema.default, types)) keywords.default = fallback
  const given = schema.example ?? arrayOf(schema.examples)[0]
  if (given === undefined) return keywords
  const example = conform(given, types)
  const isBrief = typeof example !== 'object' && String(example).length <= LONGEST_EXAMPLE
  if (example !== undefined && isBrief && !isInexact(given, types) && !schema.enum) keywords.examples = [example]
  return keywords
}

function addBounds(keywords: JsonObject, schema: JsonObject, warn: Warn): void {
  function numberAt(key: string): number | undefined {
    if (schema[key] == null || flagOf(schema[key]) !== undefined) return undefined
    const number = conform(schema[key], ['number'])
    if (number === undefined) warn(`"${key}" is ignored, as it is not a number. Correct it.`)
    return Number.isFinite(number) && !isRounded(number) ? (number as number) : undefined
  }
  for (const [inclusive, exclusive] of BOUNDS) {
    const [bound, strictBound] = [numberAt(inclusive), numberAt(exclusive)]
    if (bound !== undefined) keywords[flagOf(schema[exclusive]) ? exclusive : inclusive] = bound
    if (strictBound !== undefined) keywords[exclusive] = strictBound
  }
  for (const key of COUNTS) {
    const count = numberAt(key)
    if (count !== undefined && Number.isInteger(count) && count >= 0) keywords[key] = count
  }
  const step = numberAt('multipleOf') ?? 0
  if (step > 0) keywords.multipleOf = step
  if (flagOf(schema.uniqueItems)) keywords.uniqueItems = true
}

function allowedValues(schema: JsonObject, types: string[], warn: Warn): unknown[] | undefined {
  if (!Array.isArray(schema.enum)) return undefined
  const values = schema.enum.map((value) => (value === null ? null : conform(value, types)))
  if (values.length > 0 && !values.includes(undefined)) {
    if (schema.enum.some((value) => isInexact(value, types))) return undefined
    return [...new Map(values.map((one) => [JSON.stringify(one), one])).values()]
  }
  warn('An enum is ignored, as it is empty or its values are not of the declared type. Correct it.')
  return undefined
}

/** Gemini refuses a tool whose enum holds `""`, so that value is taken but not listed. */
function addEnum(keywords: Keywords, values: unknown[]): void {
  const listed = values.filter((value) => value !== '')
  if (listed.length === values.length) keywords.enum = values
  else if (listed.length === 0) keywords.const = ''
  else Object.assign(keywords, { enum: listed, [TAKES_EMPTY]: true })
}

/** All the values that the enum of a portable schema takes, if it has one. */
export function valuesOf({ enum: listed, [TAKES_EMPTY]: takesEmpty }: Keywords): unknown[] | undefined {
  if (!Array.isArray(listed)) return undefined
  return takesEmpty ? [...listed, ''] : listed
}

function addInputChecks(keywords: JsonObject, schema: JsonObject, warn: Warn): void {
  for (const key of INPUT_HINTS) if (stringOf(schema[key])) keywords[key] = schema[key]
  if (typeof schema.pattern === 'string') {
    const pattern = portablePattern(schema.pattern)
    if (pattern) keywords.pattern = pattern
    else if (schema.pattern) {
      warn(`The pattern ${clip(schema.pattern, 80)} is ignored. Rewrite it in ECMAScript syntax.`)
    }
  }
  if (!schema.dependentRequired) return
  const dependents = Object.values(objectOf(schema.dependentRequired))
  const isNameList = (names: unknown): boolean => Array.isArray(names) && names.every((name) => stringOf(name))
  if (dependents.length > 0 && dependents.every(isNameList)) {
    keywords.dependentRequired = mapValues(objectOf(schema.dependentRequired), (names) => [...new Set(arrayOf(names))])
  }
}

/** The portable form of a flattened schema's own keywords: all but those that hold subschemas. */
export function leafKeywords(schema: JsonObject, warn: Warn): JsonObject {
  const types = declaredTypes(schema)
  if (schema.type != null && types.length === 0) {
    warn(`The type ${clip(JSON.stringify(schema.type), 80)} is ignored. Use one of JSON's types.`)
  }
  const values = allowedValues(schema, types, warn)
  if (types.length > 0 && values?.includes(null) && !types.includes('null')) types.push('null')
  const keywords: JsonObject = types.length === 0 ? {} : { type: types.length === 1 ? types[0] : types }
  Object.assign(keywords, annotations(schema, types))
  if (Object.keys(schema).some((key) => BOUND_KEYWORDS.has(key))) addBounds(keywords, schema, warn)
  const constant = schema.const === undefined ? undefined : conform(schema.const, types)
  if (constant !== undefined && !isInexact(schema.const, types)) keywords.const = constant
  if (values) addEnum(keywords, values)
  addInputChecks(keywords, schema, warn)
  return keywords
}
