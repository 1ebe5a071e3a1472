import type * as Re2 from 're2js'
import { lazy, lazyModule } from '../../../base/lazy.ts'
import type { Effort } from './validation/effort.ts'

const re2 = lazyModule<typeof Re2>('re2js')

/** What starting a match costs, however short the text. */
const STARTING_STEPS = 20

/** Gives nothing where the verdict is left to the backend. */
type Matcher = (text: string, effort: Effort) => boolean | undefined

/** RE2's `\s` is ASCII alone, where ECMAScript's takes in every Unicode space. */
function withUnicodeSpaces(pattern: string): string {
  const spaces = '\\t-\\r\\p{Z}\\ufeff'
  return pattern.replace(/\[(?:\\.|[^\]\\])*\]|\\./gsu, (token) => {
    if (token.startsWith('[')) return token.replace(/\\./gsu, (escaped) => (escaped === '\\s' ? spaces : escaped))
    if (token === '\\s') return `[${spaces}]`
    return token === '\\S' ? `[^${spaces}]` : token
  })
}

function compileLinear(pattern: string): Re2.RE2JS | undefined {
  // RE2 has no class that is empty or holds all, and would read on past the bracket that closes one.
  if (/\[\^?\]/.test(pattern)) return undefined
  const { RE2JS } = re2()
  try {
    return RE2JS.compile(RE2JS.translateRegExp(withUnicodeSpaces(pattern)))
  } catch {
    return undefined
  }
}

/**
 * Matches in time that grows with the text's length times the pattern's size, if the call can afford that much. What
 * it cannot, and any pattern that needs backtracking (lookaround, back references), is left to the backend.
 */
export function linearMatcher(pattern: string): Matcher {
  const compiled = lazy(() => compileLinear(pattern))
  return (text, effort) => {
    effort.spend(1)
    const program = compiled()
    const isAffordable = program && effort.canMatch(STARTING_STEPS + text.length * program.programSize())
    return isAffordable ? program.test(text) : undefined
  }
}

export function isLinear(pattern: string): boolean {
  return compileLinear(pattern) !== undefined
}
