import type * as z from 'zod'
import { didYouMean } from '../base/suggest.ts'
import type { KeyPath } from '../base/yaml.ts'
import { objectOf } from '../json/value.ts'
import type { Mistakes } from './mistakes.ts'

type Issue = z.core.$ZodIssue

const KINDS: Record<string, string> = { array: 'a list, such as [a, b]', string: 'text' }

/** Words zod's own findings. They never quote a value, which may be a secret. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') return `Expected ${KINDS[issue.expected] ?? 'keys with values'}.`
  if (issue.code === 'invalid_value') return `Expected one of: ${issue.values.join(', ')}.`
  if (issue.code !== 'unrecognized_keys') return undefined
  const known = Object.keys((issue.inst as z.ZodObject).shape).filter((key) => key !== '$schema')
  const explain = (key: string): string =>
    `Unknown key.${didYouMean(key, known) || ` The keys here are: ${known.join(', ')}.`}`
  // One line for each key, which `findingsIn` takes apart.
  return issue.keys.map(explain).join('\n')
}

interface Finding {
  path: KeyPath
  message: string
  isUnknownKey?: boolean
}

/** Of a union, the form that the writer most likely meant. */
function nearestForm({ errors }: z.core.$ZodIssueInvalidUnion): Issue[] | undefined {
  const distance = (one: Issue[]): number =>
    one.reduce((sum, inner) => sum + ('keys' in inner ? inner.keys.length : 1), 0)
  const fitting = errors.filter((one) => one.some((inner) => inner.path.length > 0 || 'keys' in inner))
  return fitting.sort((a, b) => distance(a) - distance(b))[0]
}

function findingsIn(issues: readonly Issue[], above: KeyPath): Finding[] {
  return issues.flatMap((issue) => {
    const path = [...above, ...issue.path]
    if (issue.code === 'unrecognized_keys') {
      return issue.message
        .split('\n')
        .map((message, at) => ({ path: [...path, issue.keys[at] as string], message, isUnknownKey: true }))
    }
    if (issue.code === 'invalid_key') return findingsIn(issue.issues, path)
    const nearest = issue.code === 'invalid_union' && nearestForm(issue)
    return nearest ? findingsIn(nearest, path) : { path, message: issue.message }
  })
}

function valueAt(written: unknown, path: KeyPath): unknown {
  return path.reduce<unknown>(
    (node, key) => (Array.isArray(node) ? node[Number(key)] : objectOf(node)[String(key)]),
    written,
  )
}

export function explainIssues(issues: readonly Issue[], written: unknown, mistakes: Mistakes): void {
  const findings = findingsIn(issues, [])
  const parentOf = ({ path }: Finding): string => JSON.stringify(path.slice(0, -1))
  const withUnknownKeys = new Set(findings.filter(({ isUnknownKey }) => isUnknownKey).map(parentOf))
  for (const finding of findings) {
    const { path, message } = finding
    const value = valueAt(written, path)
    // YAML reads `{ token:abc }` as one key with no value, and that key may hold a secret.
    const runOn = path.findIndex(
      (key, at) => String(key).includes(':') && valueAt(written, path.slice(0, at + 1)) === null,
    )
    if (runOn >= 0) mistakes.add(path.slice(0, runOn), 'Put a space after the colon that follows each key here.')
    else if (finding.isUnknownKey) mistakes.add(path, message)
    else if (value === null) mistakes.add(path, `This key has no value. ${message}`)
    else if (value !== undefined) mistakes.add(path, message)
    // A misspelt key explains the missing one beside it.
    else if (!withUnknownKeys.has(parentOf(finding))) mistakes.add(path, `This key is missing. ${message}`)
  }
}
