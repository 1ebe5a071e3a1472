import { errorsUnder } from '../base/error.ts'
import { didYouMean } from '../base/suggest.ts'
import type { RuleConfig } from '../config/rules.ts'
import { explainUnmatched, type Unmatched } from '../core/patterns.ts'
import type { ServerRules } from '../core/rules.ts'
import type { SelectionOptions } from '../core/selection.ts'
import type { Api, ApiTool, SourceTool, ToolSettings } from '../core/source.ts'
import type { Selected } from '../core/tool-names.ts'
import { isWildcard } from '../sources/openapi/request/argument.ts'
import { CallRules } from './call-rules.ts'
import { type Candidate, compileRule, type Pattern, type Rule } from './rule.ts'

interface RulesConfig {
  rules: readonly RuleConfig[]
  approve_writes: boolean
}

const WRITE_METHODS = /^(PUT|PATCH|DELETE)$/

function candidateOf({ api, origin, name, naming }: ApiTool): Candidate {
  return { api: api.name, origin, names: [name, naming.wanted, naming.given, `${api.name}_${origin.name}`] }
}

function applies(rule: Rule, tool: Candidate, isRestricting = true): boolean {
  return rule.patterns.some((pattern) => pattern.matches(tool, isRestricting))
}

function reachesWildcard({ path }: Pattern, { origin: { route } }: Candidate): boolean {
  return route !== undefined && isWildcard(route.path) && (path?.isReachableFrom(route) ?? false)
}

function explainUnmatchedApi(pattern: string, apis: readonly Api[]): string {
  const known = apis.map(({ name }) => `api:${name}`)
  return `"${pattern}" matches no API.${didYouMean(pattern, known) || ` This server has ${known.join(', ')}.`}`
}

/** One server's rules, compiled. */
class RuleSet implements ServerRules {
  readonly #rules: readonly Rule[]
  readonly #forWrites: Rule | undefined

  constructor(rules: readonly Rule[], forWrites: Rule | undefined) {
    this.#rules = rules
    this.#forWrites = forWrites
  }

  settingsFor(api: Api, origin: SourceTool, names: readonly string[], settings: ToolSettings): ToolSettings {
    const tool = { api: api.name, origin, names: [...names, `${api.name}_${origin.name}`] }
    const scopes = this.#rules.flatMap((rule) => (rule.scopes && applies(rule, tool) ? rule.scopes : []))
    const reading = this.#rules.find((rule) => rule.treat_as_read && applies(rule, tool, false))
    const { method = '', path } = origin.route ?? {}
    if (reading && WRITE_METHODS.test(method)) {
      const message = `This matches ${method} ${path}, and a ${method} is never a read. Narrow the patterns.`
      throw reading.errorAt(['treat_as_read'], message)
    }
    return {
      ...settings,
      scopes: [...new Set([...(settings.scopes ?? []), ...scopes])],
      read_only: settings.read_only ?? (reading && true),
    }
  }

  attach(tool: ApiTool): void {
    const candidate = candidateOf(tool)
    const { route } = tool.origin
    const own = this.#rules.filter((rule) => applies(rule, candidate))
    const byPath = this.#rules.filter(
      (rule) =>
        route &&
        !own.includes(rule) &&
        (rule.deny ?? rule.approve ?? rule.scopes ?? rule.limit) &&
        rule.patterns.some(({ path }) => path?.isReachableFrom(route)),
    )
    const deciding = own.filter(({ deny, approve }) => deny ?? approve)
    tool.appliedRules = { own: [...new Set([...own, ...deciding])], byPath }
    tool.sharedLimits = own.flatMap(({ limit }) => limit ?? [])
    const forWrites = tool.isReadOnly ? undefined : this.#forWrites
    // Holding writes guards their routes, but is no reason to turn off an MCP server's resources.
    tool.isRuled = deciding.length > 0 || tool.sharedLimits.length > 0 || Boolean(forWrites && route)
    if (forWrites) deciding.push(forWrites)
    if (deciding.length > 0 || byPath.length > 0) tool.rules = new CallRules(tool, deciding, byPath)
  }

  unmatched(apis: readonly Api[], tools: readonly ApiTool[], selected: readonly Selected[]): Unmatched[] {
    // A tool that is left out or withheld counts, so that doing so breaks no rule.
    const named = selected.map(({ api, origin, wanted, given }) => ({ api: api.name, origin, names: [wanted, given] }))
    const offered = apis.flatMap(({ name, source }) =>
      source.tools.map((origin) => ({ api: name, origin, names: [`${name}_${origin.name}`] })),
    )
    const all = [...tools.map(candidateOf), ...named, ...offered]
    const origins = offered.map(({ origin }) => origin)
    return this.#rules.flatMap((rule, ruleIndex) => {
      const patterns = rule.patterns.flatMap((pattern, index) => {
        if (all.some((tool) => pattern.matches(tool) || reachesWildcard(pattern, tool))) return []
        const { text } = pattern
        const explain = (): string =>
          text.startsWith('api:') ? explainUnmatchedApi(text, apis) : explainUnmatched(text, origins)
        return { text, path: ['rules', ruleIndex, 'tools', index], explain }
      })
      const covered = rule.condition ? tools.filter((tool) => applies(rule, candidateOf(tool))) : []
      return [...patterns, ...unknownArguments(rule, covered, ['rules', ruleIndex, 'when'])]
    })
  }
}

/** Under `has()`, a misspelt argument would turn the rule off. Only an operation's arguments are all declared. */
function unknownArguments({ condition }: Rule, tools: readonly ApiTool[], path: Unmatched['path']): Unmatched[] {
  if (tools.length === 0 || tools.some(({ origin }) => !origin.route)) return []
  const namesOf = (tool: ApiTool): string[] => Object.keys(tool.unlessBroken(() => tool.inputSchema.properties) ?? {})
  return [...(condition?.argumentNames ?? [])].flatMap(([name, isAsked]) => {
    if (!isAsked || name.startsWith('_') || tools.some((tool) => namesOf(tool).includes(name))) return []
    const known = new Set(tools.flatMap(namesOf))
    const remedy = didYouMean(name, known) || (known.has('requestBody') ? ' A body is under args.requestBody.' : '')
    return {
      text: `args.${name}`,
      path,
      explain: () => `None of this rule's tools has the argument "${name}".${remedy}`,
    }
  })
}

export async function compileRules(
  { rules, approve_writes }: RulesConfig,
  { errorAt, isLenient }: SelectionOptions,
): Promise<ServerRules> {
  const compiled: Rule[] = []
  for (const [index, rule] of rules.entries()) {
    try {
      compiled.push(await compileRule(rule, rule.name ?? `rules[${index}]`, errorsUnder(errorAt, 'rules', index)))
    } catch (error) {
      if (!isLenient) throw error
    }
  }
  const forWrites = approve_writes
    ? await compileRule({ tools: [], approve: 'caller' }, 'approve_writes', errorAt)
    : undefined
  return new RuleSet(compiled, forWrites)
}
