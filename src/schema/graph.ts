import { arrayOf, isObject, type JsonObject, objectOf } from '../base/json.ts'
import { remember } from '../base/lazy.ts'
import { flagOf } from '../openapi/dialect.ts'
import { exactCondition } from './condition.ts'
import type { Flattener } from './flatten.ts'
import { annotations, type Direction, isNullable, leafKeywords } from './keywords.ts'
import { alternativesOf } from './merge.ts'
import { isLinear, portablePattern } from './pattern.ts'
import type { ShowSubtypes } from './subtypes.ts'
import { declaredTypes, likelyTypes } from './types.ts'

/** A schema in portable terms, shared by every tool that reaches it. The graph may have cycles. */
export interface SchemaNode {
  /** The document's name for it, if it has one. */
  name?: string
  keywords: JsonObject
  isNullable: boolean
  /** Whether a property with this schema is left out: `readOnly` in an input, `writeOnly` in an output. */
  isHidden: boolean
  /** The node that this one annotates, when it is no more than that. */
  aliased?: SchemaNode
  /** The flattened source, from which the structure is read when some tool has room for it. */
  source: JsonObject
  core: JsonObject
  structure?: Structure
}

export interface Structure {
  /** The keywords that make sense only beside the children. */
  keywords: JsonObject
  children: Child[]
}

export interface Child {
  keyword: string
  /** A property's name, or a place in a list. */
  key?: string | number
  node: SchemaNode
}

const ANYTHING = {}

/** Converts a document's schemas for one direction, each of them once. */
export class SchemaGraph {
  readonly #nodes = new WeakMap<JsonObject, SchemaNode>()
  readonly #flattener: Flattener
  readonly #showSubtypes: ShowSubtypes
  readonly #direction: Direction
  readonly #hiddenBy: string

  constructor(flattener: Flattener, showSubtypes: ShowSubtypes, direction: Direction) {
    this.#flattener = flattener
    this.#showSubtypes = showSubtypes
    this.#direction = direction
    this.#hiddenBy = direction === 'input' ? 'readOnly' : 'writeOnly'
  }

  nodeOf(schema: unknown): SchemaNode {
    const { core, notes, name } = this.#flattener.unwrap(schema)
    const node = remember(this.#nodes, core, (): SchemaNode => {
      const source = this.#flattener.flatten(core)
      const keywords = leafKeywords(source, this.#direction, (message) => this.#flattener.warn(message, core))
      return {
        keywords,
        isNullable: isNullable(source),
        isHidden: flagOf(source[this.#hiddenBy]) ?? false,
        source,
        core,
      }
    })
    node.name ??= name
    if (!notes) return node
    return {
      keywords: annotations(notes, this.#direction, declaredTypes(node.source)),
      isNullable: isNullable(notes) && !node.isNullable,
      isHidden: flagOf(notes[this.#hiddenBy]) ?? node.isHidden,
      aliased: node,
      source: notes,
      core,
    }
  }

  structureOf(node: SchemaNode): Structure {
    if (node.structure) return node.structure
    const structure: Structure = { keywords: {}, children: [] }
    const choices = this.#showSubtypes(node.core, alternativesOf(node.source))
    this.#addProperties(structure, node.source)
    this.#addOtherProperties(structure, node.source, choices.length > 0)
    this.#addItems(structure, node.source)
    this.#addChoices(structure, node.source, choices)
    this.#addConditions(structure, node.source)
    node.structure = structure
    return structure
  }

  #add({ children }: Structure, keyword: string, schema: unknown, key?: string | number): void {
    children.push({ keyword, key, node: this.nodeOf(schema) })
  }

  #addProperties({ keywords, children }: Structure, source: JsonObject): void {
    const hidden = new Set<string>()
    if (isObject(source.properties)) {
      keywords.properties = {}
      for (const key of Object.keys(source.properties)) {
        const node = this.nodeOf(source.properties[key])
        // The clients' validators find `constructor` and its kin on every object, and then refuse it.
        if (node.isHidden || (this.#direction === 'output' && key in Object.prototype)) hidden.add(key)
        else children.push({ keyword: 'properties', key, node })
      }
    }
    const required = new Set(arrayOf(source.required).map(String))
    for (const key of hidden) required.delete(key)
    if (required.size > 0) keywords.required = [...required]
  }

  #addOtherProperties(structure: Structure, source: JsonObject, hasChoices: boolean): void {
    const { additionalProperties: others, propertyNames } = source
    const isInput = this.#direction === 'input'
    let isEveryNameKnown = !hasChoices || others !== false
    for (const [written, schema] of Object.entries(objectOf(source.patternProperties))) {
      const pattern = isInput ? portablePattern(written) : undefined
      if (pattern !== undefined && isLinear(pattern)) this.#add(structure, 'patternProperties', schema, pattern)
      else isEveryNameKnown = false
    }
    if (isInput && isObject(propertyNames)) this.#add(structure, 'propertyNames', propertyNames)
    if (!isEveryNameKnown) return
    if (isObject(others)) this.#add(structure, 'additionalProperties', others)
    else if (others === true || (others === false && isInput)) structure.keywords.additionalProperties = others
  }

  #addItems(structure: Structure, source: JsonObject): void {
    const isInput = this.#direction === 'input'
    const isOldTuple = Array.isArray(source.items)
    const leading = arrayOf(isOldTuple ? source.items : source.prefixItems)
    const rest = isOldTuple ? source.additionalItems : source.items
    // The two generations of clients read a tuple differently, so an output promises nothing about one.
    if (leading.length > 0 && !isInput) return
    for (const [index, schema] of leading.entries()) this.#add(structure, 'prefixItems', schema, index)
    if (rest === false) structure.keywords.maxItems = leading.length
    if (isObject(rest)) this.#add(structure, 'items', rest)
    else if (isInput && likelyTypes(source).includes('array')) structure.keywords.items = {}
    if (isObject(source.contains) && source.minContains !== 0) this.#add(structure, 'contains', source.contains)
  }

  /** An alternative that leads back here without descending into the value would never finish validating. */
  #unlessCircular(schema: unknown, source: JsonObject): unknown {
    const cores = new Set([this.#flattener.unwrap(schema).core])
    for (const core of cores) {
      const flat = this.#flattener.flatten(core)
      if (flat === source) return ANYTHING
      const inPlace = [...this.#showSubtypes(core, alternativesOf(flat)).flat(), flat.then, flat.else]
      for (const next of inPlace) if (next) cores.add(this.#flattener.unwrap(next).core)
    }
    return schema
  }

  /** `oneOf` becomes `anyOf`: real alternatives overlap, and APIs take values that match several. */
  #addChoices(structure: Structure, source: JsonObject, choices: unknown[][]): void {
    const [first = [], ...others] = choices
    for (const [index, schema] of first.entries()) {
      this.#add(structure, 'anyOf', this.#unlessCircular(schema, source), index)
    }
    for (const [index, anyOf] of others.entries()) {
      this.#add(structure, 'allOf', this.#unlessCircular({ anyOf }, source), index)
    }
  }

  #addConditions(structure: Structure, source: JsonObject): void {
    const not = exactCondition(source.not)
    if (not) structure.keywords.not = not
    const condition = exactCondition(source.if)
    const branches = condition ? ['then', 'else'].filter((keyword) => isObject(source[keyword])) : []
    if (branches.length > 0) structure.keywords.if = condition
    for (const keyword of branches) this.#add(structure, keyword, this.#unlessCircular(source[keyword], source))
  }
}
