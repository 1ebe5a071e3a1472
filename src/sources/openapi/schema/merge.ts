import { remember } from '../../../base/lazy.ts'
import { arrayOf, isObject, type JsonObject, objectOf } from '../../../json/value.ts'

/** Holds a merged schema's lists of alternatives, of which there may be several. */
const CHOICES = Symbol('choices')

type Merged = JsonObject & { [CHOICES]?: unknown[][] }

/** The lists of alternatives of a flattened schema. A value must match one from each list. */
export function alternativesOf(schema: Merged): unknown[][] {
  if (schema.oneOf === undefined && schema.anyOf === undefined) return schema[CHOICES] ?? []
  return [arrayOf(schema.oneOf), arrayOf(schema.anyOf)].filter((list) => list.length > 0)
}

const pairs = new WeakMap<JsonObject, WeakMap<JsonObject, JsonObject>>()

/** The same two schemas always give the same object, so that merging recursive ones closes its cycle. */
function both(first: unknown, second: unknown): unknown {
  if (!isObject(first) || !isObject(second) || first === second) return second ?? first
  const withFirst = remember(pairs, first, () => new WeakMap<JsonObject, JsonObject>())
  return remember(withFirst, second, () => ({ allOf: [first, second] }))
}

function mergeNamed(maps: JsonObject[]): JsonObject {
  const merged = new Map<string, unknown>()
  for (const [name, schema] of maps.flatMap(Object.entries)) merged.set(name, both(merged.get(name), schema))
  return Object.fromEntries(merged)
}

/**
 * Merges the members of an `allOf`. Properties add up; where other keywords clash the later one wins, which is what
 * an author who extends a schema means, and never stricter than applying both.
 */
export function mergeParts(parts: JsonObject[], isOpenChoice: (choice: unknown[]) => boolean): JsonObject {
  const keywords = new Map(parts.flatMap((part) => Object.entries(part)))
  for (const key of ['$ref', 'allOf', 'oneOf', 'anyOf', 'if', 'then', 'else']) keywords.delete(key)
  const conditional = parts.findLast((part) => part.if !== undefined)
  if (conditional) for (const key of ['if', 'then', 'else']) keywords.set(key, conditional[key])

  for (const keyword of ['properties', 'patternProperties']) {
    if (keywords.has(keyword)) keywords.set(keyword, mergeNamed(parts.map((part) => objectOf(part[keyword]))))
  }
  const required = parts.flatMap((part) => arrayOf(part.required))
  if (keywords.has('required')) keywords.set('required', required)
  if (keywords.has('items')) keywords.set('items', parts.map((part) => part.items).reduce(both))

  const choices = parts.flatMap(alternativesOf).filter(isOpenChoice)
  // A parent's discriminator chooses among the parent's subtypes, not among this one's.
  if (choices.length === 0) keywords.set('discriminator', parts.at(-1)?.discriminator)
  return { ...Object.fromEntries(keywords), [CHOICES]: choices }
}
