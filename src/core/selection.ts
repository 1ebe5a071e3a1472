import { type ErrorAt, errorsUnder, messageOf } from '../base/error.ts'
import { lazy, remember } from '../base/lazy.ts'
import { shortName } from '../base/names.ts'
import { forEachPaced } from '../base/pace.ts'
import { didYouMean } from '../base/suggest.ts'
import { compilePattern, compileRestriction, explainUnmatched } from './patterns.ts'
import type { ServerRules } from './rules.ts'
import type { Api, ApiTool, Route, SourceTool, ToolSettings } from './source.ts'
import {
  assertNamesStay,
  assertRestrictedStay,
  giveNames,
  keysOf,
  mergeSettings,
  restrictionsIn,
  type Selected,
} from './tool-names.ts'

interface ApiSelection {
  include?: string[]
  exclude: string[]
  read_only: boolean
  prefix?: string
  resources?: boolean
  prompts?: boolean
}

/** The part of a server's config that says which tools it has. */
export interface Selection {
  apis: Record<string, ApiSelection>
  tools: Record<string, Omit<ToolSettings, 'select'> & { select?: string }>
}

export interface SelectionOptions {
  errorAt: ErrorAt
  /** The tools that the server has now, whose names stay. */
  served?: ReadonlyMap<string, ApiTool>
  /** Whether a pattern or a key under `tools` may match nothing. */
  isLenient?: boolean
  rules?: ServerRules
}

/** A pattern that matches nothing is an error, since a misspelt `exclude` would expose a tool. */
function filterByPatterns(api: Api, selection: ApiSelection, { errorAt, isLenient }: SelectionOptions): SourceTool[] {
  const all = api.source.tools
  if (api.source.forCaller || api.source.isPlaceholder) return [...all]
  function matching(key: 'include' | 'exclude', patterns: string[], compile: typeof compilePattern): Set<SourceTool> {
    const matches = patterns.flatMap((pattern, index) => {
      const matched = all.filter(compile(pattern))
      if (matched.length > 0 || isLenient) return matched
      throw errorAt(['apis', api.name, key, index], explainUnmatched(pattern, all))
    })
    return new Set(matches)
  }
  const included = selection.include && matching('include', selection.include, compilePattern)
  const excluded = matching('exclude', selection.exclude, compileRestriction)
  return all.filter((tool) => (included?.has(tool) ?? true) && !excluded.has(tool))
}

/** The tools that the patterns select. One that is served keeps its name, and one that is withheld takes no other's. */
async function selectAndName(
  selection: Selection,
  apis: readonly Api[],
  options: SelectionOptions,
): Promise<Selected[]> {
  const servedByApi = new Map<string, ApiTool[]>()
  for (const tool of options.served?.values() ?? []) remember(servedByApi, tool.api.name, () => []).push(tool)
  const all: Selected[] = []
  const newcomers: Selected[] = []
  const withheld: Selected[] = []
  const taken = new Set<string>()
  await forEachPaced(apis, (api) => {
    const patterns = selection.apis[api.name] as ApiSelection
    const { prefix = '' } = patterns
    const origins = filterByPatterns(api, patterns, options)
    const served = servedByApi.get(api.name) ?? []
    assertNamesStay(api, origins, served)
    const namesNow = new Map(served.map(({ naming }) => [naming.wanted, naming.given]))
    for (const origin of origins) {
      const wanted = shortName(prefix + origin.name)
      const kept = namesNow.get(wanted)
      const tool = { api, origin, prefix, wanted, given: kept ?? wanted }
      all.push(tool)
      if (kept) taken.add(kept)
      else (api.withheld?.has(origin) ? withheld : newcomers).push(tool)
    }
  })
  giveNames(newcomers, taken)
  giveNames(withheld, taken)
  return all
}

async function readEntries({ tools }: Selection, errorAt: ErrorAt): Promise<Map<string, ToolSettings>> {
  const entries = new Map<string, ToolSettings>()
  for (const [key, { select, ...settings }] of Object.entries(tools)) {
    entries.set(key, settings)
    if (select === undefined) continue
    const { compileSelect } = await import('../json/select/index.ts')
    try {
      entries.set(key, { ...settings, select: compileSelect(select) })
    } catch (error) {
      throw errorAt([key, 'select'], messageOf(error))
    }
  }
  return entries
}

/** Each tool's settings. A key that applies to no tool is an error, unless it may be for an API that is not loaded. */
async function settingsOf(
  selected: readonly Selected[],
  selection: Selection,
  { errorAt, isLenient }: SelectionOptions,
): Promise<Map<Selected, ToolSettings>> {
  const entries = await readEntries(selection, errorsUnder(errorAt, 'tools'))
  const names = new Set(selected.map(({ given }) => given))
  const unused = new Set(entries.keys())
  const settings = new Map<Selected, ToolSettings>()
  await forEachPaced(selected, (tool) => {
    const { own, related } = keysOf(tool, names)
    const ownEntries = own.flatMap((key) => entries.get(key) ?? [])
    const inherited = related.flatMap((key) => entries.get(key) ?? []).map(restrictionsIn)
    for (const key of own) unused.delete(key)
    settings.set(tool, mergeSettings(ownEntries.length > 0 ? ownEntries : inherited))
  })
  const [stray] = unused
  if (stray === undefined || isLenient) return settings
  const remedy = didYouMean(stray, names) || ' Run "ferrule tools" to see them.'
  throw errorAt(['tools', stray], `This server has no such tool.${remedy}`)
}

function keyOf(api: Api, { method, path }: Route): string {
  return `${api.name} ${method} ${path}`
}

/** Tells for a route whether it is anything but open to all who are admitted: with no scope, limit, rule or `select`. */
function restrictedRoutes(tools: ReadonlyMap<string, ApiTool>): (api: Api) => (route: Route) => boolean {
  const unrestricted = lazy(() => {
    const open = [...tools.values()].filter(
      ({ scopes, rateLimit, isRuled, settings }) => !scopes.length && !rateLimit && !isRuled && !settings.select,
    )
    return new Set(open.flatMap(({ api, origin: { route } }) => (route ? keyOf(api, route) : [])))
  })
  return (api) => (route) => !unrestricted().has(keyOf(api, route))
}

/** A server's tools by name, in the order of its APIs and their sources. `apis` lacks those that are not loaded. */
export async function selectTools(
  selection: Selection,
  apis: readonly Api[],
  options: SelectionOptions,
): Promise<Map<string, ApiTool>> {
  const selected = await selectAndName(selection, apis, options)
  const isLenient =
    options.isLenient || apis.filter(({ source }) => !source.forCaller).length < Object.keys(selection.apis).length
  if (!options.isLenient && apis.length < Object.keys(selection.apis).length) {
    assertRestrictedStay(apis, options.served?.values() ?? [])
  }
  const allSettings = await settingsOf(selected, selection, { ...options, isLenient })
  const tools = new Map<string, ApiTool>()
  const isRestrictedIn = restrictedRoutes(tools)
  await forEachPaced(allSettings, ([{ api, origin, wanted, given }, own]) => {
    if (api.withheld?.has(origin)) return
    const name = own.name ?? given
    const settings = options.rules?.settingsFor(api, origin, [name, wanted, given], own) ?? own
    const naming = { wanted, given }
    const tool = api.source.createTool(origin, { name, naming, api, settings, isRestricted: isRestrictedIn(api) })
    if (selection.apis[api.name]?.read_only && !tool.isReadOnly) return
    if (tools.has(name)) {
      const renamed = Object.keys(selection.tools).findLast((key) => selection.tools[key]?.name === name) ?? given
      throw options.errorAt(['tools', renamed, 'name'], `Another tool is named "${name}" already.`)
    }
    options.rules?.attach(tool)
    tools.set(name, tool)
  })
  if (!isLenient) options.rules?.check(apis, [...tools.values()], selected)
  return tools
}
