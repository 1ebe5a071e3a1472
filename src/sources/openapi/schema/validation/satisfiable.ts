import { arrayOf, type JsonObject, objectOf, ownValue } from '../../../../json/value.ts'
import { valuesOf } from '../keywords.ts'
import { Effort } from './effort.ts'
import { compileValidator } from './validator.ts'

const ALL_TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']

function isAscending(least: unknown, most: unknown): boolean {
  return Number(least ?? -Infinity) <= Number(most ?? Infinity)
}

function admitsListedValue(schema: JsonObject, root: JsonObject): boolean {
  const values = 'const' in schema ? [schema.const] : valuesOf(schema)
  if (!values) return true
  const check = compileValidator({ properties: { value: schema }, $defs: root.$defs })
  return values.some((value) => check({ value }, new Effort()) === undefined)
}

/**
 * The required properties of a portable schema that no value can fit: those with crossed bounds, with types that
 * exclude each other, or that require themselves without end. It may miss one, but names none wrongly.
 */
export function unsatisfiableProperties(root: JsonObject): string[] {
  /** The types of which each definition is known to admit a value. They grow until nothing changes. */
  const known = new Map<string, string[]>()
  const isPossible = (schema: unknown): boolean => typesOf(objectOf(schema)).length > 0
  const impossibleIn = ({ required, properties }: JsonObject): string[] =>
    arrayOf(required)
      .map(String)
      .filter((name) => !isPossible(ownValue(objectOf(properties), name)))

  function admitsSome(schema: JsonObject, type: string): boolean {
    if (type === 'string') return isAscending(schema.minLength, schema.maxLength)
    if (type === 'object') {
      const least = Math.max(Number(schema.minProperties ?? 0), arrayOf(schema.required).length)
      return isAscending(least, schema.maxProperties) && impossibleIn(schema).length === 0
    }
    if (type === 'array') {
      const needsItem = Boolean(schema.minItems) && !schema.prefixItems
      return isAscending(schema.minItems, schema.maxItems) && (!needsItem || isPossible(schema.items))
    }
    const { minimum, exclusiveMinimum, maximum, exclusiveMaximum } = schema
    return /boolean|null/.test(type) || isAscending(exclusiveMinimum ?? minimum, exclusiveMaximum ?? maximum)
  }

  function typesOf(schema: JsonObject): string[] {
    const { $ref, not, anyOf, allOf } = schema
    if (typeof $ref === 'string') return known.set($ref, known.get($ref) ?? []).get($ref) as string[]
    if ((not && Object.keys(not).length === 0) || !admitsListedValue(schema, root)) return []
    const declared = [schema.type ?? ALL_TYPES].flat() as string[]
    const limits = arrayOf(allOf).map((one) => typesOf(objectOf(one)))
    if (Array.isArray(anyOf)) limits.push(anyOf.flatMap((one) => typesOf(objectOf(one))))
    return ALL_TYPES.filter((type) => declared.includes(type) || (type === 'integer' && declared.includes('number')))
      .filter((type) => limits.every((types) => types.includes(type)))
      .filter((type) => admitsSome(schema, type))
  }

  impossibleIn(root)
  for (let hasGrown = true; hasGrown; ) {
    hasGrown = false
    for (const [reference, before] of known) {
      const types = typesOf(objectOf(objectOf(root.$defs)[reference.slice('#/$defs/'.length)]))
      hasGrown ||= types.length > before.length
      known.set(reference, types)
    }
  }
  return impossibleIn(root)
}
