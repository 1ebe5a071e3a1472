import * as z from 'zod'
import { httpUrl } from './addresses.ts'
import { flag, parsed, rate, scopes, text } from './values.ts'

const approver = z.union(
  [
    z.enum(['caller', 'operator']),
    z.strictObject({
      groups: z.array(text).min(1, 'List a group.').describe('Anyone in one of these but the requester may approve.'),
    }),
  ],
  'Expected caller, operator or { groups: [...] }.',
)

const UNCONDITIONAL = ['scopes', 'rate_limit', 'treat_as_read'] as const

const rule = z
  .strictObject({
    name: text.optional().describe('What approvers and the audit call it. Default: its place, as in rules[0].'),
    tools: z
      .array(text)
      .min(1, 'List some patterns. "*" matches every tool.')
      .describe('Patterns: a tool name, tag:NAME, METHOD /path or api:NAME, with globs.'),
    when: text.optional().describe('A CEL condition over args, tool and caller. Default: always.'),
    deny: z
      .union([z.literal(true), z.string().trim().min(1)], 'Expected true, or the reason that the agent is given.')
      .optional()
      .describe('Refuses the call, and tells the agent this reason.'),
    approve: approver
      .optional()
      .describe('Holds the call for approval by the `caller`, the `operator` or `{ groups }`.'),
    scopes: scopes.optional().describe('A caller needs all of these scopes.'),
    rate_limit: rate.optional().describe('How often each caller may call these tools, taken together.'),
    treat_as_read: flag.optional().describe('Marks the tools as read-only.'),
  })
  .superRefine((given, context) => {
    const complain = (message: string, ...path: string[]): void => context.addIssue({ code: 'custom', path, message })
    const settings = UNCONDITIONAL.filter((key) => given[key] !== undefined)
    if (given.deny && given.approve) complain('A denied call cannot be approved. Keep "deny" or "approve".', 'approve')
    if (given.when !== undefined && settings[0]) {
      complain('This cannot depend on "when". Put it in a rule of its own.', settings[0])
    } else if (!given.deny && !given.approve && settings.length === 0) {
      complain('This rule does nothing. Add deny, approve, scopes, rate_limit or treat_as_read.')
    }
  })

export type RuleConfig = z.output<typeof rule>

export const rulesSchema = z.array(rule).default([]).describe('What agents may do. Every rule that matches applies.')

export const approveWritesSchema = flag
  .default(false)
  .describe("Holds every call that may change data until the agent's user approves it.")

export const approvalsSchema = z
  .strictObject({ webhook: httpUrl.optional().describe('Gets a POST for each call that begins to wait.') })
  .optional()
  .describe('Calls that wait for approval.')

const days = parsed(
  'a number of days, such as 90d',
  (written) => Number(/^([1-9]\d{0,4}) ?d$/.exec(written)?.[1]) || undefined,
)

export const auditSchema = z
  .strictObject({
    path: text.describe('The folder, which gets a file for each day.'),
    keep: days.optional().describe('How many days of files to keep, such as `90d`. Default: all.'),
    arguments: flag.default(false).describe("Records each call's arguments, with secrets masked."),
  })
  .optional()
  .describe('Records who called what.')

export type AuditConfig = NonNullable<z.output<typeof auditSchema>>
