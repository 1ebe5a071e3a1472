import { errorsUnder } from '../base/error.ts'
import { didYouMean, isTypoOf } from '../base/suggest.ts'
import type { RuleConfig } from '../config/rules.ts'
import { explainUnmatched, glob, type Unmatched } from '../core/patterns.ts'
import type { ServerRules } from '../core/rules.ts'
import type { SelectionOptions } from '../core/selection.ts'
import type { Api, ApiTool, SourceTool, ToolSettings } from '../core/source.ts'
import type { Selected } from '../core/tool-names.ts'
import { isWildcard } from '../sources/openapi/request/argument.ts'
import { CallRules } from './call-rules.ts'
import { misspeltArguments } from './misspelt-arguments.ts'
import { type Candidate, compileRule, type Pattern, type Rule } from './rule.ts'

interface RulesConfig {
  rules: readonly RuleConfig[]
  approve_writes: boolean
}

const WRITE_METHODS = /^(PUT|PATCH|DELETE)$/

function candidateOf({ api, origin, name, naming }: ApiTool): Candidate {
  return { api: api.name, origin, names: [name, naming.wanted, naming.given, `${api.name}_${origin.name}`] }
}

/** A tool that is left out or withheld counts, so that doing so breaks no rule. */
function candidatesIn(apis: readonly Api[], selected: readonly Selected[]): Candidate[] {
  const named = selected.map(({ api, origin, wanted, given }) => ({ api: api.name, origin, names: [wanted, given] }))
  const offered = apis.flatMap(({ name, source }) =>
    source.tools.map((origin) => ({ api: name, origin, names: [`${name}_${origin.name}`] })),
  )
  return [...named, ...offered]
}

function applies(rule: Rule, tool: Candidate, isRestricting = true): boolean {
  const mayMisspell = ({ text, isDoubtful }: Pattern): boolean =>
    isDoubtful === true && [tool.origin.name, ...tool.names].some((name) => isTypoOf(text, name))
  return rule.patterns.some(
    (pattern) => pattern.matches(tool, isRestricting) || (isRestricting && mayMisspell(pattern)),
  )
}

/** Whether a pattern may match tools that an MCP source lists for each caller. These have no route and no tag. */
function mayBePersonal({ text }: Pattern, apis: readonly Api[]): boolean {
  if (!text.startsWith('api:')) return !/^tag:|\s\//.test(text)
  const names = glob(text.slice('api:'.length).trim())
  return apis.some(({ name, source }) => source.forCaller && names.test(name))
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

  coverTypos(apis: readonly Api[], selected: readonly Selected[], unlisted: readonly string[]): void {
    const known = candidatesIn(apis, selected)
    for (const pattern of this.#rules.flatMap(({ patterns }) => patterns)) {
      const isForUnlisted = unlisted.some((api) => pattern.text.startsWith(`${api}_`))
      const isName = !/[*:\s]/.test(pattern.text)
      pattern.isDoubtful = isName && !isForUnlisted && !known.some((tool) => pattern.matches(tool))
    }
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
    const all = [...tools.map(candidateOf), ...candidatesIn(apis, selected)]
    const origins = apis.flatMap(({ source }) => source.tools)
    return this.#rules.flatMap((rule, ruleIndex) => {
      const patterns = rule.patterns.flatMap((pattern, index) => {
        if (all.some((tool) => pattern.matches(tool) || reachesWildcard(pattern, tool))) return []
        const { text } = pattern
        const explain = (): string =>
          text.startsWith('api:') ? explainUnmatchedApi(text, apis) : explainUnmatched(text, origins)
        return {
          text,
          path: ['rules', ruleIndex, 'tools', index],
          explain,
          mayBePersonal: mayBePersonal(pattern, apis),
        }
      })
      const covered = rule.condition ? tools.filter((tool) => applies(rule, candidateOf(tool))) : []
      const isOpenEnded = (one: Pattern): boolean => /[*:]/.test(one.text) && mayBePersonal(one, apis)
      const place = {
        path: ['rules', ruleIndex, 'when'],
        mayBePersonal: patterns.length > 0 || rule.patterns.some(isOpenEnded),
      }
      const misspelt = misspeltArguments(rule.condition?.asked ?? [], covered)
      return [...patterns, ...misspelt.map((mistake) => ({ ...mistake, ...place }))]
    })
  }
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
