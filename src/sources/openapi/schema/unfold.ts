// A document's schemas as plain JSON Schema with nothing cut. Each level is converted when it is first read.
import { lazy, remember } from '../../../base/lazy.ts'
import { arrayOf, isObject, type JsonObject } from '../../../json/value.ts'
import { flagOf } from '../document/dialect.ts'
import type { Flattener } from './flatten.ts'
import { isRounded } from './keywords.ts'
import type { SchemaNode } from './node.ts'
import type { Graph } from './plan.ts'
import { likelyTypes } from './types.ts'

function defineLazily(holder: object, key: string | number, compute: () => JsonObject): void {
  Object.defineProperty(holder, key, { get: lazy(compute), enumerable: true, configurable: true })
}

export function unfoldInput(graph: Graph, root: SchemaNode): JsonObject {
  const unfolded = new Map<SchemaNode, JsonObject>()

  function convert(node: SchemaNode): JsonObject {
    if (node.aliased) return { ...node.keywords, allOf: [unfold(node.aliased)] }
    const { keywords, children } = graph.structureOf(node)
    const schema = { ...node.keywords, ...keywords }
    if (keywords.properties) schema.properties = {}
    for (const { keyword, key, node: child } of children) {
      if (key !== undefined) schema[keyword] ??= typeof key === 'number' ? [] : {}
      defineLazily(key === undefined ? schema : (schema[keyword] as object), key ?? keyword, () => unfold(child))
    }
    return schema
  }

  const unfold = (node: SchemaNode): JsonObject => remember(unfolded, node, () => convert(node))
  return unfold(root)
}

/** Alternatives are merged, since a reader wants to know which fields there can be. */
export function unfoldAnswer(flattener: Flattener, root: unknown): JsonObject {
  const unfolded = new Map<JsonObject, JsonObject>()

  function convert(source: JsonObject): JsonObject {
    const variants = flattener.variantsOf(source)
    const properties = {}
    for (const [name, property] of flattener.propertiesOf(source)) {
      if (!flagOf(flattener.flatten(property).writeOnly)) defineLazily(properties, name, () => unfold(property))
    }
    const values = isRounded(arrayOf(source.enum)) ? undefined : source.enum
    const type = [...new Set(variants.flatMap(likelyTypes))]
    const schema = { type, enum: values, description: source.description, properties }
    for (const keyword of ['items', 'additionalProperties']) {
      const inner = variants
        .map((variant) => variant[keyword])
        .find((one) => isObject(one) && Object.keys(one).length > 0)
      if (inner) defineLazily(schema, keyword, () => unfold(inner))
    }
    return schema
  }

  function unfold(schema: unknown): JsonObject {
    const source = flattener.flatten(flattener.unwrap(schema).core)
    return remember(unfolded, source, () => convert(source))
  }

  return unfold(root)
}
