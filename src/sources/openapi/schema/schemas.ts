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
import { likelyTypes } from './types.ts'
import { unfoldInput } from './unfold.ts'

/** Kubernetes declares a `Status` for a deletion, but gives the object itself while that is still being deleted. */
const DELETED_OBJECT = { properties: { status: {} } }

const SAYS_IT_LISTS = /^\s*(lists? all|(get|return|retrieve|fetch)s? (an?|the) (list|array) of)\b/i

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

  /** The same with nothing cut to fit a list of tools. */
  unfoldedInput(properties: JsonObject, required: string[]): JsonObject {
    return { ...unfoldInput(this.#graph, this.#graph.nodeOf({ properties })), type: 'object', required }
  }

  outputSchema(operation: Operation, mode: OutputMode = 'auto'): JsonObject | undefined {
    const successes = successesOf(operation)
    const isBodyless = ({ status, content }: Response): boolean => content.length === 0 || /^20[45]$/.test(status)
    if (operation.method === 'HEAD' || successes.some(isBodyless)) return undefined
    const outputs = remember(this.#outputs, mode, () => new OutputSchemas(this.flattener, mode))
    const [first, ...others] = successes.map(jsonSchemaOf)
    if (mode === 'auto' && this.#declaresItemForList(operation, first)) return undefined
    if (operation.node['x-kubernetes-action'] === 'delete') others.push(DELETED_OBJECT)
    return outputs.of(first, others.filter(Boolean))
  }

  /** A common slip: a read says that it gives a list, but declares one item, with no property that could hold a list. */
  #declaresItemForList({ method, summary, description }: Operation, schema: unknown): boolean {
    if (method !== 'GET' || !SAYS_IT_LISTS.test(summary || description)) return false
    return [...this.flattener.propertiesOf(schema).values()].every((property) => {
      const types = likelyTypes(this.flattener.flatten(property))
      return types.length > 0 && !types.includes('array') && !types.includes('object')
    })
  }
}
