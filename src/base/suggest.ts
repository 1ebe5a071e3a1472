import { distance } from 'fastest-levenshtein'

const LONGEST_NAME = 128

function fold(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, '')
}

/** ` Did you mean "x"?` when one of the known names is a near miss, else nothing. */
export function didYouMean(given: string, known: Iterable<string>): string {
  const wanted = fold(given.slice(0, LONGEST_NAME))
  let best: string | undefined
  let bestDistance = Math.max(2, Math.floor(wanted.length / 3)) + 1
  for (const name of known) {
    const folded = fold(name)
    const lacksOnlyPrefix = wanted.length > 5 && folded.endsWith(wanted)
    const apart = Math.min(distance(wanted, folded), lacksOnlyPrefix ? 2 : Infinity)
    if (apart < bestDistance && apart < folded.length) [best, bestDistance] = [name, apart]
  }
  return best === undefined ? '' : ` Did you mean "${best}"?`
}

/** Whether two names are at most two edits apart, and long enough for that to be no coincidence. */
export function isTypoOf(given: string, name: string): boolean {
  const [one, other] = [fold(given.slice(0, LONGEST_NAME)), fold(name)]
  return Math.max(one.length, other.length) > 6 && distance(one, other) <= 2
}
