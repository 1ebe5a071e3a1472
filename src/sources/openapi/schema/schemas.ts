import { remember } from '../../../base/lazy.ts'
import { isJsonType } from '../../../base/media-type.ts'
import { isObject, type JsonObject } from '../../../json/value.ts'
import type { Description } from '../document/description.ts'
import type { Operation, Response } from '../document/operation.ts'
import { assemble } from './assemble.ts'
import { Flattener } from './flatten.ts'
import { SchemaGraph } from './graph.ts'
import type { Direction } from './keywords.ts'
import { declaredTypes } from './types.ts'
import { type Validator, validatorFactory } from './validator.ts'

/** The successful responses, the most telling first: 200, 201, other codes, then the range. */
export function successesOf({ responses }: Operation): Response[] {
  return responses.filter(({ status }) => status !== 'DEFAULT').sort((a, b) => (a.status < b.status ? -1 : 1))
}

/** The schema, as the document has it, of the JSON that a response carries. */
export function jsonSchemaOf(response: Response | undefined): unknown {
  return response?.content.find(({ type }) => isJsonType(type))?.schema
}

/** One document's schemas in portable form. */
export class Schemas {
  readonly flattener: Flattener
  readonly #graphs: Record<Direction, SchemaGraph>
  readonly #compilers = { input: validatorFactory('input'), output: validatorFactory('output') }
  readonly #outputs = new WeakMap<JsonObject, JsonObject>()
  readonly #validators = new WeakMap<JsonObject, Validator>()

  constructor(description: Description) {
    this.flattener = new Flattener(description)
    this.#graphs = {
      input: new SchemaGraph(this.flattener, 'input'),
      output: new SchemaGraph(this.flattener, 'output'),
    }
  }

  /** The schema of a tool's arguments, from each argument's schema in the document's terms. */
  inputSchema(properties: JsonObject, required: string[]): JsonObject {
    const graph = this.#graphs.input
    return { ...assemble(graph, graph.nodeOf({ properties }), true), required }
  }

  /** Only an object with properties of its own is a promise that a client can bind to. */
  outputSchema(operation: Operation): JsonObject | undefined {
    const successes = successesOf(operation)
    const isBodyless = ({ status, content }: Response): boolean => content.length === 0 || /^20[45]$/.test(status)
    if (operation.method === 'HEAD' || successes.some(isBodyless)) return undefined
    const source = jsonSchemaOf(successes[0])
    const { core } = this.flattener.unwrap(source)
    const hasProperties = isObject(core.properties) && Object.keys(core.properties).length > 0
    const isObjectAlone = declaredTypes(core).every((type) => type === 'object' || type === 'null')
    if (!hasProperties || !isObjectAlone || this.#isWrappedInAllOf(source)) return undefined
    const graph = this.#graphs.output
    return remember(this.#outputs, core, () => assemble(graph, graph.nodeOf(core), false))
  }

  #isWrappedInAllOf(source: unknown): boolean {
    const { allOf, properties } = this.flattener.description.references.resolve(source)
    return allOf !== undefined && properties === undefined
  }

  validator(schema: JsonObject, direction: Direction): Validator {
    return remember(this.#validators, schema, () => this.#compilers[direction](schema))
  }
}
