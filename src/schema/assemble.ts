import { defineValue, type JsonObject } from '../base/json.ts'
import type { Child, SchemaGraph, SchemaNode } from './graph.ts'
import { orNull } from './types.ts'

const BUDGET = 28_000
/** The arguments and the body's own fields matter most, and may overdraw the budget this far. */
const SHALLOW_BUDGET = 4 * BUDGET
const SHALLOW_DEPTH = 1
const MAX_DEPTH = 32
/** What writing a shared schema out at each use may add: for one schema, and for all of them together. */
const REPEAT_ALLOWANCE = { each: 1000, total: 4000 }
const REFERENCE_SIZE = 40
const IN_PLACE = new Set(['anyOf', 'allOf', 'then', 'else'])

/** Near enough to the length of the keywords' JSON, without printing it. */
function sizeOf(keywords: JsonObject): number {
  let size = 2
  for (const key in keywords) {
    const value = keywords[key]
    size += key.length + 6 + (typeof value === 'string' ? value.length : JSON.stringify(value).length)
  }
  return size
}

/** A node left open keeps its own keywords, short of a list of values. */
function openKeywords({ keywords }: SchemaNode, isInput: boolean): JsonObject {
  const { enum: _, ...open } = keywords
  if (isInput && [open.type].flat().includes('array')) open.items = {}
  return open
}

function keySize({ keyword, key }: Child): number {
  return (typeof key === 'string' ? key : keyword).length + 4
}

interface Plan {
  uses: Map<SchemaNode, number>
  expanded: Set<SchemaNode>
}

/** Goes down level by level, expanding each node whose children still fit. */
function plan(graph: SchemaGraph, root: SchemaNode): Plan {
  const uses = new Map([[root, 1]])
  const expanded = new Set<SchemaNode>()
  const levels = [[root]]
  let spent = 0
  for (let depth = 0; depth <= MAX_DEPTH; depth += 1) {
    const deeper: SchemaNode[] = []
    const level = levels[depth] as SchemaNode[]
    levels.push(deeper)
    for (const node of level) {
      const { keywords, children } = graph.structureOf(node)
      let cost = sizeOf(keywords) + (node.keywords.enum ? sizeOf({ enum: node.keywords.enum }) : 0)
      for (const child of children) {
        const { aliased } = child.node
        const target = aliased ?? child.node
        cost += keySize(child) + (aliased ? sizeOf(child.node.keywords) : 0)
        cost += uses.has(target)
          ? REFERENCE_SIZE
          : sizeOf(target.keywords.enum ? openKeywords(target, false) : target.keywords)
      }
      if (node !== root && spent + cost > (depth <= SHALLOW_DEPTH ? SHALLOW_BUDGET : BUDGET)) continue
      spent += cost
      expanded.add(node)
      for (const child of children) {
        const target = child.node.aliased ?? child.node
        const count = uses.get(target) ?? 0
        uses.set(target, count + 1)
        if (count === 0) (IN_PLACE.has(child.keyword) ? level : deeper).push(target)
      }
    }
  }
  return { uses, expanded }
}

function place(schema: JsonObject, { keyword, key }: Child, subschema: JsonObject): void {
  if (key === undefined) schema[keyword] = subschema
  else {
    schema[keyword] ??= typeof key === 'number' ? [] : {}
    defineValue(schema[keyword] as JsonObject, key, subschema)
  }
}

interface Written {
  schema: JsonObject
  size: number
}

/** Writes the part of the graph under `root` as one finite, self-contained schema whose root is an object. */
export function assemble(graph: SchemaGraph, root: SchemaNode, isInput: boolean): JsonObject {
  const { uses, expanded } = plan(graph, root)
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
    if (!expanded.has(node)) {
      const schema = openKeywords(node, isInput)
      return { schema, size: sizeOf(schema) }
    }
    const { keywords, children } = graph.structureOf(node)
    const schema = { ...node.keywords, ...keywords }
    if (keywords.properties) schema.properties = {}
    let size = sizeOf(schema)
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
      const annotated = { ...(node.isNullable ? orNull(schema) : schema), ...node.keywords }
      return { schema: annotated, size: size + sizeOf(node.keywords) }
    }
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
