import { isObject, type JsonObject, objectOf } from '../../../json/value.ts'
import { isRounded } from './keywords.ts'
import { declaredTypes, isCompound } from './types.ts'

/**
 * The condition of a `not` or an `if`, when it is plain enough to keep word for word. Everywhere else we may loosen
 * a schema, but loosening a condition would refuse valid values.
 */
export function exactCondition(source: unknown): JsonObject | undefined {
  if (!isObject(source)) return undefined
  const condition: JsonObject = {}
  for (const [key, value] of Object.entries(source)) {
    if (key === 'description' || key === 'title') continue
    const kept = exactKeyword(key, value)
    if (kept === undefined) return undefined
    condition[key] = kept
  }
  return condition
}

function exactKeyword(key: string, value: unknown): unknown {
  if ((key === 'const' || key === 'enum') && isRounded(value)) return undefined
  if (key === 'const') return isCompound(value) ? undefined : value
  if (key === 'not') return exactCondition(value)
  if (key === 'type') return value !== 'array' && declaredTypes({ type: value })[0] === value ? value : undefined
  if (key === 'properties') {
    const entries = Object.entries(objectOf(value)).map(([name, schema]) => [name, exactCondition(schema)] as const)
    return entries.every(([, schema]) => schema) ? Object.fromEntries(entries) : undefined
  }
  if (!Array.isArray(value) || value.length === 0) return undefined
  if (key === 'enum') return value.some(isCompound) ? undefined : [...new Set(value)]
  if (key === 'required') return [...new Set(value.map(String))]
  if (key !== 'anyOf' && key !== 'allOf') return undefined
  const members = value.map(exactCondition)
  return members.every(Boolean) ? members : undefined
}
