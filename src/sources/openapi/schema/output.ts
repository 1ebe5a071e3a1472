import { remember } from '../../../base/lazy.ts'
import { arrayOf, isObject, type JsonObject, mapValues, objectOf } from '../../../json/value.ts'
import { assemble } from './assemble.ts'
import type { Flattener } from './flatten.ts'
import { OutputGraph, type OutputMode } from './output-graph.ts'
import { declaredTypes } from './types.ts'

/** The key of `structuredContent` that holds what is not the body. */
export const HTTP_KEY = '_http'

const HTTP_PROPERTY = { description: 'From the gateway: what the answer held besides this body, or in its place.' }

/** `_http` is declared only where the schema would otherwise refuse it. */
function admittingHttp(schema: JsonObject): JsonObject {
  const properties = objectOf(schema.properties)
  if (schema.additionalProperties || HTTP_KEY in properties) schema.properties = { ...properties, _http: HTTP_PROPERTY }
  if (Array.isArray(schema.required)) schema.required = schema.required.filter((name) => name !== HTTP_KEY)
  return schema
}

/** One document's output schemas, in one mode. */
export class OutputSchemas {
  readonly #flattener: Flattener
  readonly #graph: OutputGraph
  readonly #widenings = new WeakMap<JsonObject, WeakMap<JsonObject, JsonObject>>()
  readonly #schemas = new WeakMap<JsonObject, JsonObject>()

  constructor(flattener: Flattener, mode: OutputMode) {
    this.#flattener = flattener
    this.#graph = new OutputGraph(flattener, mode)
  }

  /**
   * Only an object with properties of its own is a promise that a client can bind to. `others` are the schemas of the
   * operation's other successful answers.
   */
  of(source: unknown, others: unknown[]): JsonObject | undefined {
    const { core } = this.#flattener.unwrap(source)
    const hasProperties = isObject(core.properties) && Object.keys(core.properties).length > 0
    const isObjectAlone = declaredTypes(core).every((type) => type === 'object' || type === 'null')
    if (!hasProperties || !isObjectAlone || this.#isWrappedInAllOf(source)) return undefined
    const root = others.reduce<JsonObject>((sum, other) => this.#widened(sum, this.#flattener.unwrap(other).core), core)
    return remember(this.#schemas, root, () => admittingHttp(assemble(this.#graph, this.#graph.nodeOf([root]), false)))
  }

  /** A schema with the same properties that an object of the other schema fits too. */
  #widened(core: JsonObject, other: JsonObject): JsonObject {
    if (other === core) return core
    return remember(
      remember(this.#widenings, core, () => new WeakMap<JsonObject, JsonObject>()),
      other,
      () => {
        const { additionalProperties: _, ...own } = this.#flattener.flatten(core)
        const theirs = this.#flattener.propertiesOf(other)
        const alsoRequired = arrayOf(this.#flattener.flatten(other).required)
        return {
          ...own,
          properties: mapValues(objectOf(own.properties), (schema, name) =>
            theirs.has(name) ? { anyOf: [schema, theirs.get(name)] } : schema,
          ),
          required: arrayOf(own.required).filter((name) => alsoRequired.includes(name)),
        }
      },
    )
  }

  #isWrappedInAllOf(source: unknown): boolean {
    const { allOf, properties } = this.#flattener.description.references.resolve(source)
    return allOf !== undefined && properties === undefined
  }
}
