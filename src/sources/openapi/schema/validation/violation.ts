import { didYouMean } from '../../../../base/suggest.ts'
import { clip } from '../../../../base/text.ts'
import type { Effort } from './effort.ts'

const MAX_READINGS = 4
const MAX_VISITS = 1000

/** How a value breaks its schema. `depth` is the number of keys that lead to the fault. */
export type Violation = { depth: number } & (
  | { complaint: string; knownNames?: string[] }
  | { key: string | number; inner: Violation }
  | { alternatives: Violation[] }
)

/** Gives nothing for a valid value. */
export type Check<Value = unknown> = (value: Value, effort: Effort) => Violation | undefined

/** `complaint` follows the name of the place, as in "must be string". */
export function violation(complaint: string): Violation {
  return { depth: 0, complaint: clip(complaint, 400) }
}

export function under(key: string | number, inner: Violation): Violation {
  return { depth: inner.depth + 1, key, inner }
}

/** The first violation that any of the checks finds. */
export function allOf<Value>(checks: (Check<Value> | undefined | false)[]): Check<Value> | undefined {
  const present = checks.filter((check) => typeof check === 'function')
  if (present.length === 0) return undefined
  return present.reduce((first, second) => (value, effort) => first(value, effort) ?? second(value, effort))
}

/** A suggestion where the fault is a property whose name is a near miss of a declared one, else nothing. */
export function suggestionFor(one: Violation, name = ''): string {
  if ('complaint' in one) return didYouMean(name, one.knownNames ?? [])
  if ('inner' in one) return suggestionFor(one.inner, String(one.key))
  return one.alternatives[0] ? suggestionFor(one.alternatives[0], name) : ''
}

/** One phrase that names the place, or a few where alternatives failed. */
export function explain(root: Violation): string {
  const phrases = new Set<string>()
  let visits = 0
  function visit(one: Violation, place: string): void {
    if (phrases.size >= MAX_READINGS || ++visits > MAX_VISITS) return
    if ('complaint' in one) phrases.add(`${clip(place, 200) || 'the arguments'} ${one.complaint}`)
    else if ('alternatives' in one) for (const alternative of one.alternatives) visit(alternative, place)
    else if (typeof one.key === 'number') visit(one.inner, `${place}[${one.key}]`)
    else visit(one.inner, place ? `${place}.${one.key}` : one.key)
  }
  visit(root, '')
  return [...phrases].join(', or ') || 'the arguments fit none of their alternatives'
}
