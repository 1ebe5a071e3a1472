import { messageOf } from '../../../base/error.ts'
import { remember } from '../../../base/lazy.ts'
import { arrayOf, isObject, type JsonObject, objectOf } from '../../../json/value.ts'
import type { Description } from '../document/description.ts'
import { MAX_HOPS, referenceName } from '../document/references.ts'
import { alternativesOf, mergeParts } from './merge.ts'
import { needsRepair, repair } from './repair.ts'
import { type ShowSubtypes, subtypeFinder } from './subtypes.ts'

const CONSTRAINTS = new Set(
  `type enum const format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
  items prefixItems contains minItems maxItems uniqueItems properties patternProperties additionalProperties
  propertyNames required dependentRequired minProperties maxProperties anyOf oneOf not if discriminator
  contentEncoding contentMediaType`.split(/\s+/),
)

const ANYTHING: JsonObject = {}
const NOTHING: JsonObject = { not: {} }

/** A schema seen through the references and one-member `allOf`s that merely annotate it. */
interface Unwrapped {
  core: JsonObject
  /** The annotations met on the way, the outermost winning. */
  notes?: JsonObject
  /** The name of the last reference followed. */
  name?: string
}

function constrains(schema: JsonObject): boolean {
  for (const key in schema) if (CONSTRAINTS.has(key)) return true
  return false
}

function isAnnotation(member: unknown): member is JsonObject {
  return isObject(member) && member.$ref === undefined && member.allOf === undefined && !constrains(member)
}

/** Adds the schema's annotations to the notes, where they have none of that name yet. */
function withNotesOf(schema: JsonObject, given: JsonObject | undefined): JsonObject | undefined {
  let notes = given
  for (const key in schema) {
    if (CONSTRAINTS.has(key) || key === '$ref' || key === 'allOf' || key === '__proto__') continue
    notes ??= {}
    notes[key] ??= schema[key]
  }
  return notes
}

function asSchema(source: unknown): JsonObject {
  if (isObject(source)) return source
  return source === false ? NOTHING : ANYTHING
}

/** Reads one document's schemas a level at a time, with references followed and `allOf` merged. */
export class Flattener {
  readonly description: Description
  readonly showSubtypes: ShowSubtypes
  readonly #flattened = new WeakMap<JsonObject, JsonObject>()
  readonly #repairs = new Map<JsonObject, JsonObject>()
  readonly #names = new Map<string, string>()
  readonly #warned = new Map<unknown, Set<string>>()
  /** Before OpenAPI 3.1, keywords beside a `$ref` constrain nothing. */
  readonly #ignoresSiblings: boolean

  constructor(description: Description) {
    this.description = description
    this.#ignoresSiblings = Number(description.version) < 3.1
    this.showSubtypes = subtypeFinder(this)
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
    let core = asSchema(source)
    let notes: JsonObject | undefined
    let name: string | undefined
    for (let next = this.#aliased(core), hops = 0; next; next = this.#aliased(next), hops += 1) {
      if (hops > MAX_HOPS) {
        this.warn('A schema is left open, as its references go round in a circle. Point them at a schema.', core)
        return { core: ANYTHING }
      }
      if (typeof core.$ref === 'string') name = remember(this.#names, core.$ref, referenceName.bind(null, core.$ref))
      notes = withNotesOf(core, notes)
      for (const member of arrayOf(core.allOf).toReversed()) {
        if (isAnnotation(member)) notes = withNotesOf(member, notes)
      }
      core = next
    }
    return { core: this.#repaired(core), notes, name }
  }

  #repaired(schema: JsonObject): JsonObject {
    if (!needsRepair(schema)) return schema
    return remember(this.#repairs, schema, () => repair(schema, this.description.references))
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
    if (schema.$ref === undefined && schema.allOf === undefined) return this.#repaired(schema)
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
