import { isObject, type JsonObject } from '../../../json/value.ts'
import type { References } from '../document/references.ts'

/** Split documents put a reference where OpenAPI allows none: in place of all the properties, or of an enum. */
function isReference(value: unknown): boolean {
  return isObject(value) && typeof value.$ref === 'string'
}

/** An array's `enum` of plain values can only be meant for its items. */
function hasEnumForItems({ type, enum: values }: JsonObject): boolean {
  return type === 'array' && Array.isArray(values) && values.length > 0 && !values.some(Array.isArray)
}

/** Kubernetes writes `type: string` for a value that may be an integer too. */
function isIntOrString({ type, format, 'x-kubernetes-int-or-string': flag }: JsonObject): boolean {
  return type === 'string' && (format === 'int-or-string' || flag === true)
}

/** Whether the schema has something in the wrong place, with only one thing that it can mean. */
export function needsRepair(schema: JsonObject): boolean {
  return (
    isReference(schema.properties) ||
    isIntOrString(schema) ||
    (schema.enum !== undefined && (isReference(schema.enum) || hasEnumForItems(schema)))
  )
}

export function repair(schema: JsonObject, references: References): JsonObject {
  const repaired = { ...schema }
  for (const key of ['properties', 'enum']) if (isReference(schema[key])) repaired[key] = references.peek(schema[key])
  if (isIntOrString(schema)) repaired.type = ['integer', 'string']
  if (!hasEnumForItems(repaired)) return repaired
  const { enum: values, items, ...rest } = repaired
  return { ...rest, items: { allOf: [{ enum: values }, items ?? true] } }
}
