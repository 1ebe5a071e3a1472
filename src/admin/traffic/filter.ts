// Which calls Traffic lists, from memory and from the audit alike.
import type { CallFilter, CallRow } from '../views.ts'

export const MOST_LISTED = 200

export function isFailure(outcome: string): boolean {
  return outcome !== 'ok' && outcome !== 'waiting'
}

export function matcherOf({ consumer, person, server, tool, outcome }: CallFilter): (row: CallRow) => boolean {
  const has = (name = '', wanted = ''): boolean => !wanted || name.toLowerCase().includes(wanted.trim().toLowerCase())
  return (row) =>
    (!outcome || (outcome === 'failed' ? isFailure(row.outcome) : row.outcome === outcome)) &&
    (!server || row.server === server) &&
    has(row.consumer, consumer) &&
    (has(row.person, person) || has(row.audit?.email, person)) &&
    has(row.tool, tool)
}
