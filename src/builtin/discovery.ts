import { LRUCache } from 'lru-cache'
import { FerruleError } from '../base/error.ts'
import { lazy, remember } from '../base/lazy.ts'
import { didYouMean } from '../base/suggest.ts'
import { clip } from '../base/text.ts'
import { jsonResult, structuredResult, type ToolResult } from '../core/result.ts'
import type { JsonObject } from '../json/value.ts'
import { escapeWire, toWire } from '../json/wire.ts'
import { unlessBroken } from '../sources/openapi/broken.ts'
import { firstLine } from '../sources/openapi/definition.ts'
import { callerOf, describeTool } from '../sources/openapi/describe.ts'
import { compileFixedValidation, type Validate } from '../sources/openapi/request/validate.ts'
import type { Select } from '../sources/openapi/result/reshape.ts'
import type { Schemas } from '../sources/openapi/schema/schemas.ts'
import { type Searchable, searchableOf } from '../sources/openapi/searchable.ts'
import { type CallContext, failureResult, type Tool } from '../sources/openapi/tool.ts'
import { DEFAULT_LIMIT, DESCRIBE, DISCOVERY_DEFINITIONS, MAX_LIMIT, SEARCH } from './discovery-definitions.ts'
import type { SearchIndex } from './search/index.ts'

type Entry = Searchable & { tool: Tool }

const MAX_SELECTS = 200

/** Made one at a time, so that reading their bodies is paced along with the indexing. */
function* entriesOf(tools: Iterable<Tool>): Generator<Entry> {
  for (const tool of tools) {
    const searchable = unlessBroken(tool, () => searchableOf(tool.operation, tool.name, tool.api.schemas.flattener))
    const { description } = tool.settings
    const ownTexts = description === undefined ? {} : { summary: firstLine(description), description }
    if (searchable) yield { ...searchable, ...ownTexts, tool }
  }
}

/** Search, describe and the two call tools, over one server's operations. */
export class Discovery {
  readonly #tools: ReadonlyMap<string, Tool>
  readonly #maxResultSize: number
  readonly #validations: Map<string, () => Validate>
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
    this.index = lazy(async () => (await import('./search/index.ts')).buildSearchIndex(entriesOf(tools.values())))
  }

  has(name: string): boolean {
    return this.#validations.has(name)
  }

  async call(name: string, given: JsonObject, context: CallContext): Promise<ToolResult> {
    context.toolName = name
    try {
      const validation = this.#validations.get(name) as () => Validate
      const args = validation()(given)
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
    return jsonResult(toWire(describeTool(tool)))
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
    const { compileSelect } = await import('../json/select/index.ts')
    return remember(this.#selects, expression, () => compileSelect(expression))
  }
}
