import { shortName, uniqueName } from '../../base/names.ts'
import type { Features, ListName, Requester } from '../../core/features.ts'
import type { InputRequired } from '../../core/input.ts'
import type { ApiTool, Source, SourceTool, ToolOptions } from '../../core/source.ts'
import { headersIn } from '../../core/template.ts'
import type { CallContext } from '../../core/tool.ts'
import type { PersonalCredential } from '../../credentials/personal.ts'
import { digestOf } from '../../json/digest.ts'
import type { Member } from '../../json/members.ts'
import { type JsonObject, objectOf } from '../../json/value.ts'
import { mendTool } from './definition.ts'
import { forward } from './forward.ts'
import { type Listing, readList } from './listing.ts'
import { McpTool } from './tool.ts'
import type { Upstream } from './upstream.ts'

export interface ListedTool extends SourceTool {
  readonly id: string
  readonly definition: JsonObject
}

/** After this, a caller gets the list as the gateway last read it. */
const LIVE_LIST_MS = 5000

/** MCP allows dots and 128 characters, which model APIs refuse. A name that needs no change has first claim on it. */
function nameTools(definitions: readonly JsonObject[]): ListedTool[] {
  const byId = new Map(definitions.map((definition) => [definition.name as string, definition]))
  const fitting = (id: string): string => shortName(id.replace(/[^\w-]/gu, '_') || 'tool')
  const taken = new Set([...byId.keys()].filter((id) => fitting(id) === id))
  const changed = [...byId.keys()].filter((id) => !taken.has(id)).sort()
  const names = new Map(changed.map((id) => [id, uniqueName(fitting(id), taken)]))
  return Array.from(byId, ([id, written]) => {
    const definition = mendTool(written)
    const name = names.get(id) ?? id
    const isReadOnly = objectOf(definition.annotations).readOnlyHint === true
    const sharedName = name === fitting(id) ? undefined : fitting(id)
    return { name, sharedName, id, tags: [], isReadOnly, definition, digest: (): string => digestOf(written) }
  })
}

/** An MCP server, as one reading of its lists describes it. */
export class McpSource implements Source, Features {
  readonly title: string
  readonly about: string
  readonly tools: readonly ListedTool[]
  readonly callerHeaders: readonly string[]
  readonly features: Features = this
  readonly capabilities: JsonObject
  readonly lists: Listing['lists']
  readonly digest: string
  readonly protocol: string
  readonly notifier: Upstream
  readonly #warnings: string[]

  constructor(upstream: Upstream, { title, instructions, capabilities, lists, protocol, warnings }: Listing) {
    this.title = title
    this.about = instructions
    this.tools = nameTools(lists.tools ?? [])
    this.callerHeaders = Object.values(upstream.config.headers).flatMap(headersIn)
    this.capabilities = capabilities
    this.lists = lists
    this.digest = digestOf({ ...lists, tools: undefined })
    this.protocol = protocol
    this.notifier = upstream
    this.#warnings = warnings
  }

  get personalCredentials(): readonly PersonalCredential[] {
    return this.notifier.credentials.personal
  }

  get sessions(): number {
    return this.notifier.openSessions
  }

  createTool(tool: ListedTool, options: ToolOptions): ApiTool {
    return new McpTool(this.notifier, tool, options)
  }

  /** A caller who has no session yet would see what the gateway saw, so none is opened just to list. */
  async list(name: ListName, call: Requester): Promise<readonly JsonObject[]> {
    const upstream = this.notifier
    const known = this.lists[name]
    const isOpen = upstream.connections.find(upstream.keyOf(call))?.session !== undefined
    if (known && !isOpen && !upstream.credentials.variesByCaller) return known
    return readList(upstream, name, call, Math.min(LIVE_LIST_MS, upstream.listTimeout)).catch(
      (error) => known ?? Promise.reject(error),
    )
  }

  request(method: string, params: JsonObject, call: CallContext): Promise<readonly Member[] | InputRequired> {
    return forward(this.notifier, { method, params, isRepeatable: true }, call)
  }

  checkCaller(): void {}

  assertCanSend(): void {}

  mask(text: string, tokens: readonly string[]): string {
    return this.notifier.credentials.masker.text(text, tokens)
  }

  warnings(): string[] {
    return this.#warnings
  }

  /** Its sessions belong to its loader, and outlive a change of its lists. */
  async close(): Promise<void> {}
}
