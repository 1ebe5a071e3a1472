// What the call path needs of rules, approval and the audit. Each is loaded only where the config asks for it.
import type { RuleConfig } from '../config/rules.ts'
import type { Restrictions } from './caller.ts'
import type { Unmatched } from './patterns.ts'
import type { ToolResult } from './result.ts'
import type { Api, ApiTool, SourceTool, ToolSettings } from './source.ts'
import type { CallRecord } from './telemetry.ts'
import type { CallContext, PreparedCall } from './tool.ts'
import type { Selected } from './tool-names.ts'

export type Approver = 'caller' | 'operator' | { groups: readonly string[] }

/** A rule that makes a call wait. */
export interface Hold {
  rule: string
  when: string | undefined
  approver: Approver
}

/** What the rules say of a call that they do not deny. */
export interface Verdict {
  tool: ApiTool
  holds: readonly Hold[]
  /** The tool's own, and those of the rules that this call's path brings in. */
  restrictions: Restrictions
}

/** For an operator: the rules that name a tool, and those that name a path that its arguments may make. */
export type AppliedRules = Record<'own' | 'byPath', readonly (RuleConfig & { label: string })[]>

/** The rules that look at each call of one tool. */
export interface ToolRules {
  /** Whether the rate limit waits for the verdict, so that a held call counts only when it is sent. */
  readonly isChargedLate: boolean
  /** Throws for a call that is denied, or that a rule cannot be evaluated on. */
  check(prepared: PreparedCall, call: CallContext): Verdict
  /** Its conditions' arguments that the tool lacks, and that no `has()` guards, so that they refuse its calls. */
  missingArguments(): { rule: string; name: string }[]
  /** A line for each rule, which says what it would do, and whether the call would be refused. */
  explain(prepared: PreparedCall, call: CallContext): { lines: string[]; isRefused: boolean }
}

/** One server's rules, as the selection of its tools needs them. */
export interface ServerRules {
  /** Where some tools are not known, a name that matches nothing restricts the tools whose names it may misspell. */
  coverTypos(apis: readonly Api[], selected: readonly Selected[], unlisted: readonly string[]): void
  /**
   * A tool's settings, with the scopes and `treat_as_read` of its rules. `names` are those that the server gives it.
   * Throws for a mistake in the config.
   */
  settingsFor(api: Api, origin: SourceTool, names: readonly string[], settings: ToolSettings): ToolSettings
  /** Gives a tool the rules that look at its calls. */
  attach(tool: ApiTool): void
  /** The patterns, and the arguments in conditions, that match nothing. */
  unmatched(apis: readonly Api[], tools: readonly ApiTool[], selected: readonly Selected[]): Unmatched[]
}

export const APPROVAL_ASKER = 'approval'

/** A call that needs approval, with the steps that follow it. */
export interface HeldCall {
  verdict: Verdict
  prepared: PreparedCall
  call: CallContext
  /** It comes just before the approval is used up, so that a call past its rate limit keeps its approval. */
  charge(): Promise<void> | undefined
  send(): Promise<ToolResult>
}

/** Uses up a call's approval and sends it, or gives the result that asks for one. */
export type ApprovalGate = (held: HeldCall) => Promise<ToolResult>

export interface Audit {
  /** Settles once the line of a write that is about to be sent is on disk. Rejects if it cannot be. */
  begin(call: CallContext): Promise<void>
  /** `call` is absent for a request that was not admitted. */
  end(record: CallRecord, call?: CallContext): void
}

/** What a tool's schema says of one place in its arguments, over all alternatives. */
export interface ArgumentShape {
  /** The names that the schema declares for an object here. */
  readonly names: ReadonlySet<string>
  /** Whether the schema marks the value `writeOnly`, or as a password. */
  readonly isSecret: boolean
  member(name: string): ArgumentShape
  item(): ArgumentShape
}
