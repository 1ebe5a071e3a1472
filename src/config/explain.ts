import type * as z from 'zod'
import type { ErrorAt, FerruleError } from '../base/error.ts'
import { didYouMean } from '../base/suggest.ts'
import type { KeyPath } from '../base/yaml.ts'
import { objectOf } from '../json/value.ts'

type Issue = z.core.$ZodIssue

const KINDS: Record<string, string> = { array: 'a list, such as [a, b]', string: 'text' }

/** Words zod's own findings. They never quote a value, which may be a secret. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') return `Expected ${KINDS[issue.expected] ?? 'keys with values'}.`
  if (issue.code === 'invalid_value') return `Expected one of: ${issue.values.join(', ')}.`
  if (issue.code !== 'unrecognized_keys') return undefined
  const known = Object.keys((issue.inst as z.ZodObject).shape).filter((key) => key !== '$schema')
  return `Unknown key.${didYouMean(issue.keys[0] ?? '', known) || ` The keys here are: ${known.join(', ')}.`}`
}

/** A misspelt key explains the missing one beside it, so it is told first. */
function firstOf(issues: readonly Issue[], above: KeyPath): { path: KeyPath; message: string } {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as Issue)
  const path = [...above, ...issue.path]
  if (issue.code === 'unrecognized_keys') return { path: [...path, ...issue.keys.slice(0, 1)], message: issue.message }
  if (issue.code === 'invalid_key') return firstOf(issue.issues, path)
  if (issue.code !== 'invalid_union') return { path, message: issue.message }
  const distance = (one: Issue[]): number =>
    one.reduce((sum, inner) => sum + ('keys' in inner ? inner.keys.length : 1), 0)
  const fitting = issue.errors.filter((one) => one.some((inner) => inner.path.length > 0 || 'keys' in inner))
  const [nearest] = fitting.sort((a, b) => distance(a) - distance(b))
  return nearest ? firstOf(nearest, path) : { path, message: issue.message }
}

function valueAt(written: unknown, path: KeyPath): unknown {
  return path.reduce<unknown>(
    (node, key) => (Array.isArray(node) ? node[Number(key)] : objectOf(node)[String(key)]),
    written,
  )
}

export function explainIssues(issues: readonly Issue[], written: unknown, errorAt: ErrorAt): FerruleError {
  const { path, message } = firstOf(issues, [])
  // YAML reads `{ token:abc }` as one key with no value, and that key may hold a secret.
  const runOn = path.findIndex(
    (key, at) => String(key).includes(':') && valueAt(written, path.slice(0, at + 1)) === null,
  )
  if (runOn >= 0) return errorAt(path.slice(0, runOn), 'Put a space after the colon that follows each key here.')
  const value = valueAt(written, path)
  if (message.startsWith('Unknown key')) return errorAt(path, message)
  if (value === undefined) return errorAt(path, `This key is missing. ${message}`)
  return errorAt(path, value === null ? `This key has no value. ${message}` : message)
}
