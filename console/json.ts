import { isSafeNumber, LosslessNumber, parse, stringify } from 'lossless-json'
import { messageOf } from '../src/base/error.ts'
import { lineAt } from '../src/base/text.ts'

const TOKEN = /"(?:[^"\\]+|\\.)*"|[{[]\s*[}\]]|[{}[\],:]|[^\s"{}[\],:]+/g
const LONG_BASE64 = /"([A-Za-z\d+/]{24})[A-Za-z\d+/]{400}[A-Za-z\d+/]*=*"/g
const DEEPEST_INDENT = 24

export function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

/** What is wrong with a text as JSON, and on which line. Browsers differ in whether they say where. */
export function syntaxErrorIn(text: string): string | undefined {
  if (isJson(text)) return undefined
  try {
    parse(text)
  } catch (error) {
    const [, complaint, position] = /^(.*) at position (\d+)$/s.exec(messageOf(error)) ?? []
    if (complaint) return `Line ${lineAt(text, Number(position))} is not valid JSON: ${complaint}.`
  }
  return 'This is not valid JSON.'
}

/** `JSON.parse` and `JSON.stringify`, with long numbers kept digit for digit. */
export function parseExact<T>(text: string): T {
  return parse(text, undefined, (digits) => (isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits))) as T
}

export function printExact(value: unknown, indent?: number): string {
  return stringify(value, undefined, indent) ?? ''
}

/** Indents valid JSON. Only white space changes, so numbers, escapes and repeated keys stay as they were written. */
export function layOut(json: string): string {
  let depth = 0
  const newLine = (): string => `\n${'  '.repeat(Math.min(depth, DEEPEST_INDENT))}`
  return (json.match(TOKEN) ?? [])
    .map((token) => {
      if (token === '{' || token === '[') depth += 1
      if (token === '}' || token === ']') {
        depth -= 1
        return newLine() + token
      }
      if (token === ':') return ': '
      return /^[{[,]$/.test(token) ? token + newLine() : token
    })
    .join('')
}

/** Cuts the base64 of each file, for showing arguments. */
export function withShortFiles(json: string): string {
  return json.replace(LONG_BASE64, '"$1…"')
}
