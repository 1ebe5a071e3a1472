import { defineValue, type JsonObject } from '../../../json/value.ts'
import type { Child, SchemaNode } from './node.ts'
import { type Graph, keySize, plan, REFERENCE_SIZE } from './plan.ts'
import { orNull } from './types.ts'

/** What writing a shared schema out at each use may add: for one schema, and for all of them together. */
const REPEAT_ALLOWANCE = { each: 1000, total: 4000 }

/** A node left open keeps its own keywords, short of a list of values. */
function openKeywords({ keywords }: SchemaNode, isInput: boolean): JsonObject {
  const { enum: _, ...open } = keywords
  if (isInput && [open.type].flat().includes('array')) open.items = {}
  return open
}

function place(schema: JsonObject, { keyword, key }: Child, subschema: JsonObject): void {
  if (key === undefined) {
    schema[keyword] = subschema
  } else {
    schema[keyword] ??= typeof key === 'number' ? [] : {}
    defineValue(schema[keyword] as JsonObject, key, subschema)
  }
}

interface Written {
  schema: JsonObject
  size: number
}

/** Writes the part of the graph under `root` as one finite, self-contained schema whose root is an object. */
export function assemble(graph: Graph, root: SchemaNode, isInput: boolean): JsonObject {
  const { uses, expanded } = plan(graph, root, isInput)
  const written = new Map<SchemaNode, Written>()
  const started = new Set<SchemaNode>()
  const definitions = new Map<string, JsonObject>()
  const names = new Map<SchemaNode, string>()
  let repeatsLeft = REPEAT_ALLOWANCE.total

  function referTo(node: SchemaNode): Written {
    let name = names.get(node)
    if (name === undefined) {
      const stem = (node.name ?? '').replace(/[^a-zA-Z0-9.-]+/g, '_').slice(0, 48) || 'shared'
      name = definitions.has(stem) || stem in Object.prototype ? `${stem}__${definitions.size}` : stem
      names.set(node, name)
      definitions.set(name, {})
    }
    return { schema: { $ref: `#/$defs/${name}` }, size: REFERENCE_SIZE }
  }

  function writeBody(node: SchemaNode): Written {
    if (!expanded.has(node)) return { schema: openKeywords(node, isInput), size: node.openSize }
    const structure = graph.structureOf(node)
    const { keywords, children } = structure
    const schema = Object.assign({}, node.keywords, keywords)
    if (keywords.properties) schema.properties = {}
    let size = node.size + structure.size
    for (const child of children) {
      const subschema = write(child.node)
      place(schema, child, subschema.schema)
      size += keySize(child) + subschema.size
    }
    return { schema, size }
  }

  function writeShared(node: SchemaNode): Written {
    started.add(node)
    const { schema: body, size } = writeBody(node)
    const schema = node.isNullable ? orNull(body) : body
    const repeats = ((uses.get(node) ?? 1) - 1) * Math.max(0, size - REFERENCE_SIZE)
    if (!names.has(node) && repeats <= Math.min(REPEAT_ALLOWANCE.each, repeatsLeft)) {
      repeatsLeft -= repeats
      return { schema, size }
    }
    const reference = referTo(node)
    definitions.set(names.get(node) as string, schema)
    return reference
  }

  function write(node: SchemaNode): Written {
    if (node.aliased) {
      const { schema, size } = write(node.aliased)
      const annotated = Object.assign({}, node.isNullable ? orNull(schema) : schema, node.keywords)
      return { schema: annotated, size: size + node.size }
    }
    if (node.isPlain) return { schema: node.isNullable ? orNull(node.keywords) : node.keywords, size: node.size }
    if (node === root) {
      const admitsNull = root.isNullable || [root.keywords.type].flat().includes('null')
      return { schema: admitsNull ? orNull({ $ref: '#' }) : { $ref: '#' }, size: REFERENCE_SIZE }
    }
    const result = written.get(node) ?? (started.has(node) ? referTo(node) : writeShared(node))
    written.set(node, result)
    return result
  }

  const schema: JsonObject = { type: 'object', ...writeBody(root).schema }
  schema.type = 'object'
  if (definitions.size > 0) schema.$defs = Object.fromEntries(definitions)
  return schema
}
