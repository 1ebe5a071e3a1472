import { createReadStream } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { FerruleError } from '../base/error.ts'
import { AUDIT_VERSION, type AuditLine, daysIn, fileOf } from './files.ts'

export interface AuditFilter {
  /** As ISO 8601 in UTC. */
  since?: string
  until?: string
  /** Text that a line must hold to be worth parsing. */
  hints: string[]
  accepts(line: AuditLine): boolean
}

export interface Entry {
  line: AuditLine
  /** As it was written, with long numbers exact. */
  text: string
}

function parseLine(text: string): AuditLine | undefined {
  try {
    const line = JSON.parse(text)
    return typeof line?.id === 'string' && typeof line.time === 'string' ? line : undefined
  } catch {
    return undefined
  }
}

/**
 * Hands over each call that passes the filter, in the order in which they ended. Writes with no outcome come last, as
 * `started`. Gives the number of lines that were cut short, as a crash or a full disk leaves them.
 */
export async function readAudit(
  folder: string,
  { since = '', until, hints, accepts }: AuditFilter,
  onEntry: (entry: Entry) => Promise<unknown> | undefined,
): Promise<number> {
  const unfinished = new Map<string, Entry>()
  const isWanted = (line: AuditLine): boolean => line.time >= since && !(until && line.time >= until) && accepts(line)
  let damaged = 0
  for (const day of await daysIn(folder)) {
    if (day < since.slice(0, 10)) continue
    const path = join(folder, fileOf(day))
    for await (const text of createInterface({ input: createReadStream(path), crlfDelay: Infinity })) {
      if (text === '' || !hints.every((hint) => text.includes(hint))) continue
      const line = parseLine(text)
      if (!line) damaged += 1
      else if (line.v !== AUDIT_VERSION) {
        const message = `This has a line of format ${line.v}, and this version of Ferrule reads format ${AUDIT_VERSION}.`
        throw new FerruleError('invalid_usage', message, { at: path })
      } else if (line.outcome === 'started') unfinished.set(line.id, { line, text })
      else {
        unfinished.delete(line.id)
        const waiting = isWanted(line) && onEntry({ line, text })
        if (waiting) await waiting
      }
    }
  }
  for (const entry of unfinished.values()) if (isWanted(entry.line)) await onEntry(entry)
  return damaged
}
