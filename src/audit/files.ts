// The audit on disk: JSON lines, in a file for each day (UTC).
import { readdir } from 'node:fs/promises'

export const AUDIT_VERSION = 1

/** One line. A write has two with the same `id`: `started` before it is sent, and then its outcome. */
export interface AuditLine {
  v: number
  id: string
  time: string
  consumer?: string
  subject?: string
  email?: string
  /** Present for a call by `ferrule call`, which the operator may have made as any consumer. */
  via?: 'cli'
  server: string
  api?: string
  tool?: string
  method?: string
  path?: string
  outcome: string
  reason?: string
  status?: number
  ms?: number
  rule?: string
  approver?: string
  parent?: string
  arguments?: unknown
}

export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10)
}

export function fileOf(day: string): string {
  return `${day}.jsonl`
}

/** The days that have a file, oldest first. */
export async function daysIn(folder: string): Promise<string[]> {
  const names = await readdir(folder)
  return names.flatMap((name) => /^(\d{4}-\d\d-\d\d)\.jsonl$/.exec(name)?.[1] ?? []).sort()
}
