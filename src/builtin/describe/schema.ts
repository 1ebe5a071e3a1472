// Reads any JSON Schema one level at a time, so that a huge or circular one costs only what is shown of it.
import { remember } from '../../base/lazy.ts'
import { arrayOf, isObject, type JsonObject, objectOf, ownValue } from '../../json/value.ts'

const ANYTHING = {}
const MOST_PARTS = 100

/** One schema with its `$ref` followed and its `allOf` merged in. */
export interface Schema {
  /** Its own come before those of its parts. */
  keywords: JsonObject
  types: string[]
  /** Schemas that share their fields share this object. */
  properties: JsonObject
  required: ReadonlySet<unknown>
  items?: unknown
  /** The schema of a map's values. */
  values?: unknown
  alternatives: unknown[]
}

export type ReadSchema = (schema: unknown) => Schema

function target(root: JsonObject, ref: unknown): unknown {
  if (typeof ref !== 'string' || !/^#(\/|$)/.test(ref)) return undefined
  const keys = ref.split('/').slice(1)
  return keys.reduce<unknown>((value, written) => {
    const key = written.replaceAll('~1', '/').replaceAll('~0', '~')
    const named = ([name]: [string, unknown]): boolean => name === key || encodeURIComponent(name) === key
    return Object.entries(value ?? {}).find(named)?.[1]
  }, root)
}

function merge(schema: JsonObject, root: JsonObject): Schema {
  const parts = new Set([schema])
  for (const { $ref, allOf } of parts) {
    for (const part of [target(root, $ref), ...arrayOf(allOf)]) {
      if (isObject(part) && parts.size < MOST_PARTS) parts.add(part)
    }
  }
  const keywords: JsonObject = Object.fromEntries([...parts].reverse().flatMap(Object.entries))
  const declared = [...parts].map(({ properties }) => properties).filter(isObject)
  const properties = declared.length > 1 ? Object.fromEntries(declared.flatMap(Object.entries)) : objectOf(declared[0])
  const items = isObject(keywords.items) ? keywords.items : undefined
  const values = [keywords.additionalProperties, ...Object.values(objectOf(keywords.patternProperties))].find(isObject)
  const implied = items ? 'array' : declared.length > 0 || values ? 'object' : []
  return {
    keywords,
    types: [keywords.type ?? implied].flat().filter((type) => typeof type === 'string'),
    properties,
    required: new Set([...parts].flatMap(({ required }) => arrayOf(required))),
    items,
    values,
    alternatives: arrayOf(keywords.anyOf ?? keywords.oneOf),
  }
}

export function schemaReader(root: JsonObject): ReadSchema {
  const merged = new Map<JsonObject, Schema>()
  return (given) => {
    const schema = isObject(given) ? given : ANYTHING
    return remember(merged, schema, () => merge(schema, root))
  }
}

/** The fields of a value by name: its own, or those of its items, its map's values or its alternatives. */
export function fieldsOf(schema: unknown, read: ReadSchema): Map<string, unknown[]> {
  const fields = new Map<string, unknown[]>()
  const holders = new Set([read(schema)])
  for (const { properties, items, values, alternatives } of holders) {
    for (const key of Object.keys(properties)) remember(fields, key, () => []).push(ownValue(properties, key))
    for (const inner of [items, values, ...alternatives]) if (inner) holders.add(read(inner))
  }
  return fields
}

export function fieldName(key: string): string {
  return /^[a-z_$][\w$]*$/i.test(key) ? key : JSON.stringify(key)
}

export function fieldPath(path: string, key: string): string {
  return path ? `${path}.${fieldName(key)}` : fieldName(key)
}
