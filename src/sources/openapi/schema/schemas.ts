import { remember } from '../../../base/lazy.ts'
import { isJsonType } from '../../../base/media-type.ts'
import type { JsonObject } from '../../../json/value.ts'
import type { Description } from '../document/description.ts'
import type { Operation, Response } from '../document/operation.ts'
import { assemble } from './assemble.ts'
import { Flattener } from './flatten.ts'
import { SchemaGraph } from './graph.ts'
import { OutputSchemas } from './output.ts'
import type { OutputMode } from './output-graph.ts'

/** Kubernetes declares a `Status` for a deletion, but gives the object itself while that is still being deleted. */
const DELETED_OBJECT = { properties: { status: {} } }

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
  readonly #graph: SchemaGraph
  readonly #outputs = new Map<OutputMode, OutputSchemas>()

  constructor(description: Description) {
    this.flattener = new Flattener(description)
    this.#graph = new SchemaGraph(this.flattener)
  }

  /** The schema of a tool's arguments, from each argument's schema in the document's terms. */
  inputSchema(properties: JsonObject, required: string[]): JsonObject {
    const graph = this.#graph
    return { ...assemble(graph, graph.nodeOf({ properties }), true), required }
  }

  outputSchema(operation: Operation, mode: OutputMode = 'auto'): JsonObject | undefined {
    const successes = successesOf(operation)
    const isBodyless = ({ status, content }: Response): boolean => content.length === 0 || /^20[45]$/.test(status)
    if (operation.method === 'HEAD' || successes.some(isBodyless)) return undefined
    const outputs = remember(this.#outputs, mode, () => new OutputSchemas(this.flattener, mode))
    const [first, ...others] = successes.map(jsonSchemaOf)
    if (operation.node['x-kubernetes-action'] === 'delete') others.push(DELETED_OBJECT)
    return outputs.of(first, others.filter(Boolean))
  }
}
