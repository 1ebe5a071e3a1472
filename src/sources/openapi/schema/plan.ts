import type { Child, SchemaNode, Structure } from './node.ts'

const BUDGET = 28_000
/** A body's own fields are always shown. Its alternatives and the arguments' values may overdraw the budget this far. */
const BODY_BUDGET = 4 * BUDGET
/** Each level nests the JSON twice, and some clients parse no more than 128 deep. */
const MAX_DEPTH = 32
const IN_PLACE = new Set(['anyOf', 'allOf', 'then', 'else'])
export const REFERENCE_SIZE = 40

export function keySize({ keyword, key }: Child): number {
  return (typeof key === 'string' ? key : keyword).length + 4
}

export interface Graph {
  structureOf(node: SchemaNode): Structure
}

interface Plan {
  uses: Map<SchemaNode, number>
  /** The others are left open. */
  expanded: Set<SchemaNode>
}

/** What expanding a node adds to a schema that has it open. Counting stops once it is past the room. */
function costOf(graph: Graph, node: SchemaNode, uses: Plan['uses'], room: number): number {
  const { size, children } = graph.structureOf(node)
  let cost = size + node.size - node.openSize
  for (const child of children) {
    const { aliased } = child.node
    const target = aliased ?? child.node
    cost += keySize(child) + (aliased ? child.node.size : 0)
    cost += !target.isPlain && uses.has(target) ? REFERENCE_SIZE : target.openSize
    if (cost > room) break
  }
  return cost
}

/** Goes down level by level, expanding each node whose children still fit. */
export function plan(graph: Graph, root: SchemaNode, isInput: boolean): Plan {
  const uses = new Map([[root, 1]])
  const expanded = new Set<SchemaNode>()
  const nesting = new Map([[root, 0]])
  let spent = 0
  for (let level = [root], depth = 0; level.length > 0; depth += 1) {
    const budget = isInput && depth === 1 ? BODY_BUDGET : BUDGET
    const deeper: SchemaNode[] = []
    for (const node of level) {
      const nested = nesting.get(node) as number
      const isAlwaysShown = node === root || (isInput && nested === 1 && node.source.properties !== undefined)
      const left = nested > MAX_DEPTH ? 0 : budget - spent
      const room = isAlwaysShown ? Infinity : left
      const cost = room > 0 ? costOf(graph, node, uses, room) : Infinity
      if (cost > room) continue
      spent += cost
      expanded.add(node)
      for (const child of graph.structureOf(node).children) {
        const target = child.node.aliased ?? child.node
        if (target.isPlain) continue
        const count = uses.get(target) ?? 0
        uses.set(target, count + 1)
        if (count > 0) continue
        nesting.set(target, nested + 1)
        if (IN_PLACE.has(child.keyword)) level.push(target)
        else deeper.push(target)
      }
    }
    level = deeper
  }
  return { uses, expanded }
}
