import { arrayOf, isObject, type JsonObject, objectOf } from '../../../../json/value.ts'
import { linearMatcher } from '../matcher.ts'
import { isCompound } from '../types.ts'
import type { Effort } from './effort.ts'
import { canonical, countCheck } from './scalars.ts'
import { allOf, type Check, under, violation } from './violation.ts'

export type Compile = (schema: unknown) => Check

const MISSING = violation('is required')
const BAD_NAME = violation('is not an allowed name')
const REPEATS = violation('must not repeat an item')
const LACKS_ITEM = violation('must contain at least 1 valid item')

function itemsCheck({ prefixItems, items }: JsonObject, compile: Compile): Check<unknown[]> | undefined {
  if (!prefixItems && Object.keys(objectOf(items)).length === 0) return undefined
  const leading = arrayOf(prefixItems).map(compile)
  const rest = compile(items)
  return (list, effort) => {
    for (let index = 0; index < list.length; index += 1) {
      const found = (index < leading.length ? (leading[index] as Check) : rest)(list[index], effort)
      if (found) return under(index, found)
    }
    return undefined
  }
}

const uniquenessCheck: Check<unknown[]> = (list, effort) => {
  effort.spend(8 + list.length * 12)
  const scalars = new Set<unknown>()
  const compounds = new Set<string>()
  for (const item of list) {
    if (isCompound(item)) compounds.add(canonical(item, effort))
    else scalars.add(item)
  }
  return scalars.size + compounds.size < list.length ? REPEATS : undefined
}

export function arrayCheck(schema: JsonObject, compile: Compile): Check<unknown[]> | undefined {
  const contained = isObject(schema.contains) && compile(schema.contains)
  return allOf<unknown[]>([
    countCheck(schema.minItems, schema.maxItems, 'items', (list) => list.length),
    itemsCheck(schema, compile),
    contained && ((list, effort) => (list.some((item) => !contained(item, effort)) ? undefined : LACKS_ITEM)),
    schema.uniqueItems === true && uniquenessCheck,
  ])
}

function requiredCheck(names: unknown): Check<JsonObject> | undefined {
  const required = arrayOf(names).map(String)
  if (required.length === 0) return undefined
  return (object, effort) => {
    for (const name of required) {
      effort.spend(1)
      if (!Object.hasOwn(object, name)) return under(name, MISSING)
    }
    return undefined
  }
}

function dependentCheck([name, others]: [string, unknown]): Check<JsonObject> {
  const check = requiredCheck(others)
  return (object, effort) => {
    effort.spend(1)
    return Object.hasOwn(object, name) ? check?.(object, effort) : undefined
  }
}

/** Goes by the value's keys and not the schema's, so that an empty record costs nothing however many fields it may have. */
function membersCheck(schema: JsonObject, compile: Compile): Check<JsonObject> | undefined {
  const { properties, patternProperties, additionalProperties: others, propertyNames } = schema
  if (!properties && !patternProperties && !propertyNames && (others ?? true) === true) return undefined
  const declared = new Map(Object.entries(objectOf(properties)).map(([key, one]) => [key, compile(one)]))
  const patterns = Object.entries(objectOf(patternProperties)).map(([pattern, one]) => ({
    matches: linearMatcher(pattern),
    check: compile(one),
  }))
  const nameCheck = isObject(propertyNames) ? compile(propertyNames) : undefined
  const unknown = { ...violation('is not a known property'), knownNames: [...declared.keys()] }
  const otherCheck: Check | undefined =
    others === false ? () => unknown : isObject(others) ? compile(others) : undefined

  function checkMember(key: string, value: unknown, effort: Effort): ReturnType<Check> {
    if (nameCheck?.(key, effort)) return BAD_NAME
    let isMatched = false
    for (const { matches, check } of patterns) {
      const verdict = matches(key, effort)
      const found = verdict && check(value, effort)
      if (found) return found
      isMatched ||= verdict !== false
    }
    return (declared.get(key) ?? (isMatched ? undefined : otherCheck))?.(value, effort)
  }

  return (object, effort) => {
    for (const key of effort.keysOf(object)) {
      const found = checkMember(key, object[key], effort)
      if (found) return under(key, found)
    }
    return undefined
  }
}

export function objectCheck(schema: JsonObject, compile: Compile): Check<JsonObject> | undefined {
  const { minProperties, maxProperties, required, dependentRequired } = schema
  return allOf<JsonObject>([
    countCheck(minProperties, maxProperties, 'properties', (object, effort) => effort.keysOf(object).length),
    requiredCheck(required),
    membersCheck(schema, compile),
    ...Object.entries(objectOf(dependentRequired)).map(dependentCheck),
  ])
}
