import { FerruleError } from '../base/error.ts'
import { consumerOf, type Restrictions } from '../core/caller.ts'
import type { Approver, Hold, ToolRules, Verdict } from '../core/rules.ts'
import type { ApiTool } from '../core/source.ts'
import type { CallContext, PreparedCall } from '../core/tool.ts'
import { objectOf } from '../json/value.ts'
import { argumentsForRules } from './arguments.ts'
import type { Variables } from './condition.ts'
import type { Rule } from './rule.ts'
import { ConditionError } from './values.ts'

/** Whether a rule's condition holds for a call, or why that is not known. */
type Finding = boolean | ConditionError

export function describeApprover(approver: Approver): string {
  if (typeof approver === 'object') return `someone else in ${approver.groups.join(' or ')}`
  return approver === 'caller' ? "the agent's user" : "the gateway's operator"
}

function refusalBy({ label, deny }: Rule, finding: Finding): FerruleError {
  if (finding instanceof ConditionError) {
    const message = `The rule ${label} cannot be evaluated on this call, so nothing was sent. ${finding.message}.`
    return new FerruleError('invalid_usage', message, { reason: 'rule_failed' })
  }
  const message = `The rule ${label} denies this call, so nothing was sent.${deny === true ? '' : ` ${deny}`}`
  return new FerruleError('invalid_usage', message, { reason: 'rule_denied' })
}

function describe({ when, deny, approve }: Rule, finding: Finding): string {
  if (finding instanceof ConditionError) return `refuses the call, as ${when} cannot be evaluated. ${finding.message}.`
  if (!finding) return `does not apply, as ${when} is false.`
  if (deny) return deny === true ? 'denies the call.' : `denies the call: ${deny}`
  return approve ? `holds the call for approval by ${describeApprover(approve)}.` : 'applies to this path.'
}

/** The rules that look at each call of one tool. */
export class CallRules implements ToolRules {
  readonly isChargedLate: boolean
  readonly #tool: ApiTool
  readonly #own: readonly Rule[]
  /** Those that do not name the tool, but a path that its arguments may make. */
  readonly #byPath: readonly Rule[]

  constructor(tool: ApiTool, own: readonly Rule[], byPath: readonly Rule[]) {
    this.#tool = tool
    this.#own = own
    this.#byPath = byPath
    this.isChargedLate = [...own, ...byPath].some(({ approve }) => approve) || byPath.some(({ limit }) => limit)
  }

  #rulesFor({ path = '' }: PreparedCall): readonly Rule[] {
    if (this.#byPath.length === 0) return this.#own
    const method = this.#tool.origin.route?.method ?? ''
    const reached = this.#byPath.filter(({ patterns }) => patterns.some((one) => one.path?.matches(method, path)))
    return [...this.#own, ...reached]
  }

  #variables(prepared: PreparedCall, call: CallContext): Variables {
    const { name, api, origin, isReadOnly } = this.#tool
    const { identity } = call.caller
    const { subject = '', email = '', groups = [] } = identity.person ?? {}
    const { method = '', path = '' } = origin.route ?? {}
    return {
      args: argumentsForRules(this.#tool, prepared, call),
      tool: { name, api: api.name, method, path, tags: origin.tags, read_only: isReadOnly },
      caller: { name: consumerOf(identity) ?? '', subject, email, groups },
    }
  }

  #findings(rules: readonly Rule[], prepared: PreparedCall, call: CallContext): Finding[] {
    let variables: Variables | undefined
    return rules.map(({ condition }) => {
      if (!condition) return true
      variables ??= this.#variables(prepared, call)
      return condition.test(variables)
    })
  }

  /** The tool's restrictions, with those of the rules that its path brings in. */
  #restrictionsOf(rules: readonly Rule[]): Restrictions {
    if (rules.length === this.#own.length) return this.#tool
    const added = rules.slice(this.#own.length)
    const { name, scopes, isReadOnly, rateLimit, sharedLimits = [] } = this.#tool
    return {
      name,
      isReadOnly,
      rateLimit,
      scopes: [...scopes, ...added.flatMap((rule) => rule.scopes ?? [])],
      sharedLimits: [...sharedLimits, ...added.flatMap(({ limit }) => limit ?? [])],
    }
  }

  check(prepared: PreparedCall, call: CallContext): Verdict {
    const rules = this.#rulesFor(prepared)
    const restrictions = this.#restrictionsOf(rules)
    if (restrictions !== this.#tool) call.caller = call.caller.authorize(restrictions)
    const findings = this.#findings(rules, prepared, call)
    const holds: Hold[] = []
    for (const [index, rule] of rules.entries()) {
      const finding = findings[index] as Finding
      if (finding === false) continue
      if (finding !== true || rule.deny) {
        call.ruling = { rules: [rule.label] }
        throw refusalBy(rule, finding)
      }
      if (rule.approve) holds.push({ rule: rule.label, when: rule.when, approver: rule.approve })
    }
    if (holds.length > 0) call.ruling = { rules: holds.map(({ rule }) => rule) }
    return { tool: this.#tool, holds, restrictions }
  }

  missingArguments(): ReturnType<ToolRules['missingArguments']> {
    const declared = objectOf(this.#tool.unlessBroken(() => this.#tool.inputSchema.properties))
    return this.#own.flatMap(({ label, condition }) =>
      [...(condition?.argumentNames ?? [])].flatMap(([name, isAsked]) =>
        isAsked || Object.hasOwn(declared, name) ? [] : { rule: label, name },
      ),
    )
  }

  explain(prepared: PreparedCall, call: CallContext): ReturnType<ToolRules['explain']> {
    const rules = this.#rulesFor(prepared)
    call.caller = call.caller.authorize(this.#restrictionsOf(rules))
    const findings = this.#findings(rules, prepared, call)
    return {
      lines: rules.map((rule, index) => `${rule.label} ${describe(rule, findings[index] as Finding)}`),
      isRefused: findings.some(
        (finding, index) => finding instanceof ConditionError || (finding && rules[index]?.deny),
      ),
    }
  }
}
