import { arrayOf, defineValue, isObject, type JsonObject, objectOf, ownValue } from '../../src/json/value.ts'
import { sampleText } from './sample-text.ts'

/** Optional properties are filled in down to this depth, and required ones to the next. */
const DEPTH = { optional: 4, required: 30 }

/** Both schemas' demands in one, near enough: what comes of it is validated before it counts. */
function combined(first: JsonObject, second: JsonObject): JsonObject {
  const properties = { ...objectOf(first.properties) }
  for (const [key, schema] of Object.entries(objectOf(second.properties))) {
    defineValue(properties, key, Object.hasOwn(properties, key) ? { allOf: [properties[key], schema] } : schema)
  }
  const required = [...arrayOf(first.required), ...arrayOf(second.required)]
  return { ...first, ...second, ...(Object.keys(properties).length + required.length > 0 && { properties, required }) }
}

function sampleNumber(schema: JsonObject, isInteger: boolean, variant: number): number | undefined {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema as Record<string, number>
  const step = multipleOf ?? (isInteger ? 1 : 1 / 1024)
  const lowest = Math.max(
    Math.ceil((minimum ?? -Infinity) / step),
    Math.floor((exclusiveMinimum ?? -Infinity) / step) + 1,
  )
  const highest = Math.min(
    Math.floor((maximum ?? Infinity) / step),
    Math.ceil((exclusiveMaximum ?? Infinity) / step) - 1,
  )
  return lowest > highest ? undefined : Math.min(highest, Math.max(lowest, Math.ceil((1 + variant) / step))) * step
}

/** Arguments made from nothing but a tool's input schema. Each `variant` makes other choices. */
export function sampleArguments(root: JsonObject, withOptional: boolean, variant: number): JsonObject | undefined {
  function settled(source: unknown, choice: number): JsonObject {
    const { $ref, allOf, anyOf, ...own } = objectOf(source)
    const referred = $ref ? [objectOf(root.$defs)[String($ref).slice('#/$defs/'.length)]] : []
    const alternatives = arrayOf(anyOf).filter((one) => objectOf(one).type !== 'null')
    const chosen = alternatives.length > 0 ? [alternatives[choice % alternatives.length]] : []
    return [...referred, ...arrayOf(allOf), ...chosen].map((part) => settled(part, choice)).reduce(combined, own)
  }

  function sampleObject(schema: JsonObject, depth: number, choice: number): JsonObject | undefined {
    const properties = objectOf(schema.properties)
    const required = new Set(arrayOf(schema.required).map(String))
    const fewest = Number(schema.minProperties ?? (depth === 1 ? choice % 2 : 0))
    const others = Array.from({ length: schema.additionalProperties === false ? 0 : fewest }, (_, index) => `a${index}`)
    const entries: [string, unknown][] = []
    for (const key of new Set([...required, ...Object.keys(properties), ...others])) {
      const hasRoom = entries.length < Number(schema.maxProperties ?? Infinity) && !others.includes(key)
      if (!required.has(key) && entries.length >= fewest && !(withOptional && hasRoom && depth < DEPTH.optional))
        continue
      const value = sample(ownValue(properties, key) ?? schema.additionalProperties, depth + 1, choice)
      if (value !== undefined) entries.push([key, value])
      else if (required.has(key)) return undefined
    }
    return Object.fromEntries(entries)
  }

  function sampleArray(schema: JsonObject, depth: number, choice: number): unknown[] | undefined {
    const fewest = Number(schema.minItems ?? 0)
    const length = Math.max(fewest, Math.min(depth < DEPTH.optional ? 1 : 0, Number(schema.maxItems ?? 1)))
    const items = Array.from({ length }, (_, index) =>
      sample(arrayOf(schema.prefixItems)[index] ?? schema.items, depth + 1, choice + (schema.uniqueItems ? index : 0)),
    )
    return !items.includes(undefined) ? items : fewest === 0 ? [] : undefined
  }

  function sample(source: unknown, depth: number, choice: number): unknown {
    if (depth > DEPTH.required) return undefined
    const schema = settled(source, choice)
    if (isObject(schema.not) && Object.keys(schema.not).length === 0) return undefined
    if ('const' in schema) return schema.const
    if (Array.isArray(schema.enum)) {
      const values = schema.enum.filter((value) => value !== null && value !== '')
      return values.length > 0 ? values[choice % values.length] : schema.enum[0]
    }
    const implied = schema.properties || schema.required ? 'object' : schema.items ? 'array' : 'string'
    const type = [schema.type ?? implied].flat().find((name) => name !== 'null')
    if (type === 'object') return sampleObject(schema, depth, choice)
    if (type === 'array') return sampleArray(schema, depth, choice)
    if (type === 'string') return sampleText(schema, choice)
    if (type === 'boolean') return choice % 2 === 0
    return type === undefined ? null : sampleNumber(schema, type === 'integer', choice)
  }

  return sampleObject(root, 0, variant)
}
