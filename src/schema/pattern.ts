import type * as Re2 from 're2js'
import { lazy, lazyModule } from '../base/lazy.ts'

const re2 = lazyModule<typeof Re2>('re2js')

/** POSIX and Java classes, as the inside of a character class. */
const NAMED_CLASSES = new Map(
  Object.entries({
    alpha: 'A-Za-z',
    alnum: 'A-Za-z0-9',
    digit: '0-9',
    xdigit: '0-9A-Fa-f',
    upper: 'A-Z',
    lower: 'a-z',
    space: '\\s',
    blank: ' \\t',
    punct: '!-\\/:-@\\[-`{-~',
    print: ' -~',
    graph: '!-~',
    ascii: '\\x00-\\x7f',
  }),
)
const ANCHORS = new Map(Object.entries({ '\\A': '^', '\\z': '$', '\\Z': '$' }))
const TOKEN = /\[:\w+:\]|\\[pPux]\{[^}]*\}|\\.|\(\?P<|\{\d+(?:,\d*)?\}|./gsu
const CLASS_ESCAPE = /^\\[dDwWsSpP]/

function translateToken(token: string, isInClass: boolean): string {
  const named = NAMED_CLASSES.get(/^(?:\[:|\\p\{)(\w+)/.exec(token)?.[1]?.toLowerCase() ?? '')
  if (named) return isInClass ? named : `[${named}]`
  if (token.startsWith('\\x{')) return `\\u${token.slice(2)}`
  if (token === '(?P<') return '(?<'
  if (isInClass && token === '\\-') return token
  // Under the `u` flag only the syntax characters may be escaped.
  if (/^\\[^a-zA-Z0-9^$\\.*+?()[\]{}|/]$/u.test(token)) return token.slice(1)
  if (isInClass) return token
  return /^[{}\]]$/.test(token) ? `\\${token}` : (ANCHORS.get(token) ?? token)
}

function translate(pattern: string): string {
  const tokens = pattern.match(TOKEN) ?? []
  let isInClass = false
  const translated = tokens.map((token, index) => {
    const neighbours = [tokens[index - 1] ?? '', tokens[index + 1] ?? '']
    if (isInClass && token === '-' && neighbours.some((other) => CLASS_ESCAPE.test(other))) return '\\-'
    const text = translateToken(token, isInClass)
    if (token === '[' || token === ']') isInClass = token === '['
    return text
  })
  return translated.join('')
}

/** The pattern in the dialect that clients compile, ECMAScript with the `u` flag; nothing if it has no such form. */
export function portablePattern(pattern: string): string | undefined {
  // Slashes around an anchored pattern come from a JavaScript or PHP literal. Its flags have no portable form.
  const literal = /^\/(\^.*|.*\$)\/([a-z]*)$/s.exec(pattern)
  if (literal && /[^gu]/.test(literal[2] as string)) return undefined
  const translated = translate(literal?.[1] ?? pattern)
  try {
    new RegExp(translated, 'u')
    return translated
  } catch {
    return undefined
  }
}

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
    return token === '\\s' ? `[${spaces}]` : token === '\\S' ? `[^${spaces}]` : token
  })
}

function compileLinear(pattern: string): Pick<Matcher, 'test'> | undefined {
  const { RE2JS } = re2()
  try {
    return RE2JS.compile(RE2JS.translateRegExp(withUnicodeSpaces(pattern)))
  } catch {
    return undefined
  }
}

/** Matches in linear time. A pattern that needs backtracking (lookaround, back references) is left to the backend. */
export function linearMatcher(pattern: string): Matcher {
  const compiled = lazy(() => compileLinear(pattern))
  return { test: (text) => compiled()?.test(text) ?? true, toString: () => pattern }
}

export function isLinear(pattern: string): boolean {
  return compileLinear(pattern) !== undefined
}
