import { type ErrorAt, errorsUnder, messageOf } from '../base/error.ts'
import { lazy } from '../base/lazy.ts'
import { uniqueName } from '../base/names.ts'
import { didYouMean } from '../base/suggest.ts'
import { ownValue } from '../json/value.ts'
import type { Api } from '../sources/openapi/api.ts'
import type { Operation, Route } from '../sources/openapi/document/operation.ts'
import { nameOperations } from '../sources/openapi/naming.ts'
import { Tool, type ToolSettings } from '../sources/openapi/tool.ts'
import { type Selection, selectOperations } from './patterns.ts'

/** The part of a server's config that says which tools it has. */
export interface Drawing {
  apis: Record<string, Selection>
  tools: Record<string, Omit<ToolSettings, 'select'> & { select?: string }>
}

interface Picked {
  api: Api
  operation: Operation
  name: string
}

function pickOperations(drawing: Drawing, apis: ReadonlyMap<string, Api>, errorAt: ErrorAt): Picked[] {
  return Object.entries(drawing.apis).flatMap(([apiName, selection]) => {
    const api = apis.get(apiName) as Api
    const named = [...nameOperations(api.description.operations)]
    const selected = selectOperations(named, selection, errorsUnder(errorAt, 'apis', apiName))
    return selected.map(([operation, name]) => ({ api, operation, name }))
  })
}

/** Where APIs share a name, each gets its API's name in front, so that their order in the config decides nothing. */
function settleClashes(picks: Picked[]): void {
  const counts = new Map<string, number>()
  for (const { name } of picks) counts.set(name, (counts.get(name) ?? 0) + 1)
  const taken = new Set(counts.keys())
  for (const pick of picks) {
    if (counts.get(pick.name) !== 1) pick.name = uniqueName(`${pick.api.name}_${pick.name}`, taken)
  }
}

async function readSettings(
  { tools }: Drawing,
  picks: Picked[],
  errorAt: ErrorAt,
): Promise<Record<string, ToolSettings>> {
  const names = new Set(picks.map(({ name }) => name))
  const entries = Object.entries(tools).map(async ([name, { select, ...settings }]) => {
    if (!names.has(name)) {
      throw errorAt(
        ['tools', name],
        `This server has no such tool.${didYouMean(name, names) || ' Run "ferrule tools" to see them.'}`,
      )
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
function unguardedRoutes(tools: Iterable<Tool>): Set<string> {
  const open = [...tools].filter(({ scopes, rateLimit, settings }) => !scopes.length && !rateLimit && !settings.select)
  return new Set(open.map(({ api, operation }) => keyOf(api, operation)))
}

/** A server's tools by name, in the order of its APIs and their documents. */
export async function drawTools(
  drawing: Drawing,
  apis: ReadonlyMap<string, Api>,
  errorAt: ErrorAt,
): Promise<Map<string, Tool>> {
  const picks = pickOperations(drawing, apis, errorAt)
  settleClashes(picks)
  const settings = await readSettings(drawing, picks, errorAt)
  const tools = new Map<string, Tool>()
  const unguarded = lazy(() => unguardedRoutes(tools.values()))
  for (const { api, operation, name } of picks) {
    const own = ownValue(settings, name) ?? {}
    const tool = new Tool(own.name ?? name, api, operation, own, (route) => !unguarded().has(keyOf(api, route)))
    if (drawing.apis[api.name]?.read_only && !tool.isReadOnly) continue
    if (tools.has(tool.name)) {
      const renamed = Object.keys(settings).findLast((key) => settings[key]?.name === tool.name) ?? name
      throw errorAt(['tools', renamed, 'name'], `Another tool is named "${tool.name}" already.`)
    }
    tools.set(tool.name, tool)
  }
  return tools
}
