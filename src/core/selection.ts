import { type ErrorAt, ErrorList, messageOf } from '../base/error.ts'
import { lazy, remember } from '../base/lazy.ts'
import { shortName } from '../base/names.ts'
import { forEachPaced } from '../base/pace.ts'
import { didYouMean, isTypoOf } from '../base/suggest.ts'
import { compilePattern, compileRestriction, explainUnmatched, type Unmatched } from './patterns.ts'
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
  /** Whether to pass over what matches nothing or does not compile. */
  isLenient?: boolean
  /** Whether a source's tools are those that it lists for one caller. */
  isForCaller?: boolean
  rules?: ServerRules
}

export interface SelectedTools {
  /** By name, in the order of the APIs and their sources. */
  tools: Map<string, ApiTool>
  /** The keys under `tools` and the patterns of rules that match nothing, but may be for an API that is not loaded. */
  unmatched: Unmatched[]
}

const MOST_SHOWN = 20

function filterByPatterns(
  api: Api,
  selection: ApiSelection,
  unmatched: Unmatched[],
  isForCaller = false,
): SourceTool[] {
  const all = api.source.tools
  if (api.source.forCaller || api.source.isPlaceholder) return [...all]
  function matching(key: 'include' | 'exclude', patterns: string[], compile: typeof compilePattern): Set<SourceTool> {
    const matches = patterns.flatMap((pattern, index) => {
      const matched = all.filter(compile(pattern))
      const path = ['apis', api.name, key, index]
      if (matched.length === 0) unmatched.push({ text: pattern, path, explain: () => explainUnmatched(pattern, all) })
      return matched
    })
    return new Set(matches)
  }
  const included = selection.include && matching('include', selection.include, compilePattern)
  const excluded = matching('exclude', selection.exclude, compileRestriction)
  // A caller's own list comes too late for a misspelt name to be refused.
  const doubtful = isForCaller ? selection.exclude.filter((pattern) => !all.some(compileRestriction(pattern))) : []
  const isExcluded = (tool: SourceTool): boolean =>
    excluded.has(tool) || doubtful.some((name) => isTypoOf(name, tool.name))
  return all.filter((tool) => (included?.has(tool) ?? true) && !isExcluded(tool))
}

/** The tools that the patterns select. One that is served keeps its name, and one that is withheld takes no other's. */
async function selectAndName(
  selection: Selection,
  apis: readonly Api[],
  options: SelectionOptions,
  unmatched: Unmatched[],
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
    const origins = filterByPatterns(api, patterns, unmatched, options.isForCaller)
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

async function readEntries(
  { tools }: Selection,
  { errorAt, isLenient }: SelectionOptions,
): Promise<Map<string, ToolSettings>> {
  const entries = new Map<string, ToolSettings>()
  for (const [key, { select, ...settings }] of Object.entries(tools)) {
    entries.set(key, settings)
    if (select === undefined) continue
    const { compileSelect } = await import('../json/select/index.ts')
    try {
      entries.set(key, { ...settings, select: compileSelect(select) })
    } catch (error) {
      if (!isLenient) throw errorAt(['tools', key, 'select'], messageOf(error))
    }
  }
  return entries
}

/**
 * Each tool's settings. A key that matches nothing cannot be refused while some tools are not known, so it then
 * restricts the tools whose names it may misspell. `unlisted` is absent where all are known.
 */
async function settingsOf(
  selected: readonly Selected[],
  entries: ReadonlyMap<string, ToolSettings>,
  unlisted: readonly string[] | undefined,
  unmatched: Unmatched[],
): Promise<Map<Selected, ToolSettings>> {
  const names = new Set(selected.map(({ given }) => given))
  const unused = new Set(entries.keys())
  await forEachPaced(selected, (tool) => {
    for (const key of keysOf(tool, names).own) unused.delete(key)
  })
  for (const key of unused) {
    const explain = (): string =>
      `This server has no such tool.${didYouMean(key, names) || ' Run "ferrule tools" to see them.'}`
    unmatched.push({ text: key, path: ['tools', key], explain })
  }
  const doubtful = unlisted ? [...unused].filter((key) => !unlisted.some((api) => key.startsWith(`${api}_`))) : []
  const settings = new Map<Selected, ToolSettings>()
  await forEachPaced(selected, (tool) => {
    const { own, related } = keysOf(tool, names)
    const ownEntries = own.flatMap((key) => entries.get(key) ?? [])
    const misspelt = doubtful.filter((key) => isTypoOf(key, tool.given))
    const inherited = [...related, ...misspelt].flatMap((key) => entries.get(key) ?? []).map(restrictionsIn)
    settings.set(tool, mergeSettings(ownEntries.length > 0 ? ownEntries : inherited))
  })
  return settings
}

/** What matches nothing is an error, since a misspelt restriction would expose a tool. */
function assertAllMatch(unmatched: readonly Unmatched[], errorAt: ErrorAt): void {
  const lines = unmatched.slice(0, MOST_SHOWN).map(({ path, explain }) => errorAt(path, explain()).message)
  if (unmatched.length > MOST_SHOWN) lines.push('There are more mistakes.')
  if (lines.length > 0) throw new ErrorList(lines)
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

/** A server's tools. `apis` lacks those that are not loaded. */
export async function selectTools(
  selection: Selection,
  apis: readonly Api[],
  options: SelectionOptions,
): Promise<SelectedTools> {
  const loaded = new Set(apis.map(({ name }) => name))
  const missing = Object.keys(selection.apis).filter((name) => !loaded.has(name))
  // An API's own patterns can be checked by themselves. Keys under `tools` and rules take all of the server's APIs.
  const ofApis: Unmatched[] = []
  const ofServer: Unmatched[] = []
  const selected = await selectAndName(selection, apis, options, ofApis)
  if (!options.isLenient && missing.length > 0) assertRestrictedStay(apis, options.served?.values() ?? [])
  const personal = apis.filter(({ source }) => source.forCaller || source.isPlaceholder).map(({ name }) => name)
  const hasAllTools = missing.length === 0 && personal.length === 0 && !options.isForCaller
  const unlisted = hasAllTools ? undefined : [...missing, ...personal]
  if (unlisted) options.rules?.coverTypos(apis, selected, unlisted)
  const allSettings = await settingsOf(selected, await readEntries(selection, options), unlisted, ofServer)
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
  if (options.isLenient) return { tools, unmatched: [] }
  ofServer.push(...(options.rules?.unmatched(apis, [...tools.values()], selected) ?? []))
  const isCertain = ({ mayBePersonal }: Unmatched): boolean =>
    hasAllTools || (missing.length === 0 && mayBePersonal === false)
  assertAllMatch([...ofApis, ...ofServer.filter(isCertain)], options.errorAt)
  return { tools, unmatched: missing.length > 0 ? ofServer : [] }
}
