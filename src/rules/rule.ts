import { type ErrorAt, messageOf } from '../base/error.ts'
import type { RuleConfig } from '../config/rules.ts'
import type { SharedLimit } from '../core/caller.ts'
import { compilePattern, compileRestriction } from '../core/patterns.ts'
import type { SourceTool } from '../core/source.ts'
import { digestOf } from '../json/digest.ts'
import type { compileCondition } from './condition.ts'
import { compilePathPattern, type PathPattern } from './paths.ts'

/** A tool as patterns see it. */
export interface Candidate {
  api: string
  origin: SourceTool
  /** The names that the server gives it. A pattern may use any, so that no prefix or new name sheds a rule. */
  names: readonly string[]
}

export interface Pattern {
  text: string
  /** `isRestricting` takes in the tools that were numbered to tell them from a name. */
  matches(tool: Candidate, isRestricting?: boolean): boolean
  path: PathPattern | undefined
  /** Whether it matches no known tool, but cannot be refused while some are unknown. */
  isDoubtful?: boolean
}

export interface Rule extends RuleConfig {
  /** Its name, or its place. */
  label: string
  patterns: Pattern[]
  condition?: ReturnType<typeof compileCondition>
  limit?: SharedLimit
  errorAt: ErrorAt
}

function compileToolPattern(text: string): Pattern {
  const isApi = text.startsWith('api:')
  const [exact, restricting] = [
    compilePattern(isApi ? text.slice('api:'.length).trim() : text),
    compileRestriction(text),
  ]
  return {
    text,
    path: compilePathPattern(text),
    matches({ api, origin, names }, isRestricting = true) {
      if (isApi) return exact({ ...origin, name: api, id: undefined })
      const test = isRestricting ? restricting : exact
      return test(origin) || names.some((name) => name !== origin.name && test({ ...origin, name }))
    },
  }
}

export async function compileRule(config: RuleConfig, label: string, errorAt: ErrorAt): Promise<Rule> {
  const { tools, when, rate_limit } = config
  // The counter is named by the patterns and the name, so that it outlives a change of the limit or of the rule's place.
  const limit = rate_limit && { ...rate_limit, key: digestOf([tools, config.name]).slice(0, 16) }
  const rule: Rule = { ...config, label, patterns: tools.map(compileToolPattern), limit, errorAt }
  if (when === undefined) return rule
  const cel = await import('./condition.ts')
  try {
    return { ...rule, condition: cel.compileCondition(when) }
  } catch (error) {
    throw errorAt(['when'], `${messageOf(error).replace(/\.$/, '')}.`)
  }
}
