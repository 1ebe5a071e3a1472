import { LRUCache } from 'lru-cache'
import { FerruleError } from '../base/error.ts'
import type { JsonObject } from '../base/json.ts'
import { lazy, remember } from '../base/lazy.ts'
import { didYouMean } from '../base/suggest.ts'
import { clip } from '../base/text.ts'
import { escapeWire, toWire } from '../base/wire.ts'
import { compileFixedValidation } from '../request/validate.ts'
import type { Select } from '../result/reshape.ts'
import { jsonResult, structuredResult, type ToolResult } from '../result/tool-result.ts'
import { jsonSchemaOf, type Schemas, successesOf } from '../schema/schemas.ts'
import { shapeOf } from '../schema/shape.ts'
import { firstLine } from './definition.ts'
import {
  CALL_READ,
  CALL_WRITE,
  DEFAULT_LIMIT,
  DESCRIBE,
  DISCOVERY_DEFINITIONS,
  MAX_LIMIT,
  SEARCH,
} from './discovery-definitions.ts'
import type { Searchable, SearchIndex } from './search/index.ts'
import { type CallContext, failureResult, type Tool } from './tool.ts'

type Entry = Searchable & { tool: Tool }

const MAX_SELECTS = 200

function entryOf(tool: Tool): Entry {
  const { method, path, tags, deprecated, parameters, summary, description } = tool.operation
  const own = tool.settings.description
  const texts = own === undefined ? { summary, description } : { summary: firstLine(own), description: own }
  return {
    tool,
    name: tool.name,
    method,
    path,
    tags,
    deprecated,
    parameterNames: parameters.map(({ name }) => name),
    ...texts,
  }
}

function callerOf(tool: Tool): string {
  return tool.isReadOnly ? CALL_READ : CALL_WRITE
}

function answerOf({ operation, api, settings }: Tool): string {
  if (settings.select) return 'a part of the answer, chosen by the operator'
  const [success = operation.responses[0]] = successesOf(operation)
  const schema = jsonSchemaOf(success)
  if (schema !== undefined) return shapeOf(api.schemas.flattener, schema)
  return success?.content.map(({ type }) => type).join(', ') || 'no body is described'
}

/** Search, describe and the two call tools, over one server's operations. */
export class Discovery {
  readonly #tools: ReadonlyMap<string, Tool>
  readonly #maxResultSize: number
  readonly #validations: Map<string, () => (args: JsonObject) => JsonObject>
  readonly #selects = new LRUCache<string, Select>({ max: MAX_SELECTS })
  readonly index: () => Promise<SearchIndex<Entry>>

  constructor(tools: ReadonlyMap<string, Tool>, maxResultSize: number, schemas: Schemas, maxJsonDepth: number) {
    this.#tools = tools
    this.#maxResultSize = maxResultSize
    this.#validations = new Map(
      DISCOVERY_DEFINITIONS.map(({ name, inputSchema }) => [
        name,
        lazy(() => compileFixedValidation(inputSchema, schemas, maxJsonDepth)),
      ]),
    )
    this.index = lazy(async () =>
      (await import('./search/index.ts')).buildSearchIndex(Array.from(tools.values(), entryOf)),
    )
  }

  has(name: string): boolean {
    return this.#validations.has(name)
  }

  async call(name: string, given: JsonObject, context: CallContext): Promise<ToolResult> {
    context.toolName = name
    try {
      const args = (this.#validations.get(name) as () => (args: JsonObject) => JsonObject)()(given)
      if (name === SEARCH) return await this.#search(args, context)
      if (name === DESCRIBE) return this.#describe(args.name as string, context)
      return await this.#callOperation(name, args, context)
    } catch (error) {
      return failureResult(error)
    }
  }

  async #search(args: JsonObject, { permit }: CallContext): Promise<ToolResult> {
    const limit = Math.min(Number(args.limit ?? DEFAULT_LIMIT), MAX_LIMIT)
    const found = (await this.index()).search(args.query as string, limit, ({ tool }) => permit.may(tool))
    const tools = found.map(({ name, method, path, tool }) => ({
      name,
      method,
      path,
      summary: firstLine(tool.description),
    }))
    const note =
      tools.length === 0 ? 'Nothing matched. Try other words for the action and the kind of thing.' : undefined
    const json = toWire({ tools, note })
    return structuredResult(json, escapeWire(json))
  }

  #unknown(name: string, { permit }: CallContext): FerruleError {
    const visible = [...this.#tools.values()].filter((tool) => permit.may(tool)).map((tool) => tool.name)
    const remedy = didYouMean(name, visible) || ` Find one with ${SEARCH}.`
    return new FerruleError('invalid_usage', `There is no operation named ${JSON.stringify(clip(name, 80))}.${remedy}`)
  }

  #describe(name: string, context: CallContext): ToolResult {
    const tool = this.#tools.get(name)
    if (!tool || !context.permit.may(tool)) throw this.#unknown(name, context)
    const { description, operation, signature } = tool
    const { method, path } = operation
    const described = toWire({
      name,
      method,
      path,
      callWith: callerOf(tool),
      description,
      inputSchema: signature.inputSchema,
      returns: answerOf(tool),
    })
    return jsonResult(described)
  }

  async #callOperation(via: string, args: JsonObject, context: CallContext): Promise<ToolResult> {
    const tool = this.#tools.get(args.name as string)
    if (!tool) throw this.#unknown(args.name as string, context)
    tool.assertPermitted(context)
    if (callerOf(tool) !== via) {
      const kind = tool.isReadOnly ? 'only reads' : 'may change data'
      throw new FerruleError(
        'invalid_usage',
        `"${tool.name}" ${kind}, so nothing was sent. Call it with ${callerOf(tool)}.`,
      )
    }
    const expression = (args.select as string | undefined)?.trim()
    const select = expression ? (this.#selects.get(expression) ?? (await this.#compileSelect(expression))) : undefined
    const maxSize = tool.isReadOnly ? this.#maxResultSize : undefined
    return tool.call((args.arguments as JsonObject | undefined) ?? {}, context, { select, maxSize })
  }

  async #compileSelect(expression: string): Promise<Select> {
    const { compileSelect } = await import('../result/select/index.ts')
    return remember(this.#selects, expression, () => compileSelect(expression))
  }
}
