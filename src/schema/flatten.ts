import { messageOf } from '../base/error.ts'
import { arrayOf, isObject, type JsonObject, objectOf, stringOf } from '../base/json.ts'
import { remember } from '../base/lazy.ts'
import type { Description } from '../openapi/description.ts'
import { referenceName } from '../openapi/references.ts'
import { alternativesOf, mergeParts } from './merge.ts'

const CONSTRAINTS = new Set(
  `type enum const format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
  items prefixItems contains minItems maxItems uniqueItems properties patternProperties additionalProperties
  propertyNames required dependentRequired minProperties maxProperties anyOf oneOf not if discriminator
  contentEncoding contentMediaType`.split(/\s+/),
)

const ANYTHING: JsonObject = {}
const NOTHING: JsonObject = { not: {} }

/** A schema seen through the references and one-member `allOf`s that merely annotate it. */
export interface Unwrapped {
  core: JsonObject
  /** The annotations met on the way, the outermost winning. */
  notes?: JsonObject
  /** The name of the last reference followed. */
  name?: string
}

function constrains(schema: JsonObject): boolean {
  return Object.keys(schema).some((key) => CONSTRAINTS.has(key))
}

function isAnnotation(member: unknown): member is JsonObject {
  return isObject(member) && member.$ref === undefined && member.allOf === undefined && !constrains(member)
}

function annotationsOf(schema: JsonObject): JsonObject {
  const isNote = (key: string): boolean => !CONSTRAINTS.has(key) && key !== '$ref' && key !== 'allOf'
  return Object.fromEntries(Object.entries(schema).filter(([key]) => isNote(key)))
}

function asSchema(source: unknown): JsonObject {
  return isObject(source) ? source : source === false ? NOTHING : ANYTHING
}

/** Reads one document's schemas a level at a time, with references followed and `allOf` merged. */
export class Flattener {
  readonly description: Description
  readonly #flattened = new WeakMap<JsonObject, JsonObject>()
  readonly #warned = new Map<unknown, Set<string>>()
  /** Before OpenAPI 3.1, keywords beside a `$ref` constrain nothing. */
  readonly #ignoresSiblings: boolean

  constructor(description: Description) {
    this.description = description
    this.#ignoresSiblings = Number(description.version) < 3.1
  }

  warn(message: string, node: unknown): void {
    const messages = remember(this.#warned, node, () => new Set<string>())
    if (!messages.has(message)) this.description.diagnostics.push({ severity: 'warning', message, nodes: [node] })
    messages.add(message)
  }

  #follow(schema: JsonObject, reference: string): JsonObject {
    try {
      return asSchema(this.description.references.target(reference))
    } catch (error) {
      this.warn(`A schema is left open. ${messageOf(error)}`, schema)
      return ANYTHING
    }
  }

  /** The one schema that this one stands for, if it adds nothing but annotations. */
  #aliased(schema: JsonObject): JsonObject | undefined {
    if (typeof schema.$ref === 'string') {
      const isAlias = this.#ignoresSiblings || (schema.allOf === undefined && !constrains(schema))
      return isAlias ? this.#follow(schema, schema.$ref) : undefined
    }
    if (!Array.isArray(schema.allOf) || constrains(schema)) return undefined
    const members = schema.allOf.filter((member) => !isAnnotation(member))
    return members.length === 1 ? asSchema(members[0]) : undefined
  }

  unwrap(source: unknown): Unwrapped {
    const unwrapped: Unwrapped = { core: asSchema(source) }
    const seen: JsonObject[] = []
    for (let next = this.#aliased(unwrapped.core); next; next = this.#aliased(next)) {
      const { core } = unwrapped
      if (seen.includes(core)) return { core: ANYTHING }
      seen.push(core)
      const reference = stringOf(core.$ref)
      if (reference !== undefined) unwrapped.name = referenceName(reference)
      if (reference === undefined || Object.keys(core).length > 1) {
        const layers = [...arrayOf(core.allOf).filter(isAnnotation), annotationsOf(core), unwrapped.notes]
        unwrapped.notes = Object.fromEntries(layers.flatMap((layer) => Object.entries(layer ?? {})))
      }
      unwrapped.core = next
    }
    return unwrapped
  }

  /** The schemas that apply together with this one, and last of all itself. */
  partsOf(source: unknown, seen = new Set<JsonObject>()): JsonObject[] {
    const { core, notes } = this.unwrap(source)
    if (seen.has(core)) return []
    seen.add(core)
    const referred = typeof core.$ref === 'string' ? [this.#follow(core, core.$ref)] : []
    const inherited = [...referred, ...arrayOf(core.allOf)].flatMap((member) => this.partsOf(member, seen))
    return notes ? [...inherited, core, notes] : [...inherited, core]
  }

  /** One object with the schema's keywords. Its subschemas are still as the document has them. */
  flatten(source: unknown): JsonObject {
    const schema = asSchema(source)
    if (schema.$ref === undefined && schema.allOf === undefined) return schema
    return remember(this.#flattened, schema, () => {
      const { core, notes } = this.unwrap(schema)
      if (core !== schema) return notes ? { ...this.flatten(core), ...notes } : this.flatten(core)
      const parts = this.partsOf(schema)
      // A subtype extends a parent that lists it as an alternative; that choice has been made already.
      const isOpenChoice = (choice: unknown[]): boolean => !choice.some((one) => parts.includes(this.unwrap(one).core))
      return mergeParts(parts, isOpenChoice)
    })
  }

  /** The schema and, at any depth, the alternatives that it offers for the same value. */
  variantsOf(source: unknown): JsonObject[] {
    const variants = new Set([this.flatten(source)])
    for (const variant of variants) {
      for (const alternative of alternativesOf(variant).flat()) variants.add(this.flatten(alternative))
    }
    return [...variants]
  }

  /** Every property that the schema or one of its alternatives declares; the first declaration wins. */
  propertiesOf(source: unknown): Map<string, unknown> {
    const properties = new Map<string, unknown>()
    for (const variant of this.variantsOf(source)) {
      for (const [name, schema] of Object.entries(objectOf(variant.properties))) {
        if (!properties.has(name)) properties.set(name, schema)
      }
    }
    return properties
  }
}
