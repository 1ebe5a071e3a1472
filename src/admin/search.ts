import { Cancellation } from '../base/cancellation.ts'
import { remember } from '../base/lazy.ts'
import { SEARCH } from '../builtin/definitions.ts'
import { searchTool } from '../builtin/search-tool.ts'
import type { BuiltinLimits } from '../builtin/tool.ts'
import type { Catalog } from '../core/catalog.ts'
import type { Tool } from '../core/tool.ts'
import { wireToBytes } from '../json/wire.ts'
import type { Endpoint } from '../transport/snapshot.ts'
import { type GatewayParts, operatorEndpointOf } from './gateway-parts.ts'
import { toolRows } from './inventory.ts'
import type { ToolRow } from './views.ts'

const MOST_RANKED = 50

/** For the servers that list their tools, and so have no search of their own. */
const searches = new WeakMap<Catalog, Tool>()

/** What `search_tools` answers. It is run by itself, so that typing leaves no calls in the log. */
async function rankedNames({ server, gate }: Endpoint, limits: BuiltinLimits, query: string): Promise<string[]> {
  const { builtins, tools } = server.catalog
  const search = builtins.get(SEARCH) ?? remember(searches, server.catalog, () => searchTool({ tools, limits }))
  const prepared = await search.prepare({ query, limit: MOST_RANKED })
  const { structured } = await prepared.run({
    server,
    caller: gate.operator,
    headers: {},
    cancellation: new Cancellation(),
  })
  const found: { name: string }[] = structured ? JSON.parse(wireToBytes(structured).toString()).tools : []
  return found.map(({ name }) => name)
}

/** The tools as an agent's search ranks them, then those that merely contain each word, as a word half typed does. */
export async function searchTools(gateway: GatewayParts, server: string, query: string): Promise<ToolRow[]> {
  const endpoint = await operatorEndpointOf(gateway, server)
  const rows = toolRows(endpoint.server.catalog)
  if (!query.trim()) return rows
  const byName = new Map(rows.map((row) => [row.name, row]))
  const words = query.toLowerCase().trim().split(/\s+/)
  const has = (...texts: unknown[]): boolean => words.every((word) => texts.join(' ').toLowerCase().includes(word))
  const found = new Set([
    ...rows.filter(({ name }) => name === query.trim()),
    ...(await rankedNames(endpoint, gateway.reloader.snapshot.config.limits, query)).flatMap(
      (name) => byName.get(name) ?? [],
    ),
    ...rows.filter(({ name }) => has(name)),
    ...rows.filter(({ name, summary, route, tags }) => has(name, summary, route?.method, route?.path, tags)),
  ])
  return [...found]
}
