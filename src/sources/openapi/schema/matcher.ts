import type * as Re2 from 're2js'
import { lazy, lazyModule } from '../../../base/lazy.ts'

const re2 = lazyModule<typeof Re2>('re2js')

interface Matcher {
  test(text: string): boolean
  /** Ajv tells patterns apart by this. */
  toString(): string
}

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
 * Matches in time that grows with the text's length times the pattern's size, if `canAfford` grants that much. What
 * it does not, and any pattern that needs backtracking (lookaround, back references), is left to the backend.
 */
export function linearMatcher(pattern: string, canAfford: (cost: number) => boolean): Matcher {
  const compiled = lazy(() => compileLinear(pattern))
  return {
    test: (text) => {
      const program = compiled()
      return !program || !canAfford(text.length * program.programSize()) || program.test(text)
    },
    toString: () => pattern,
  }
}

export function isLinear(pattern: string): boolean {
  return compileLinear(pattern) !== undefined
}
