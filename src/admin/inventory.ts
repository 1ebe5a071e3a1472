import { plural } from '../base/text.ts'
import { CALL_READ, CALL_WRITE, callToolFor, RUN_CODE } from '../builtin/definitions.ts'
import type { RuleConfig } from '../config/rules.ts'
import type { Catalog } from '../core/catalog.ts'
import { Refusal } from '../core/refusal.ts'
import { type ApiTool, firstLine } from '../core/source.ts'
import type { Definition, Tool } from '../core/tool.ts'
import { printJson } from '../json/value.ts'
import { describeApprover } from '../rules/call-rules.ts'
import type { RuleView, ToolRow, ToolView } from './views.ts'

export function callerHeadersOf({ apis }: Catalog): string[] {
  return [...new Set(apis.flatMap(({ source }) => source.callerHeaders))]
}

function builtinRow({ name, description }: Tool): ToolRow {
  return { name, summary: firstLine(description), tags: [] }
}

function apiRow(tool: ApiTool): ToolRow {
  const { route, tags } = tool.origin
  return {
    ...builtinRow(tool),
    api: tool.api.name,
    route: route && { method: route.method, path: route.path },
    tags: [...tags],
  }
}

export function toolRows({ tools, builtins, isSearched }: Catalog): ToolRow[] {
  const reachable = [...tools.values()].filter(({ name }) => !builtins.has(name))
  const [own, others] = [Array.from(builtins.values(), builtinRow), reachable.map(apiRow)]
  return isSearched ? [...own, ...others] : [...others, ...own]
}

function kindOf({ name, api }: Tool): ToolView['kind'] {
  if (api) return api.source.features ? 'mcp' : 'http'
  if (name === RUN_CODE) return 'script'
  return name === CALL_READ || name === CALL_WRITE ? 'http' : 'plain'
}

function described(tool: Tool, definition: Definition): Omit<ToolView, keyof ToolRow> {
  const { description, isReadOnly, scopes } = tool
  const text = printJson(definition)
  return {
    description,
    isReadOnly,
    kind: kindOf(tool),
    scopes,
    rules: [],
    definition: text,
    size: Buffer.byteLength(text),
  }
}

function effectsOf({ deny, approve, scopes, rate_limit: limit, treat_as_read }: RuleConfig): string[] {
  const effects = [
    deny && (deny === true ? 'Denies the call.' : `Denies the call: ${deny}`),
    approve && `Needs approval by ${describeApprover(approve)}.`,
    scopes && `Needs the scopes: ${scopes.join(', ')}.`,
    limit && `Allows each caller ${plural(limit.calls, 'call')} in ${plural(limit.seconds, 'second')}.`,
    treat_as_read && 'Treats it as a read.',
  ]
  return effects.filter((effect) => typeof effect === 'string')
}

function rulesOn({ appliedRules: { own, byPath } = { own: [], byPath: [] } }: ApiTool): RuleView[] {
  return [...own, ...byPath].map((rule) => {
    const conditions = [byPath.includes(rule) && `the path matches ${rule.tools.join(' or ')}`, rule.when]
    return {
      label: rule.label,
      condition: conditions.filter(Boolean).join(', and ') || undefined,
      effects: effectsOf(rule),
    }
  })
}

export function toolView(catalog: Catalog, name: string): ToolView {
  const builtin = catalog.builtins.get(name)
  if (builtin) return { ...builtinRow(builtin), ...described(builtin, builtin.definition()) }
  const tool = catalog.tools.get(name)
  if (!tool) throw new Refusal('not_found', 'This server has no such tool.')
  const definition = tool.unlessBroken(() => tool.definition())
  if (!definition) throw new Refusal('not_found', 'This operation is skipped, as its schemas cannot be converted.')
  const via = catalog.isSearched && !tool.settings.pinned ? callToolFor(tool) : undefined
  return { ...apiRow(tool), ...described(tool, definition), operationId: tool.origin.id, via, rules: rulesOn(tool) }
}
