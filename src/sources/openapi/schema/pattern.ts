/** POSIX and Java classes, as the inside of a character class. */
const NAMED_CLASSES = new Map(
  Object.entries({
    alpha: 'A-Za-z',
    alnum: 'A-Za-z0-9',
    digit: '0-9',
    xdigit: '0-9A-Fa-f',
    upper: 'A-Z',
    lower: 'a-z',
    word: '\\w',
    space: '\\s',
    blank: ' \\t',
    cntrl: '\\x00-\\x1f\\x7f',
    punct: '!-\\/:-@\\[-`{-~',
    print: ' -~',
    graph: '!-~',
    ascii: '\\x00-\\x7f',
  }),
)
const ANCHORS = new Map(Object.entries({ '\\A': '^', '\\z': '$', '\\Z': '$' }))
const TOKEN = /\[:\w+:\]|\\[pPux]\{[\w=]*\}|\\[pP][A-Z]|\\0[0-7]{2}|\\.|\(\?P?<\w+>|\(\?<?[:=!]?|\{\d*,?\d*\}|./gsu
const CLASS_ESCAPE = /^\\[dDwWsSpP]|^\[:/

function translateToken(token: string, isInClass: boolean): string {
  const named = NAMED_CLASSES.get(/^(?:\[:|\\p\{)(\w+)/.exec(token)?.[1]?.toLowerCase() ?? '')
  if (named) return isInClass ? named : `[${named}]`
  if (token.startsWith('\\x{')) return `\\u${token.slice(2)}`
  if (/^\\[pP]\w$/.test(token)) return `${token.slice(0, 2)}{${token[2]}}`
  if (/^\\0\d/.test(token)) return `\\u{${Number.parseInt(token.slice(1), 8).toString(16)}}`
  if (isInClass && token === '\\-') return token
  // Under the `u` flag only the syntax characters may be escaped.
  if (/^\\[^a-zA-Z0-9^$\\.*+?()[\]{}|/]$/u.test(token)) return token.slice(1)
  if (isInClass) return token
  if (token.startsWith('(?P<')) return token.replace('P', '')
  if (/^\{,\d/.test(token)) return `{0${token.slice(1)}`
  return /^(\{|\}|\{\})$/.test(token) ? token.replace(/./g, '\\$&') : (ANCHORS.get(token) ?? token)
}

/** Whether a token would compile, here or in a newer engine, but refuse values that the author meant to allow. */
function isMisread(token: string, before: string, after: string, isInClass: boolean): boolean {
  if (isInClass) return token === '&' && after === '&'
  // A bracket that closes nothing is the end of a nested class, and `(?` starts inline flags.
  if (token === ']' || token === '(?') return true
  if (token === '{') return /^[\d ,]/.test(after)
  if (token === '^') return !/^$|^[(|^]/.test(before)
  return token === '$' && !/^$|^[)|$]/.test(after)
}

function translate(pattern: string): string | undefined {
  const tokens = pattern.match(TOKEN) ?? []
  const groups = tokens.filter((token) => /^\(.*>$/.test(token))
  if (new Set(groups).size < groups.length) return undefined
  let isInClass = false
  let translated = ''
  for (const [index, token] of tokens.entries()) {
    const [before, after] = [tokens[index - 1] ?? '', tokens[index + 1] ?? '']
    if (isMisread(token, before, after, isInClass)) return undefined
    const isLoneDash = isInClass && token === '-' && (CLASS_ESCAPE.test(before) || CLASS_ESCAPE.test(after))
    translated += isLoneDash ? '\\-' : translateToken(token, isInClass)
    if (token === '[' || token === ']') isInClass = token === '['
  }
  return translated
}

/** The pattern in the dialect that clients compile, ECMAScript with the `u` flag; nothing if it has no such form. */
export function portablePattern(written: string): string | undefined {
  // A YAML block leaves a line break at the end.
  const pattern = written.replace(/^\s+(?=\^)|(?<=\$)\s+$|\n$/g, '')
  // Slashes around it come from a JavaScript or PHP literal, whose flags have no portable form.
  const [, inner = pattern, flags = ''] = /^\/(.+)\/([gimsux]*)$/s.exec(pattern) ?? []
  const translated = /[^gu]/.test(flags) ? undefined : translate(inner)
  try {
    return translated === undefined ? undefined : new RegExp(translated, 'u') && translated
  } catch {
    return undefined
  }
}
