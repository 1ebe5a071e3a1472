import { arrayOf, isObject, type JsonObject, objectOf } from '../base/json.ts'
import { remember } from '../base/lazy.ts'
import { flagOf } from '../openapi/dialect.ts'
import { exactCondition } from './condition.ts'
import type { Flattener } from './flatten.ts'
import { annotations, type Direction, isNullable, leafKeywords } from './keywords.ts'
import { isLinear } from './matcher.ts'
import { alternativesOf } from './merge.ts'
import { type SchemaNode, type Structure, sizeOf } from './node.ts'
import { portablePattern } from './pattern.ts'
import type { ShowSubtypes } from './subtypes.ts'
import { declaredTypes, likelyTypes } from './types.ts'

const ANYTHING = {}
/** Validators nest the code for each alternative within that for the last, until the stack ends. */
const MOST_ALTERNATIVES = 800
const LARGEST_PLAIN = 200
const SCALAR_TYPES = new Set<unknown>(['string', 'integer', 'number', 'boolean'])

/** Most schemas are plain scalars. What one says of properties or items applies to none of its values. */
function hasStructure(source: JsonObject): boolean {
  return !SCALAR_TYPES.has(source.type) || Boolean(source.not ?? source.if) || alternativesOf(source).length > 0
}

/** Converts a document's schemas for one direction, each of them once. */
export class SchemaGraph {
  readonly #nodes = new Map<JsonObject, SchemaNode>()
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

  #createNode(keywords: JsonObject, source: JsonObject, core: JsonObject, aliased?: SchemaNode): SchemaNode {
    const size = sizeOf(keywords)
    return {
      name: undefined,
      keywords,
      size,
      openSize: keywords.enum ? size - sizeOf({ enum: keywords.enum }) : size,
      isPlain: size <= LARGEST_PLAIN && !keywords.enum && !hasStructure(source),
      isNullable: isNullable(source) && !aliased?.isNullable,
      isHidden: flagOf(source[this.#hiddenBy]) ?? aliased?.isHidden ?? false,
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
      const keywords = leafKeywords(source, this.#direction, (message) => this.#flattener.warn(message, core))
      return this.#createNode(keywords, source, core)
    })
    node.name ??= name
    if (!notes) return node
    return this.#createNode(annotations(notes, this.#direction, declaredTypes(node.source)), notes, core, node)
  }

  structureOf(node: SchemaNode): Structure {
    if (node.structure) return node.structure
    const structure: Structure = { keywords: {}, size: 0, children: [] }
    if (hasStructure(node.source)) {
      const choices = this.#showSubtypes(node.core, alternativesOf(node.source))
      this.#addProperties(structure, node.source, choices.length > 0)
      this.#addOtherProperties(structure, node.source, choices.length > 0)
      this.#addItems(structure, node.source)
      this.#addChoices(structure, node.source, choices)
      this.#addConditions(structure, node.source)
      structure.size = sizeOf(structure.keywords)
    }
    node.structure = structure
    return structure
  }

  #add({ children }: Structure, keyword: string, schema: unknown, key?: string | number): void {
    children.push({ keyword, key, node: this.nodeOf(schema) })
  }

  #addProperties({ keywords, children }: Structure, source: JsonObject, hasChoices: boolean): void {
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
    const isClosed = source.additionalProperties === false && !source.patternProperties && !hasChoices
    for (const key of required) {
      const isImpossible = isClosed && !Object.hasOwn(objectOf(source.properties), key)
      if (isImpossible)
        this.#flattener.warn(
          `"${key}" is required but not allowed, so it is not required. Declare it.`,
          source.required,
        )
      if (isImpossible || hidden.has(key)) required.delete(key)
    }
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
    const [first = [], ...others] = choices.filter(({ length }) => length <= MOST_ALTERNATIVES)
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
