import { compile } from '@jmespath-community/jmespath'
import { messageOf } from '../../base/error.ts'
import { parseJson } from '../value.ts'
import { SelectFault } from './value.ts'

export type Node = ReturnType<typeof compile>

const MAX_LENGTH = 2000
const QUOTED = /(["'`])(?:\\.|(?!\1)[^\\])*\1/gs
const EXAMPLE = "Example: items[?state == 'open' && size > `5`].{id: id, owner: owner.name}"

/** The usual slips, as they look once quoted text is taken out. */
const HINTS: [RegExp, string][] = [
  [/[=<>]\s*-?\d|\(.*,\s*-?\d/, 'A number goes in backticks, as in `5`.'],
  [/^\s*\.|\|\s*\.|\.\.|@\w/, 'This is not jq or JSONPath: start with a key or a bracket, as in items[0] or [*].id.'],
  [/[{,]\s*\w+\s*[,}]/, 'Name each field of an object, as in {id: id, name: name}.'],
  [/\s(and|or|not)\s/i, 'Write &&, || and ! for and, or and not.'],
  [/\.\d|[^\p{ASCII}]|#/u, 'A key that is not a plain word goes in double quotes, as in "2fa".'],
]

/** The expression's tree. A JSON literal is held as its text in an array, since the library would round its numbers. */
export function parseSelect(expression: string): Node {
  if (expression.length > MAX_LENGTH) throw new SelectFault(`it is longer than ${MAX_LENGTH} characters.`)
  const unquoted = expression.replace(QUOTED, '')
  if (/["'`]/.test(unquoted)) throw new SelectFault(`a quote is not closed. ${EXAMPLE}`)
  try {
    return compile(expression.replace(QUOTED, wrapLiteral))
  } catch (error) {
    const problem = messageOf(error).replace(/^syntax( error)?[:,] /i, '')
    const hint = HINTS.find(([slip]) => slip.test(unquoted))?.[1]
    throw new SelectFault([`${problem}.`, hint, EXAMPLE].filter(Boolean).join(' '))
  }
}

function wrapLiteral(quoted: string): string {
  if (!quoted.startsWith('`')) return quoted
  const json = quoted.slice(1, -1).replaceAll('\\`', '`')
  return `\`${JSON.stringify([json]).replaceAll('`', '\\u0060')}\``
}

export function literalOf(parsed: unknown): unknown {
  if (!Array.isArray(parsed)) return parsed
  try {
    return parseJson(Buffer.from(parsed[0]), MAX_LENGTH)
  } catch {
    throw new SelectFault(`\`${parsed[0]}\` is not JSON. Text goes in single quotes, as in 'open'.`)
  }
}
