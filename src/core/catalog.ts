import { hash } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import type { ReceivedHeaders } from '../base/http.ts'
import { lazy, remember } from '../base/lazy.ts'
import { forEachPaced, waitForSlice } from '../base/pace.ts'
import { didYouMean } from '../base/suggest.ts'
import { clip } from '../base/text.ts'
import type { JsonObject } from '../json/value.ts'
import { toWire, type Wire, wireArray } from '../json/wire.ts'
import type { Caller, Restrictions } from './caller.ts'
import { connectHint, formerConnectTool } from './connect-tool.ts'
import type { Provider, Requester } from './features.ts'
import type { Unmatched } from './patterns.ts'
import { Refusal } from './refusal.ts'
import type { ToolResult } from './result.ts'
import type { ApprovalGate, Audit } from './rules.ts'
import type { Api, ApiTool, SourceTool } from './source.ts'
import type { Telemetry } from './telemetry.ts'
import type { CallContext, Definition, Tool } from './tool.ts'
import { Uris } from './uris.ts'

/** An entry under `servers` in the config: one MCP server as agents see it. */
export interface Server {
  readonly name: string
  readonly catalog: Catalog
  readonly telemetry: Telemetry
  readonly audit?: Audit
  readonly approve: ApprovalGate
}

/** One of the gateway's own tools. */
export interface BuiltinTool extends Tool {
  /** Does ahead of time what its first call would wait for. */
  warmUp?(): Promise<unknown>
  /** What a caller who may not write gets in its place. */
  readonly readOnlyForm?: BuiltinTool
}

interface CatalogParts {
  runShortened?: (tool: ApiTool, args: JsonObject, call: CallContext) => Promise<ToolResult>
  apis: readonly Api[]
  tools: ReadonlyMap<string, ApiTool>
  unmatched: readonly Unmatched[]
  builtins: readonly BuiltinTool[]
  isSearched: boolean
  instructions: string
  providers: readonly Provider[]
  awaitsMcpSource: boolean
  forCaller?: (call: Requester) => Promise<Catalog>
}

const MAX_CACHED_LISTS = 16
const ANY_WRITE: Restrictions = { name: '', scopes: [], isReadOnly: false }

/** One server's tools. It never changes; a reload builds another. */
export class Catalog {
  readonly apis: readonly Api[]
  /** The tools of its APIs, by name. */
  readonly tools: ReadonlyMap<string, ApiTool>
  /** What its config names that matches nothing, but may be for an API that is not loaded. */
  readonly unmatched: readonly Unmatched[]
  /** The gateway's own, which win a clash of names. */
  readonly builtins: ReadonlyMap<string, BuiltinTool>
  /** Whether agents search for the tools of its APIs, of which the list then holds only the pinned. */
  readonly isSearched: boolean
  readonly instructions: string
  /** Present where long results are shortened. Runs an API's tool that an agent has called by its own name. */
  readonly runShortened: CatalogParts['runShortened']
  /** Its MCP sources. */
  readonly providers: readonly Provider[]
  /** Whether one of its MCP sources is not loaded. */
  readonly awaitsMcpSource: boolean
  readonly uris: Uris
  /** Present where a source is listed for each caller. Gives this catalog with the caller's own tools added. */
  readonly forCaller: CatalogParts['forCaller']
  readonly #listed: ApiTool[]
  readonly #scoped: ApiTool[]
  /** By whether a caller may write, and which of the scoped tools it sees. */
  readonly #lists = new LRUCache<string, Promise<Wire>>({ max: MAX_CACHED_LISTS })

  constructor({
    apis,
    tools,
    unmatched,
    builtins,
    isSearched,
    instructions,
    providers,
    awaitsMcpSource,
    forCaller,
    runShortened,
  }: CatalogParts) {
    this.apis = apis
    this.tools = tools
    this.unmatched = unmatched
    this.builtins = new Map(builtins.map((tool) => [tool.name, tool]))
    this.isSearched = isSearched
    this.instructions = instructions
    this.runShortened = runShortened
    this.providers = providers
    this.awaitsMcpSource = awaitsMcpSource
    this.uris = new Uris(providers)
    this.forCaller = forCaller
    this.#listed = [...tools.values()].filter(
      ({ name, settings }) => (!isSearched || settings.pinned) && !this.builtins.has(name),
    )
    this.#scoped = this.#listed.filter(({ scopes }) => scopes.length > 0)
  }

  async of(call: Requester): Promise<Catalog> {
    return this.forCaller?.(call) ?? this
  }

  builtinFor(name: string, caller: Caller): BuiltinTool | undefined {
    const tool = this.builtins.get(name)
    return tool?.readOnlyForm && !caller.may(tool) ? tool.readOnlyForm : tool
  }

  /** Throws a refusal, which suggests only names that the caller may see. */
  find(name: string, caller: Caller, hasBuiltins = true): Tool {
    const tool =
      ((hasBuiltins && this.builtinFor(name, caller)) || this.tools.get(name)) ?? formerConnectTool(name, this.apis)
    if (tool) return tool
    const visible = [...this.tools.values(), ...(hasBuiltins ? this.builtins.values() : [])].filter((known) =>
      caller.may(known),
    )
    const hint = didYouMean(
      name,
      visible.map((known) => known.name),
    )
    throw new Refusal(
      'invalid_params',
      `Unknown tool ${JSON.stringify(clip(name, 80))}.${hint}${connectHint(this.apis)}`,
      {
        reason: 'unknown_tool',
      },
    )
  }

  /** The array of definitions that a caller sees, written once for all who see the same. */
  list(caller: Caller, isLegacy = false): Promise<Wire> {
    const view = [ANY_WRITE, ...this.#scoped].map((tool) => Number(caller.may(tool))).join('')
    return remember(this.#lists, isLegacy && this.providers.length > 0 ? `legacy ${view}` : view, async () => {
      const definitions = [...this.builtins.keys()]
        .flatMap((name) => this.builtinFor(name, caller) ?? [])
        .filter((tool) => caller.may(tool))
        .map((tool) => toWire(tool.definition()))
      await forEachPaced(this.#listed, (tool) => {
        const definition = caller.may(tool) && tool.unlessBroken(() => toWire(this.#definitionOf(tool, isLegacy)))
        if (definition) definitions.push(definition)
      })
      return wireArray(definitions)
    })
  }

  readonly #digests = lazy(async (): Promise<[Tool, string][]> => {
    const digestOf = (tool: Tool): [Tool, string] => [tool, hash('sha256', toWire(tool.definition()), 'base64')]
    const digests = [...this.builtins.values()].flatMap((tool) => [tool, tool.readOnlyForm ?? []].flat()).map(digestOf)
    await forEachPaced(this.#listed, (tool) => tool.unlessBroken(() => digests.push(digestOf(tool))))
    return digests
  })

  /** The same for equal lists. Unlike the list itself, it is cheap to make and to keep for each of many callers. */
  async digestOfList(caller: Caller): Promise<string> {
    const digests = await this.#digests()
    await waitForSlice(this)
    return hash('sha256', digests.map(([tool, digest]) => (caller.may(tool) ? digest : '')).join(''))
  }

  #definitionOf(tool: ApiTool, isLegacy: boolean): Definition {
    const definition = tool.definition(isLegacy)
    return definition._meta ? { ...definition, _meta: this.uris.rewrite(tool.api.name, definition._meta) } : definition
  }

  /** Does ahead of time what would hold up the first call or search. */
  async warmUp(): Promise<void> {
    const [first] = this.tools.values()
    first?.unlessBroken(() => first.warmUp())
    for (const tool of this.builtins.values()) await tool.warmUp?.()
  }

  /** Refuses a request while no API is loaded, or if its headers would point one somewhere that it may not go. */
  checkCaller(headers: ReceivedHeaders): void {
    if (this.apis.length === 0) {
      throw new Refusal('unavailable', "None of this server's APIs is loaded yet.", { retryAfterSeconds: 5 })
    }
    for (const { source } of this.apis) source.checkCaller(headers)
  }

  /** Throws unless every tool has somewhere to send its calls. */
  assertCanSend(): void {
    const origins = new Map(this.apis.map((api): [Api, SourceTool[]] => [api, []]))
    for (const { api, origin } of this.tools.values()) origins.get(api)?.push(origin)
    for (const [{ source }, tools] of origins) source.assertCanSend(tools)
  }
}
