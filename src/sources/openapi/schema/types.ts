import { arrayOf, isObject, type JsonObject } from '../../../json/value.ts'

const TYPE_NAMES = new Map(
  Object.entries({
    object: 'object dict map',
    array: 'array list',
    string: 'string str text file date datetime date-time uuid',
    number: 'number float double decimal',
    integer: 'integer int long int32 int64',
    boolean: 'boolean bool',
    null: 'null',
  }).flatMap(([type, spellings]) => spellings.split(' ').map((spelling) => [spelling, type])),
)

/** The JSON types that a schema names, however it spells them. None when it names none, or one that is unknown. */
export function declaredTypes({ type }: JsonObject): string[] {
  if (type === undefined || type === null) return []
  if (typeof type === 'string') {
    const known = TYPE_NAMES.get(type.toLowerCase())
    return known ? [known] : []
  }
  const types = [type].flat().map((name) => TYPE_NAMES.get(String(name).toLowerCase()))
  return types.every((name) => name !== undefined) ? [...new Set(types)] : []
}

/** The declared types, or else the one that the schema's other keywords speak of. */
export function likelyTypes(schema: JsonObject): string[] {
  const types = declaredTypes(schema)
  if (types.length > 0) return types
  if (schema.properties || schema.additionalProperties) return ['object']
  return schema.items ? ['array'] : []
}

function hasType(value: unknown, type: string): boolean {
  if (type === 'integer') return Number.isInteger(value)
  if (type === 'array') return Array.isArray(value)
  if (type === 'object') return isObject(value)
  return type === 'null' ? value === null : typeof value === type
}

/** A literal of the document in the type that its schema declares: `1` for a string is `"1"`. Else nothing. */
export function conform(value: unknown, types: readonly string[]): unknown {
  if (types.length === 0 || types.some((type) => hasType(value, type))) return value
  if (typeof value === 'object') return undefined
  const text = String(value)
  const readings: unknown[] = [text]
  if (text.trim() && !Number.isNaN(Number(text))) readings.push(Number(text))
  if (text === 'true' || text === 'false') readings.push(text === 'true')
  return readings.find((reading) => types.some((type) => hasType(reading, type)))
}

/** A portable schema that admits null as well. */
export function orNull(schema: JsonObject): JsonObject {
  if (schema.$ref || schema.allOf || schema.not || schema.if || 'const' in schema) {
    return { anyOf: [schema, { type: 'null' }] }
  }
  const widened = { ...schema }
  const types = typeof schema.type === 'string' ? [schema.type] : arrayOf(schema.type)
  if (types.length > 0 && !types.includes('null')) widened.type = [...types, 'null']
  if (Array.isArray(schema.enum)) widened.enum = [...new Set([...schema.enum, null])]
  if (Array.isArray(schema.anyOf)) widened.anyOf = [...schema.anyOf, { type: 'null' }]
  return widened
}

export function isCompound(value: unknown): boolean {
  return typeof value === 'object' && value !== null
}
