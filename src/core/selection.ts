import { type ErrorAt, errorsUnder, messageOf } from '../base/error.ts'
import { lazy } from '../base/lazy.ts'
import { uniqueName } from '../base/names.ts'
import { didYouMean } from '../base/suggest.ts'
import { ownValue } from '../json/value.ts'
import { compilePattern, explainUnmatched } from './patterns.ts'
import type { Api, ApiTool, Route, SourceTool, ToolSettings } from './source.ts'

interface ApiSelection {
  include?: string[]
  exclude: string[]
  read_only: boolean
}

/** The part of a server's config that says which tools it has. */
export interface Selection {
  apis: Record<string, ApiSelection>
  tools: Record<string, Omit<ToolSettings, 'select'> & { select?: string }>
}

interface Selected {
  api: Api
  origin: SourceTool
  name: string
}

/** A pattern that matches nothing is an error, since a misspelt `exclude` would expose a tool. */
function filterByPatterns(all: readonly SourceTool[], selection: ApiSelection, errorAt: ErrorAt): SourceTool[] {
  function matching(key: 'include' | 'exclude', patterns: string[]): Set<SourceTool> {
    const matches = patterns.flatMap((pattern, index) => {
      const matched = all.filter(compilePattern(pattern))
      if (matched.length === 0) throw errorAt([key, index], explainUnmatched(pattern, all))
      return matched
    })
    return new Set(matches)
  }
  const included = selection.include && matching('include', selection.include)
  const excluded = matching('exclude', selection.exclude)
  return all.filter((tool) => (included?.has(tool) ?? true) && !excluded.has(tool))
}

/** Where APIs share a name, each gets its API's name in front, so that their order in the config decides nothing. */
function prefixClashes(selected: Selected[]): void {
  const counts = new Map<string, number>()
  for (const { name } of selected) counts.set(name, (counts.get(name) ?? 0) + 1)
  const taken = new Set(counts.keys())
  for (const one of selected) {
    if (counts.get(one.name) !== 1) one.name = uniqueName(`${one.api.name}_${one.name}`, taken)
  }
}

async function readSettings(
  { tools }: Selection,
  selected: Selected[],
  errorAt: ErrorAt,
): Promise<Record<string, ToolSettings>> {
  const names = new Set(selected.map(({ name }) => name))
  const entries = Object.entries(tools).map(async ([name, { select, ...settings }]) => {
    if (!names.has(name)) {
      const remedy = didYouMean(name, names) || ' Run "ferrule tools" to see them.'
      throw errorAt(['tools', name], `This server has no such tool.${remedy}`)
    }
    if (select === undefined) return [name, settings]
    const { compileSelect } = await import('../json/select/index.ts')
    try {
      return [name, { ...settings, select: compileSelect(select) }]
    } catch (error) {
      throw errorAt(['tools', name, 'select'], messageOf(error))
    }
  })
  return Object.fromEntries(await Promise.all(entries))
}

function keyOf(api: Api, { method, path }: Route): string {
  return `${api.name} ${method} ${path}`
}

/** The routes that anyone who is admitted may call as they are: with no scope, limit or `select`. */
function unrestrictedRoutes(tools: Iterable<ApiTool>): Set<string> {
  const open = [...tools].filter(({ scopes, rateLimit, settings }) => !scopes.length && !rateLimit && !settings.select)
  return new Set(open.flatMap(({ api, origin: { route } }) => (route ? keyOf(api, route) : [])))
}

/** A server's tools by name, in the order of its APIs and their sources. */
export async function selectTools(
  selection: Selection,
  apis: readonly Api[],
  errorAt: ErrorAt,
): Promise<Map<string, ApiTool>> {
  const selected = apis.flatMap((api) => {
    const patterns = selection.apis[api.name] as ApiSelection
    const origins = filterByPatterns(api.source.tools, patterns, errorsUnder(errorAt, 'apis', api.name))
    return origins.map((origin) => ({ api, origin, name: origin.name }))
  })
  prefixClashes(selected)
  const allSettings = await readSettings(selection, selected, errorAt)
  const tools = new Map<string, ApiTool>()
  const unrestricted = lazy(() => unrestrictedRoutes(tools.values()))
  for (const { api, origin, name } of selected) {
    const settings = ownValue(allSettings, name) ?? {}
    const isRestricted = (route: Route): boolean => !unrestricted().has(keyOf(api, route))
    const tool = api.source.createTool(origin, { name: settings.name ?? name, api, settings, isRestricted })
    if (selection.apis[api.name]?.read_only && !tool.isReadOnly) continue
    if (tools.has(tool.name)) {
      const renamed = Object.keys(allSettings).findLast((key) => allSettings[key]?.name === tool.name) ?? name
      throw errorAt(['tools', renamed, 'name'], `Another tool is named "${tool.name}" already.`)
    }
    tools.set(tool.name, tool)
  }
  return tools
}
