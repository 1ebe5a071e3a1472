import { remember } from '../../../base/lazy.ts'
import { clip } from '../../../base/text.ts'
import { arrayOf, isObject, type JsonObject, objectOf, stringOf } from '../../../json/value.ts'
import { flagOf } from '../document/dialect.ts'
import type { Flattener } from './flatten.ts'
import { isNullable, isRounded } from './keywords.ts'
import { alternativesOf } from './merge.ts'
import { type Child, type SchemaNode, type Structure, sizeOf } from './node.ts'
import { declaredTypes } from './types.ts'

/** `strict` keeps `required`, and admits null only where it is declared or a property is optional. */
export type OutputMode = 'auto' | 'strict'

const LARGEST_PLAIN = 200
const LONGEST_VALUE_LIST = 1000

/** Generators that have no union types leave the other type to the description. */
const NAMES_ANOTHER_TYPE = /\b(will|may|can|could) (also )?be an? (array|list|object|dict)/i

/** Stands for a value that may be anything, as opposed to a list of types. */
const UNTYPED = undefined

function hasProperties(schema: JsonObject): boolean {
  return Object.keys(objectOf(schema.properties)).length > 0
}

/** Whether the schema says that there may be properties besides those that it names. */
function isMap({ additionalProperties, patternProperties }: JsonObject): boolean {
  return additionalProperties === true || isObject(additionalProperties) || isObject(patternProperties)
}

function ownTypes(schema: JsonObject): string[] | undefined {
  const types = declaredTypes(schema)
  const isScalar = !types.includes('object') && !types.includes('array')
  if (isScalar && NAMES_ANOTHER_TYPE.test(stringOf(schema.description) ?? '')) return UNTYPED
  return types.length > 0 ? types : UNTYPED
}

/** An alternative beside which the others promise nothing. */
function admitsAnything(schema: JsonObject): boolean {
  const isOpen = ['additionalProperties', 'items', 'enum', 'const'].every((keyword) => !(keyword in schema))
  const admitsObjects = ownTypes(schema)?.includes('object') ?? true
  return isOpen && admitsObjects && !hasProperties(schema) && !schema.required && alternativesOf(schema).length === 0
}

function declaresNull(schema: JsonObject): boolean {
  return isNullable(schema) || arrayOf(schema.enum).includes(null) || declaredTypes(schema).includes('null')
}

function knownValues(variants: JsonObject[]): string | undefined {
  const values = variants.flatMap((variant) => ('const' in variant ? [variant.const] : arrayOf(variant.enum)))
  if (values.length === 0 || isRounded(values)) return undefined
  const texts = new Set(values.map((value) => stringOf(value) || JSON.stringify(value)))
  return `Known values: ${clip([...texts].join(', '), LONGEST_VALUE_LIST)}.`
}

function describedBy(...sentences: (string | undefined)[]): JsonObject {
  const description = sentences.flatMap((sentence) => sentence?.trim() || []).join(' ')
  return description ? { description } : {}
}

function descriptionOf(schema: JsonObject | undefined): string | undefined {
  return stringOf(schema?.description)
}

function createNode(keywords: JsonObject, core: JsonObject, rest: Partial<SchemaNode>): SchemaNode {
  const size = sizeOf(keywords)
  return {
    name: undefined,
    keywords,
    size,
    openSize: size,
    isPlain: false,
    isNullable: false,
    isHidden: false,
    aliased: undefined,
    source: core,
    core,
    structure: undefined,
    ...rest,
  }
}

/**
 * Converts the schemas of a document's answers to what they say of shape: types, properties and items. Alternatives are
 * merged, so a node stands for a set of schemas, and a value that fits any of them fits the node.
 */
export class OutputGraph {
  readonly #flattener: Flattener
  readonly #isStrict: boolean
  readonly #ids = new Map<JsonObject, number>()
  readonly #nodes = new Map<unknown, SchemaNode>()
  readonly #coresOfNodes = new Map<SchemaNode, JsonObject[]>()

  constructor(flattener: Flattener, mode: OutputMode) {
    this.#flattener = flattener
    this.#isStrict = mode === 'strict'
  }

  /** The lists from each of which a value matches one. A discriminator's subtypes count as alternatives. */
  #choicesOf(core: JsonObject): JsonObject[][] {
    const flattener = this.#flattener
    const choices = flattener.showSubtypes(core, alternativesOf(flattener.flatten(core)))
    return choices.map((choice) => choice.map((one) => flattener.unwrap(one).core))
  }

  /** The schemas and all their alternatives, flattened. */
  #variantsOf(cores: JsonObject[]): JsonObject[] {
    const reached = new Set(cores)
    for (const core of reached) for (const alternative of this.#choicesOf(core).flat()) reached.add(alternative)
    return Array.from(reached, (core) => this.#flattener.flatten(core))
  }

  /** The types of all the alternatives together, unless one of them has none. */
  #typesOf(cores: JsonObject[]): string[] | undefined {
    const types = new Set<string>()
    const reached = new Set(cores)
    for (const core of reached) {
      const schema = this.#flattener.flatten(core)
      const own = ownTypes(schema)
      const [choice] = this.#choicesOf(core)
      // Generators write a bare `type: object` for a value of any type, and above alternatives of any type.
      const isBare = own?.includes('object') && !hasProperties(schema) && !isMap(schema)
      if (own && !isBare) for (const type of own) types.add(type)
      else if (choice) for (const alternative of choice) reached.add(alternative)
      else return UNTYPED
    }
    if (types.has('number')) types.delete('integer')
    return types.size > 0 ? [...types] : UNTYPED
  }

  /** The names that every alternative requires. */
  #requiredOf(cores: JsonObject[], known = new Map<JsonObject, string[]>()): string[] {
    const lists = cores.flatMap((core) => {
      const schema = this.#flattener.flatten(core)
      if (ownTypes(schema)?.includes('object') === false) return []
      if (!known.has(core)) {
        const own = arrayOf(schema.required).map(String)
        // Alternatives may lead back here.
        known.set(core, own)
        known.set(core, [...own, ...this.#choicesOf(core).flatMap((choice) => this.#requiredOf(choice, known))])
      }
      return [new Set(known.get(core))]
    })
    return [...(lists[0] ?? [])].filter((name) => lists.every((list) => list.has(name)))
  }

  #merged(cores: JsonObject[]): SchemaNode {
    const variants = this.#variantsOf(cores)
    const types = this.#typesOf(cores)
    const admitsNull = !this.#isStrict || variants.some(declaresNull)
    const all = types && [...types.filter((type) => type !== 'null'), ...(admitsNull ? ['null'] : [])]
    const keywords = {
      ...(all && { type: all.length === 1 ? all[0] : all }),
      ...describedBy(variants.map(descriptionOf).find(Boolean), knownValues(variants)),
    }
    const isLeaf = !variants.some((variant) => variant.items || hasProperties(variant) || isMap(variant))
    const node = createNode(keywords, cores[0] as JsonObject, {
      isPlain: isLeaf && sizeOf(keywords) <= LARGEST_PLAIN && !variants.some((variant) => variant.required),
      isNullable: admitsNull,
    })
    this.#coresOfNodes.set(node, cores)
    return node
  }

  /** The node for a value that fits one of these schemas. */
  nodeOf(schemas: unknown[], isOptional = false): SchemaNode {
    const unwrapped = schemas.map((schema) => this.#flattener.unwrap(schema))
    const cores = [...new Set(unwrapped.map(({ core }) => core))]
    const idOf = (core: JsonObject): number => remember(this.#ids, core, () => this.#ids.size)
    const key = cores.length === 1 ? cores[0] : cores.map(idOf).sort().join()
    const node = remember(this.#nodes, key, () => this.#merged(cores))
    node.name ??= unwrapped[0]?.name
    const notes = unwrapped.flatMap((one): JsonObject[] => (one.notes ? [one.notes] : []))
    const addsNull = !node.isNullable && (isOptional || notes.some(isNullable))
    const keywords = describedBy(notes.map(descriptionOf).find(Boolean))
    if (!addsNull && !keywords.description) return node
    return createNode(keywords, node.core, { aliased: node, isNullable: addsNull })
  }

  structureOf(node: SchemaNode): Structure {
    node.structure ??= this.#read(this.#coresOfNodes.get(node) as JsonObject[])
    return node.structure
  }

  #read(cores: JsonObject[]): Structure {
    const variants = this.#variantsOf(cores)
    const hasCommonProperties = cores.every((core) => hasProperties(this.#flattener.flatten(core)))
    if (!hasCommonProperties && variants.some(admitsAnything)) return { keywords: {}, size: 0, children: [] }
    const declared = new Map<string, unknown[]>()
    for (const variant of variants) {
      for (const [name, schema] of Object.entries(objectOf(variant.properties))) {
        remember(declared, name, () => []).push(schema)
      }
    }
    const isWriteOnly = (schema: unknown): boolean => flagOf(this.#flattener.flatten(schema).writeOnly) === true
    // The clients' validators find `constructor` and its kin on every object, and then refuse it.
    const isHidden = (name: string): boolean => name in Object.prototype || !!declared.get(name)?.every(isWriteOnly)
    // They do not agree on whether the empty key is missing.
    const required = this.#isStrict ? this.#requiredOf(cores).filter((name) => name && !isHidden(name)) : []

    const children: Child[] = []
    const maps = variants.filter(isMap)
    const valuesOf = (map: JsonObject): unknown => (map.patternProperties ? true : map.additionalProperties)
    for (const [key, schemas] of declared) {
      if (isHidden(key)) continue
      // An alternative that says it has other properties may have this one among them.
      const inMaps = maps
        .filter(
          (map) => !Object.hasOwn(objectOf(map.properties), key) && !map.oneOf && !map.anyOf && !map.discriminator,
        )
        .map(valuesOf)
      children.push({ keyword: 'properties', key, node: this.nodeOf([...schemas, ...inMaps], !required.includes(key)) })
    }
    const keywords: JsonObject = children.length > 0 ? { properties: {} } : {}
    if (required.length > 0) keywords.required = required

    const isOpen = (variant: JsonObject): boolean => hasProperties(variant) && !('additionalProperties' in variant)
    const others = maps.map(valuesOf)
    if (others.length > 0 && others.every(isObject) && children.length === declared.size && !variants.some(isOpen)) {
      children.push({ keyword: 'additionalProperties', key: undefined, node: this.nodeOf(others, true) })
    }
    const lists = variants.filter((variant) => variant.items || variant.prefixItems || this.#isOpenList(variant))
    // The two generations of clients read a tuple differently, so nothing is said of one.
    if (lists.length > 0 && lists.every((list) => isObject(list.items) && !list.prefixItems)) {
      children.push({ keyword: 'items', key: undefined, node: this.nodeOf(lists.map((list) => list.items)) })
    }
    return { keywords, size: sizeOf(keywords), children }
  }

  #isOpenList(schema: JsonObject): boolean {
    return declaredTypes(schema).includes('array') && alternativesOf(schema).length === 0
  }
}
