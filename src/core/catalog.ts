import { LRUCache } from 'lru-cache'
import type { ErrorAt } from '../base/error.ts'
import type { ReceivedHeaders } from '../base/http.ts'
import { remember } from '../base/lazy.ts'
import { forEachPaced } from '../base/pace.ts'
import { didYouMean } from '../base/suggest.ts'
import { clip } from '../base/text.ts'
import { Discovery } from '../builtin/discovery.ts'
import { DISCOVERY_DEFINITIONS } from '../builtin/discovery-definitions.ts'
import { instructionsFor } from '../builtin/instructions.ts'
import type { ShownRequest } from '../credentials/mask.ts'
import type { JsonObject } from '../json/value.ts'
import { toWire, type Wire, wireArray } from '../json/wire.ts'
import type { Api } from '../sources/openapi/api.ts'
import { unlessBroken } from '../sources/openapi/broken.ts'
import type { CallContext, Tool } from '../sources/openapi/tool.ts'
import type { Permit } from './permissions.ts'
import { Refusal } from './refusal.ts'
import type { ToolResult } from './result.ts'
import { type Drawing, drawTools } from './selection.ts'

export type { ToolResult }

interface CatalogOptions extends Drawing {
  discovery: 'auto' | 'list' | 'search'
  instructions?: string
  max_result_size: number
}

const MOST_LISTED = { tools: 100, bytes: 200_000 }
const MAX_CACHED_LISTS = 16

/** One server's tools. It never changes; a reload builds another. */
export class Catalog {
  readonly tools: ReadonlyMap<string, Tool>
  readonly apis: readonly Api[]
  readonly instructions: string
  /** Present when the list holds the four search tools instead of the operations. */
  readonly discovery: Discovery | undefined
  readonly #listed: Tool[]
  readonly #scoped: Tool[]
  /** By which of the scoped tools a caller sees. */
  readonly #lists = new LRUCache<string, Promise<Wire>>({ max: MAX_CACHED_LISTS })

  constructor(tools: ReadonlyMap<string, Tool>, apis: Api[], options: CatalogOptions, isSearch: boolean) {
    const { schemas, maxJsonDepth } = apis[0] as Api
    this.tools = tools
    this.apis = apis
    this.instructions = options.instructions ?? instructionsFor(apis, isSearch)
    this.discovery = isSearch ? new Discovery(tools, options.max_result_size, schemas, maxJsonDepth) : undefined
    this.#listed = [...tools.values()].filter(
      ({ name, settings }) => !isSearch || (settings.pinned && !this.discovery?.has(name)),
    )
    this.#scoped = this.#listed.filter(({ scopes }) => scopes.length > 0)
  }

  /** The array of definitions that a caller sees, written once for all who see the same. */
  list(permit: Permit): Promise<Wire> {
    const view = `view ${this.#scoped.map((tool) => Number(permit.may(tool))).join('')}`
    return remember(this.#lists, view, async () => {
      const definitions = this.discovery ? DISCOVERY_DEFINITIONS.map(toWire) : []
      await forEachPaced(this.#listed, (tool) => {
        const definition = permit.may(tool) && unlessBroken(tool, () => toWire(tool.definition))
        if (definition) definitions.push(definition)
      })
      return wireArray(definitions)
    })
  }

  /** Does ahead of time what would hold up the first call or search. */
  async warmUp(): Promise<void> {
    const [first] = this.tools.values()
    if (first) unlessBroken(first, () => first.prepare())
    await this.discovery?.index()
  }

  /** Refuses a request whose headers would point one of the APIs somewhere that it may not go. */
  checkCaller(headers: ReceivedHeaders): void {
    for (const { backend } of this.apis) backend.checkCaller(headers)
  }

  call(name: string, args: JsonObject, context: CallContext): Promise<ToolResult> {
    return this.discovery?.has(name)
      ? this.discovery.call(name, args, context)
      : this.#find(name, context).call(args, context)
  }

  /** The request that a call would send. Throws where the call would give an error. */
  preview(name: string, args: JsonObject, context: CallContext): ShownRequest {
    if (!this.discovery?.has(name)) return this.#find(name, context).preview(args, context)
    throw new Refusal('invalid_params', `${name} has no request of its own. Name the operation itself.`)
  }

  #find(name: string, context: CallContext): Tool {
    const tool = this.tools.get(name)
    if (tool) return tool
    const visible = [...this.tools.values()].filter((known) => context.permit.may(known))
    const names = [...visible, ...(this.discovery ? DISCOVERY_DEFINITIONS : [])].map((known) => known.name)
    throw new Refusal('invalid_params', `Unknown tool ${JSON.stringify(clip(name, 80))}.${didYouMean(name, names)}`)
  }
}

async function isTooLargeToList(tools: ReadonlyMap<string, Tool>): Promise<boolean> {
  if (tools.size > MOST_LISTED.tools) return true
  let bytes = 0
  await forEachPaced(tools.values(), (tool) => {
    if (bytes > MOST_LISTED.bytes) return
    bytes += unlessBroken(tool, () => toWire([tool.description, tool.signature.inputSchema]).length) ?? 0
  })
  return bytes > MOST_LISTED.bytes
}

export async function buildCatalog(
  options: CatalogOptions,
  apis: ReadonlyMap<string, Api>,
  errorAt: ErrorAt,
): Promise<Catalog> {
  const tools = await drawTools(options, apis, errorAt)
  const isSearch = options.discovery === 'auto' ? await isTooLargeToList(tools) : options.discovery === 'search'
  const served = Object.keys(options.apis).map((name) => apis.get(name) as Api)
  return new Catalog(tools, served, options, isSearch)
}
