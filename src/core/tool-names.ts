// How a server names the tools of its APIs, and which entries under `tools` apply to each.
import { FerruleError } from '../base/error.ts'
import { lazy } from '../base/lazy.ts'
import { shortName, uniqueName } from '../base/names.ts'
import type { Api, ApiTool, Naming, SourceTool, ToolSettings } from './source.ts'

/** A tool that a server's patterns select. */
export interface Selected extends Naming {
  api: Api
  origin: SourceTool
  prefix: string
}

export function routeOf({ route }: SourceTool): string | undefined {
  return route && `${route.method} ${route.path}`
}

/** What a tool is, whatever it is called here. */
function identityOf(tool: SourceTool): string | undefined {
  return routeOf(tool) ?? tool.id
}

/** Throws if a served name would lead to another operation while its own still exists. */
export function assertNamesStay(api: Api, selected: readonly SourceTool[], served: readonly ApiTool[]): void {
  if (served[0]?.api.source === api.source) return
  const existing = new Set(api.source.tools.map(identityOf))
  const holders = new Map(selected.map((tool) => [tool.name, identityOf(tool)]))
  for (const { name, origin } of served) {
    const [was, is] = [identityOf(origin), holders.get(origin.name)]
    if (is === undefined || is === was || !existing.has(was)) continue
    const remedy = `Give ${is} ${origin.route ? 'an operationId' : 'a name'} of its own, or restart to let the name move.`
    throw new FerruleError('invalid_document', `The name "${name}" would move from ${was} to ${is}. ${remedy}`, {
      at: api.name,
    })
  }
}

/**
 * Throws if a restricted tool has lost its name. Otherwise the entry or rule that names it would be an error, but while
 * another API is not loaded, it would be taken for one of that API's.
 */
export function assertRestrictedStay(apis: readonly Api[], served: Iterable<ApiTool>): void {
  const namesIn = new Map(
    apis.map(({ name, source }) => [name, lazy(() => new Set(source.tools.map((tool) => tool.name)))]),
  )
  for (const { name, api, origin, settings, isRuled } of served) {
    if (!isRuled && Object.keys(restrictionsIn(settings)).length === 0) continue
    if (namesIn.get(api.name)?.().has(origin.name) ?? true) continue
    const message = `The restricted tool "${name}" is gone or renamed. This waits until the server's other APIs have loaded.`
    throw new FerruleError('invalid_document', message, { at: api.name })
  }
}

/**
 * Names tools beside those whose names are `taken`. A name that is shared gets its API's in front, for every tool
 * alike, so that the order of the APIs decides nothing.
 */
export function giveNames(tools: readonly Selected[], taken: Set<string>): void {
  const clashing = new Set<string>()
  for (const { wanted } of tools) (taken.has(wanted) ? clashing : taken).add(wanted)
  for (const tool of tools) {
    if (clashing.has(tool.wanted)) tool.given = uniqueName(`${tool.api.name}_${tool.wanted}`, taken)
  }
}

/** The keys under `tools` that are a tool's own, and those whose restrictions it takes on if it has no entry. */
export function keysOf(tool: Selected, names: ReadonlySet<string>): { own: string[]; related: string[] } {
  const { api, origin, prefix, wanted, given } = tool
  const qualified = `${api.name}_${origin.name}`
  const shared = origin.sharedName ? [shortName(prefix + origin.sharedName), `${api.name}_${origin.sharedName}`] : []
  return { own: names.has(qualified) ? [given] : [given, qualified], related: [wanted, qualified, ...shared] }
}

/** The settings among these that make a tool harder to call, or show less of its answer. */
export function restrictionsIn({ scopes, rate_limit, select, read_only }: ToolSettings): ToolSettings {
  return {
    ...(scopes && { scopes }),
    ...(rate_limit && { rate_limit }),
    ...(select && { select }),
    ...(read_only === false && { read_only }),
  }
}

/** Several entries as one, which needs the scopes of all. */
export function mergeSettings(entries: readonly ToolSettings[]): ToolSettings {
  if (entries.length < 2) return entries[0] ?? {}
  return Object.assign({}, ...entries, { scopes: [...new Set(entries.flatMap(({ scopes }) => scopes ?? []))] })
}
