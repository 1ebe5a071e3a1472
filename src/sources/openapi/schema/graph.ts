import { remember } from '../../../base/lazy.ts'
import type { JsonObject } from '../../../json/value.ts'
import { flagOf } from '../document/dialect.ts'
import type { Flattener } from './flatten.ts'
import { annotations, isNullable, leafKeywords } from './keywords.ts'
import { type SchemaNode, type Structure, sizeOf } from './node.ts'
import { hasStructure, StructureReader } from './structure.ts'
import { declaredTypes } from './types.ts'

const LARGEST_PLAIN = 200

/** Converts a document's schemas for arguments, each of them once. */
export class SchemaGraph {
  readonly #nodes = new WeakMap<JsonObject, SchemaNode>()
  readonly #flattener: Flattener
  readonly #structures: StructureReader

  constructor(flattener: Flattener) {
    this.#flattener = flattener
    this.#structures = new StructureReader(flattener, (one) => this.nodeOf(one))
  }

  #createNode(keywords: JsonObject, source: JsonObject, core: JsonObject, aliased?: SchemaNode): SchemaNode {
    const size = sizeOf(keywords)
    return {
      name: undefined,
      keywords,
      size,
      openSize: keywords.enum ? size - sizeOf({ enum: keywords.enum }) : size,
      isPlain: size <= LARGEST_PLAIN && !keywords.enum && !hasStructure(source),
      isNullable: isNullable(source) && !aliased?.isNullable,
      isHidden: flagOf(source.readOnly) ?? aliased?.isHidden ?? false,
      aliased,
      source,
      core,
      structure: undefined,
    }
  }

  nodeOf(schema: unknown): SchemaNode {
    const { core, notes, name } = this.#flattener.unwrap(schema)
    const node = remember(this.#nodes, core, () => {
      const source = this.#flattener.flatten(core)
      const keywords = leafKeywords(source, (message) => this.#flattener.warn(message, core))
      return this.#createNode(keywords, source, core)
    })
    node.name ??= name
    if (!notes) return node
    return this.#createNode(annotations(notes, declaredTypes(node.source)), notes, core, node)
  }

  structureOf(node: SchemaNode): Structure {
    node.structure ??= this.#structures.read(node)
    return node.structure
  }
}
