import { once } from 'node:events'
import { dirname, resolve } from 'node:path'
import type { AuditLine } from '../audit/files.ts'
import { type AuditFilter, readAudit } from '../audit/reader.ts'
import { causeCodeOf, FerruleError, messageOf } from '../base/error.ts'
import { readNamedFile } from '../base/file.ts'
import { decodeFile, plural, printable } from '../base/text.ts'
import { writtenValue } from '../config/parse.ts'
import { parseTime } from '../config/values.ts'
import { parseTemplate } from '../config/variables.ts'
import { glob } from '../core/patterns.ts'
import { objectOf } from '../json/value.ts'

/** The fields that stay the same from a write's first line to its second. */
const FIXED_FIELDS = [
  'id',
  'consumer',
  'subject',
  'email',
  'server',
  'api',
  'tool',
  'method',
  'path',
  'rule',
  'approver',
  'parent',
] as const
const FIELDS = [...FIXED_FIELDS, 'outcome', 'reason', 'status'] as const

interface AuditFlags extends Partial<Record<(typeof FIELDS)[number] | 'config' | 'since' | 'until', string>> {
  json?: boolean
}

const OUTPUT_CHUNK = 64 * 1024

function readTime(flag: string, given: string | undefined): string | undefined {
  if (given === undefined) return undefined
  const ago = parseTime(given)
  // Without a zone, JavaScript reads a date as UTC but a time as local.
  const zoned = /T[\d:.]+$/.test(given) ? `${given}Z` : given
  const date = new Date(ago ? Date.now() - ago : /^\d{4}-\d\d-\d\d/.test(given) ? zoned : Number.NaN)
  if (!Number.isNaN(date.getTime())) return date.toISOString()
  throw new FerruleError('invalid_usage', 'Expected a time such as 2h, 7d, 2027-01-31 or 2027-01-31T09:30.', {
    at: flag,
  })
}

function filterOf(flags: AuditFlags): AuditFilter {
  const given = { ...flags, method: flags.method?.toUpperCase() }
  const tests = FIELDS.flatMap((field) => {
    const wanted = given[field]
    return wanted === undefined ? [] : { field, pieces: wanted.split('*'), pattern: glob(wanted) }
  })
  const fixed = tests.filter(({ field }) => FIXED_FIELDS.some((one) => one === field))
  return {
    since: readTime('--since', flags.since),
    until: readTime('--until', flags.until),
    hints: fixed.flatMap(({ pieces }) => pieces.map((piece) => JSON.stringify(piece).slice(1, -1))),
    accepts: (line) =>
      tests.every(({ field, pattern }) => line[field] !== undefined && pattern.test(String(line[field]))),
  }
}

function readable(line: AuditLine): string {
  const { time, consumer, subject, email, server, tool, method, path, outcome, reason, status, rule, approver } = line
  const who = [consumer, email ?? subject].filter(Boolean).join('/') || '-'
  const notes = [reason !== outcome && reason, rule && `by ${rule}`, approver && `approved by ${approver}`].filter(
    Boolean,
  )
  const columns = [time, who, server, tool, method, path, outcome, status, notes.length > 0 && `(${notes.join(', ')})`]
  return printable(columns.filter(Boolean).join(' '))
}

async function folderOf(given: string | undefined, config: string | undefined): Promise<string> {
  if (given !== undefined && config === undefined) return given
  if (given !== undefined || config === undefined) {
    throw new FerruleError('invalid_usage', "Give either the audit's folder or --config ferrule.yaml.")
  }
  // Only this key is read, since whoever reads the audit need not have the secrets that the rest names.
  const [text, folder] = [decodeFile(await readNamedFile(config, config), config), dirname(config)]
  const { path } = objectOf(writtenValue({ name: config, text, folder }).audit)
  if (typeof path !== 'string')
    throw new FerruleError('invalid_usage', 'This config has no "audit" with a "path".', { at: config })
  try {
    return resolve(folder, parseTemplate(path).join(''))
  } catch (cause) {
    throw new FerruleError('invalid_config', messageOf(cause), { at: `${config}: audit.path`, cause })
  }
}

export async function audit(given: string | undefined, flags: AuditFlags): Promise<void> {
  const folder = await folderOf(given, flags.config)
  // A reader such as `head` has what it wants, and the rest need not be read.
  process.stdout.on('error', () => process.exit())
  let output = ''
  const flush = (): Promise<unknown> | undefined => {
    const isTaken = process.stdout.write(output)
    output = ''
    return isTaken ? undefined : once(process.stdout, 'drain')
  }
  const damaged = await readAudit(folder, filterOf(flags), ({ line, text }) => {
    output += `${flags.json ? text : readable(line)}\n`
    return output.length > OUTPUT_CHUNK ? flush() : undefined
  }).catch((cause) => {
    if (cause instanceof FerruleError || !causeCodeOf(cause)) throw cause
    throw new FerruleError('invalid_usage', `The audit cannot be read (${causeCodeOf(cause)}).`, { at: folder, cause })
  })
  await flush()
  if (damaged > 0) console.error(`ferrule: Skipped ${plural(damaged, 'line')} that a crash or a full disk cut short.`)
}
