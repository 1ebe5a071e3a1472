import { arrayOf, isObject, type JsonObject, objectOf } from '../../../json/value.ts'
import { exactCondition } from './condition.ts'
import type { Flattener } from './flatten.ts'
import { isLinear } from './matcher.ts'
import { alternativesOf } from './merge.ts'
import { type SchemaNode, type Structure, sizeOf } from './node.ts'
import { portablePattern } from './pattern.ts'
import { likelyTypes } from './types.ts'

const ANYTHING = {}
/** Validators nest the code for each alternative within that for the last, until the stack ends. */
const MOST_ALTERNATIVES = 800
const SCALAR_TYPES = new Set<unknown>(['string', 'integer', 'number', 'boolean'])

/** Most schemas are plain scalars. What one says of properties or items applies to none of its values. */
export function hasStructure(source: JsonObject): boolean {
  return !SCALAR_TYPES.has(source.type) || Boolean(source.not ?? source.if) || alternativesOf(source).length > 0
}

/** Reads the keywords that hold subschemas, which `nodeOf` converts in their turn. */
export class StructureReader {
  readonly #flattener: Flattener
  readonly #nodeOf: (schema: unknown) => SchemaNode

  constructor(flattener: Flattener, nodeOf: (schema: unknown) => SchemaNode) {
    this.#flattener = flattener
    this.#nodeOf = nodeOf
  }

  read(node: SchemaNode): Structure {
    const structure: Structure = { keywords: {}, size: 0, children: [] }
    if (hasStructure(node.source)) {
      const choices = this.#flattener.showSubtypes(node.core, alternativesOf(node.source))
      const hidden = this.#addProperties(structure, node.source, choices.length > 0)
      this.#addOtherProperties(structure, node.source, choices.length > 0, hidden)
      this.#addItems(structure, node.source)
      this.#addChoices(structure, node.source, choices, hidden)
      this.#addConditions(structure, node.source)
      structure.size = sizeOf(structure.keywords)
    }
    return structure
  }

  #add({ children }: Structure, keyword: string, schema: unknown, key?: string | number): void {
    children.push({ keyword, key, node: this.#nodeOf(schema) })
  }

  /** Gives the names of those that it leaves out. */
  #addProperties({ keywords, children }: Structure, source: JsonObject, hasChoices: boolean): Set<string> {
    const hidden = new Set<string>()
    if (isObject(source.properties)) {
      keywords.properties = {}
      for (const key of Object.keys(source.properties)) {
        const node = this.#nodeOf(source.properties[key])
        if (node.isHidden) hidden.add(key)
        else children.push({ keyword: 'properties', key, node })
      }
    }
    const required = new Set(arrayOf(source.required).map(String))
    const isClosed = source.additionalProperties === false && !source.patternProperties && !hasChoices
    for (const key of hidden) required.delete(key)
    // Ajv notices that the empty key is missing only with `allErrors`, so clients would refuse what we accept.
    required.delete('')
    for (const key of isClosed ? required : []) {
      if (Object.hasOwn(objectOf(source.properties), key)) continue
      this.#flattener.warn(`"${key}" is required but not allowed, so it is not asked for. Declare it.`, source.required)
      required.delete(key)
    }
    if (required.size > 0) keywords.required = [...required]
    return hidden
  }

  #addOtherProperties(structure: Structure, source: JsonObject, hasChoices: boolean, hidden: Set<string>): void {
    const { additionalProperties: others, propertyNames } = source
    // An agent that writes back what it has read sends the read-only properties too.
    let isEveryNameKnown = others !== false || (!hasChoices && hidden.size === 0)
    for (const [written, schema] of Object.entries(objectOf(source.patternProperties))) {
      const pattern = portablePattern(written)
      if (pattern !== undefined && isLinear(pattern)) this.#add(structure, 'patternProperties', schema, pattern)
      else isEveryNameKnown = false
    }
    if (isObject(propertyNames)) this.#add(structure, 'propertyNames', propertyNames)
    if (!isEveryNameKnown) return
    if (isObject(others)) this.#add(structure, 'additionalProperties', others)
    else if (typeof others === 'boolean') structure.keywords.additionalProperties = others
  }

  #addItems(structure: Structure, source: JsonObject): void {
    const isOldTuple = Array.isArray(source.items)
    const leading = arrayOf(isOldTuple ? source.items : source.prefixItems)
    const rest = isOldTuple ? source.additionalItems : source.items
    for (const [index, schema] of leading.entries()) this.#add(structure, 'prefixItems', schema, index)
    if (rest === false) structure.keywords.maxItems = leading.length
    if (isObject(rest)) this.#add(structure, 'items', rest)
    else if (likelyTypes(source).includes('array')) structure.keywords.items = {}
    if (isObject(source.contains) && source.minContains !== 0) this.#add(structure, 'contains', source.contains)
  }

  /** An alternative that leads back here without descending into the value would never finish validating. */
  #unlessCircular(schema: unknown, source: JsonObject): unknown {
    const cores = new Set([this.#flattener.unwrap(schema).core])
    for (const core of cores) {
      const flat = this.#flattener.flatten(core)
      if (flat === source) return ANYTHING
      const inPlace = [...this.#flattener.showSubtypes(core, alternativesOf(flat)).flat(), flat.then, flat.else]
      for (const next of inPlace) if (next) cores.add(this.#flattener.unwrap(next).core)
    }
    return schema
  }

  /** An alternative that requires a hidden property is given its declaration, and so hides it too. */
  #hiding(alternative: unknown, source: JsonObject, hidden: Set<string>): unknown {
    if (hidden.size === 0) return alternative
    const { required, properties } = this.#flattener.flatten(alternative)
    const keys = [...hidden].filter(
      (key) => arrayOf(required).includes(key) && !Object.hasOwn(objectOf(properties), key),
    )
    if (keys.length === 0) return alternative
    const declared = objectOf(source.properties)
    return { allOf: [alternative], properties: Object.fromEntries(keys.map((key) => [key, declared[key]])) }
  }

  /** `oneOf` becomes `anyOf`: real alternatives overlap, and APIs take values that match several. */
  #addChoices(structure: Structure, source: JsonObject, choices: unknown[][], hidden: Set<string>): void {
    const [first = [], ...others] = choices.filter(({ length }) => length <= MOST_ALTERNATIVES)
    for (const [index, schema] of first.entries()) {
      this.#add(structure, 'anyOf', this.#hiding(this.#unlessCircular(schema, source), source, hidden), index)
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
