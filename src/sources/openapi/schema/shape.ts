import { arrayOf, type JsonObject, objectOf } from '../../../json/value.ts'
import { flagOf } from '../document/dialect.ts'
import type { Flattener } from './flatten.ts'
import { isRounded } from './keywords.ts'
import { likelyTypes } from './types.ts'

const LONGEST_SHAPE = 2500
/** What a field takes besides its name, roughly. */
const FIELD_SIZE = 8
const MAX_DEPTH = 5
const MAX_VALUES = 6

/**
 * A value's shape in TypeScript's notation, as deep as fits a few hundred tokens: `{id:integer,tags:[string]}`.
 * It tells an agent which fields there are to select, at a tenth of a schema's size.
 */
export function shapeOf(flattener: Flattener, source: unknown): string {
  let room = 0
  let isCut = false

  function objectShape(schema: JsonObject, depth: number, shown: Map<JsonObject, string>, place: string): string {
    const properties = [...flattener.propertiesOf(schema)]
    if (properties.length === 0) return 'object'
    if (depth === 0) return '{…}'
    const size = properties.reduce((sum, [name]) => sum + name.length + FIELD_SIZE, 0)
    const isTop = /^(\[\])*$/.test(place)
    isCut ||= size > room
    if (size > room && !isTop) return '{…}'
    room -= size
    const fields = properties
      .filter(([, property]) => !flagOf(flattener.flatten(property).writeOnly))
      .map(([name, property]) => {
        const key = /^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name)
        return `${key}:${write(property, depth - 1, shown, place ? `${place}.${key}` : key)}`
      })
    return `{${fields.join(',')}}`
  }

  function write(subschema: unknown, depth: number, shown: Map<JsonObject, string>, place: string): string {
    const schema = flattener.flatten(flattener.unwrap(subschema).core)
    const earlier = shown.get(schema)
    if (earlier !== undefined) return `like(${earlier || '@'})`
    const values = arrayOf(schema.enum).filter((value) => value !== null)
    const isListed = values.length > 0 && values.length <= MAX_VALUES && !isRounded(values)
    if (isListed) return values.map((value) => JSON.stringify(value)).join('|')
    const variants = flattener.variantsOf(schema)
    const types = [...new Set(variants.flatMap(likelyTypes))].filter((type) => type !== 'null')
    const isExpanded = types.includes('array') || (depth > 0 && flattener.propertiesOf(schema).size > 2)
    if (isExpanded && types.includes('object')) shown.set(schema, place)
    const shapes = types.map((type) => {
      if (type === 'object') return objectShape(schema, depth, shown, place)
      if (type !== 'array') return type
      const items = variants.map((variant) => objectOf(variant.items)).find((item) => Object.keys(item).length > 0)
      return place.endsWith('[][][]') ? 'array' : `[${write(items, depth, shown, `${place}[]`)}]`
    })
    return shapes.join('|') || 'any'
  }

  let shape = ''
  for (let depth = 1; depth <= MAX_DEPTH && !isCut; depth += 1) {
    room = LONGEST_SHAPE
    const deeper = write(source, depth, new Map(), '')
    // Part of the second level is better than none; part of a deeper one could crowd out the second.
    if (deeper === shape || (isCut && depth > 2)) break
    shape = deeper
  }
  return shape
}
