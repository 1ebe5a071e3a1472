import type { AuditLine } from '../../audit/files.ts'
import { causeCodeOf, FerruleError } from '../../base/error.ts'
import { parseTime } from '../../config/values.ts'
import type { Reason } from '../../core/reason.ts'
import { Refusal } from '../../core/refusal.ts'
import { objectOf, printJson } from '../../json/value.ts'
import { parseMessage } from '../../mcp/message.ts'
import type { GatewayParts } from '../gateway-parts.ts'
import type { CallFilter, CallList, CallRow } from '../views.ts'
import { MOST_LISTED, matcherOf } from './filter.ts'

function rowOf(line: AuditLine): CallRow {
  const { id, time, server, consumer, subject, api, tool, outcome, reason, status, ms } = line
  const { email, method, path, rule, approver, parent } = line
  const audit = { email, request: path && `${method} ${path}`, rule, approver, parent }
  const ending = { outcome, reason: reason as Reason | undefined, status, milliseconds: ms }
  return { id, at: Date.parse(time), server, consumer, person: subject, api, tool, ...ending, audit }
}

/** They are read from the text again, so that long numbers stay exact. */
function withArguments(row: CallRow, text: string): CallRow {
  const { arguments: args } = objectOf(parseMessage(Buffer.from(text), Infinity))
  return args === undefined ? row : { ...row, audit: { ...row.audit, arguments: printJson(args) } }
}

/** The newest calls in the audit that match. `since` is a time such as `24h`. */
export async function searchAudit(
  { reloader }: GatewayParts,
  { since = '', ...filter }: CallFilter & { since?: string },
  isAbandoned: () => boolean,
): Promise<CallList> {
  const { audit } = reloader.snapshot.config
  const span = parseTime(since)
  if (!audit) throw new Refusal('not_found', 'The config has no "audit".')
  if (!span) throw new Refusal('invalid_request', '"since" must be a time such as 24h.')
  const { readAudit } = await import('../../audit/reader.ts')
  const matches = matcherOf(filter)
  const found: { row: CallRow; text: string }[] = []
  const keepNewest = (): unknown => found.sort((a, b) => b.row.at - a.row.at).splice(MOST_LISTED)
  let total = 0
  function accepts(line: AuditLine): boolean {
    if (isAbandoned()) throw new Refusal('unavailable', 'The page no longer waits for this search.')
    return matches(rowOf(line))
  }
  const range = { since: new Date(Math.max(0, Date.now() - span)).toISOString(), hints: [], accepts }
  await readAudit(audit.path, range, ({ line, text }) => {
    total += 1
    if (found.push({ row: rowOf(line), text }) > 2 * MOST_LISTED) keepNewest()
    return undefined
  }).catch((error) => {
    const cause = error instanceof FerruleError ? error.message : causeCodeOf(error)
    throw cause ? new Refusal('unavailable', `The audit cannot be read: ${cause}`) : error
  })
  keepNewest()
  return { calls: found.map(({ row, text }) => withArguments(row, text)), total }
}
