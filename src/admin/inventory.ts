import { VERSION } from '../base/package.ts'
import { headersIn } from '../base/template.ts'
import { DISCOVERY_DEFINITIONS } from '../builtin/discovery-definitions.ts'
import type { Catalog } from '../core/catalog.ts'
import { Refusal } from '../core/refusal.ts'
import { printJson } from '../json/value.ts'
import { unlessBroken } from '../sources/openapi/broken.ts'
import { type Definition, firstLine } from '../sources/openapi/definition.ts'
import { callerOf } from '../sources/openapi/describe.ts'
import type { Tool } from '../sources/openapi/tool.ts'
import type { Observed } from './observed.ts'
import type { Overview, ServerView, ToolRow, ToolView } from './views.ts'

export function callerHeadersOf({ apis }: Catalog): string[] {
  const templates = apis.flatMap(({ backend: { options } }) => [
    options.base_url ?? [],
    ...Object.values(options.headers),
  ])
  return [...new Set(templates.flatMap(headersIn))]
}

export function overviewOf({ live, url }: Observed, startedAt: number): Overview {
  const { site, config } = live.state
  const servers = Array.from(
    site.endpoints.values(),
    ({ path, gate, server: { name, catalog } }): ServerView => ({
      name,
      title: catalog.apis.map(({ description }) => description.title).join(', '),
      path,
      url: url && (config.listen.public_url ?? url) + path,
      toolCount: catalog.tools.size,
      isSearched: catalog.discovery !== undefined,
      access: gate.isPublic || !gate.hasAccessControl ? 'open' : gate.issuer ? 'oauth' : 'key',
      callerHeaders: callerHeadersOf(catalog),
    }),
  )
  const lastReload = live.lastReload && { at: live.lastReload.at.getTime(), problems: live.lastReload.problems }
  return { version: VERSION, startedAt, lastReload, servers }
}

function searchToolsOf({ discovery }: Catalog): readonly Definition[] {
  return discovery ? DISCOVERY_DEFINITIONS : []
}

function searchRow({ name, description }: Definition): ToolRow {
  return { name, summary: firstLine(description), tags: [] }
}

function operationRow({ name, description, operation: { method, path, tags } }: Tool): ToolRow {
  return { name, summary: firstLine(description), route: { method, path }, tags }
}

export function toolRows(catalog: Catalog): ToolRow[] {
  const operations = [...catalog.tools.values()].filter(({ name }) => !catalog.discovery?.has(name))
  return [...searchToolsOf(catalog).map(searchRow), ...operations.map(operationRow)]
}

function described(definition: Definition): Pick<ToolView, 'description' | 'isReadOnly' | 'definition' | 'size'> {
  const text = printJson(definition)
  const { description, annotations } = definition
  return { description, isReadOnly: annotations.readOnlyHint, definition: text, size: Buffer.byteLength(text) }
}

export function toolView(catalog: Catalog, name: string): ToolView {
  const searchTool = searchToolsOf(catalog).find((one) => one.name === name)
  if (searchTool) return { ...searchRow(searchTool), ...described(searchTool), scopes: [] }
  const tool = catalog.tools.get(name)
  if (!tool) throw new Refusal('not_found', 'This server has no such tool.')
  const definition = unlessBroken(tool, () => tool.definition)
  if (!definition) throw new Refusal('not_found', 'This operation is skipped, as its schemas cannot be converted.')
  const { api, operation, scopes, settings } = tool
  const via = catalog.discovery && !settings.pinned ? callerOf(tool) : undefined
  return { ...operationRow(tool), ...described(definition), scopes, api: api.name, operationId: operation.id, via }
}
