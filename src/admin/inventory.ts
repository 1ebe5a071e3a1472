import { VERSION } from '../base/package.ts'
import { callToolFor } from '../builtin/definitions.ts'
import type { Catalog } from '../core/catalog.ts'
import { Refusal } from '../core/refusal.ts'
import { type ApiTool, firstLine } from '../core/source.ts'
import type { Definition, Tool } from '../core/tool.ts'
import { printJson } from '../json/value.ts'
import type { Observed } from './observed.ts'
import type { Overview, ServerView, ToolRow, ToolView } from './views.ts'

export function callerHeadersOf({ apis }: Catalog): string[] {
  return [...new Set(apis.flatMap(({ source }) => source.callerHeaders))]
}

export function overviewOf({ reloader, url }: Observed, startedAt: number): Overview {
  const { endpoints, config } = reloader.snapshot
  const servers = Array.from(
    endpoints.values(),
    ({ path, gate, server: { name, catalog } }): ServerView => ({
      name,
      title: catalog.apis.map(({ source }) => source.title).join(', '),
      path,
      url: url && (config.listen.public_url ?? url) + path,
      toolCount: catalog.tools.size,
      isSearched: catalog.isSearched,
      access: gate.isPublic || !gate.hasAccessControl ? 'open' : gate.issuer ? 'oauth' : 'key',
      callerHeaders: callerHeadersOf(catalog),
    }),
  )
  const lastReload = reloader.reloadedAt && { at: reloader.reloadedAt.getTime(), problems: reloader.status.problems }
  return { version: VERSION, startedAt, lastReload, servers }
}

function builtinRow({ name, description }: Tool): ToolRow {
  return { name, summary: firstLine(description), tags: [] }
}

function apiRow(tool: ApiTool): ToolRow {
  const { route, tags } = tool.origin
  return { ...builtinRow(tool), route: route && { method: route.method, path: route.path }, tags: [...tags] }
}

export function toolRows({ tools, builtins }: Catalog): ToolRow[] {
  const reachable = [...tools.values()].filter(({ name }) => !builtins.has(name))
  return [...Array.from(builtins.values(), builtinRow), ...reachable.map(apiRow)]
}

function described({ description, isReadOnly, scopes }: Tool, definition: Definition): Omit<ToolView, keyof ToolRow> {
  const text = printJson(definition)
  return { description, isReadOnly, scopes, definition: text, size: Buffer.byteLength(text) }
}

export function toolView(catalog: Catalog, name: string): ToolView {
  const builtin = catalog.builtins.get(name)
  if (builtin) return { ...builtinRow(builtin), ...described(builtin, builtin.definition()) }
  const tool = catalog.tools.get(name)
  if (!tool) throw new Refusal('not_found', 'This server has no such tool.')
  const definition = tool.unlessBroken(() => tool.definition())
  if (!definition) throw new Refusal('not_found', 'This operation is skipped, as its schemas cannot be converted.')
  const via = catalog.isSearched && !tool.settings.pinned ? callToolFor(tool) : undefined
  return { ...apiRow(tool), ...described(tool, definition), api: tool.api.name, operationId: tool.origin.id, via }
}
