import jsTokens from 'js-tokens'
import { transform } from 'sucrase'

/** Models wrap code in a Markdown fence now and then. Its lines stay, so that line numbers do. */
const FENCED = /^(\s*)```\w*(\r?\n[\s\S]*\n)[ \t]*```\s*$/

// These match outer tokens, joined by spaces.
const WHOLE_FUNCTION = /^async (\( \) =>|function( [\w$]+)? \( \)) \{ \}$/
const CALL = /^(await )?((?!(return|throw|while|for|if) )[\w$]+|\( \)) \( \)$/

function isUnsafeInteger(literal: string): boolean {
  return /^[1-9][\d_]*$/.test(literal) && !Number.isSafeInteger(Number(literal.replaceAll('_', '')))
}

/** Such integers are BigInts in answers, so an id that was copied into the code must be one too. */
function withExactIntegers(source: string): string {
  if (!/[\d_]{16}/.test(source)) return source
  return Array.from(jsTokens(source), ({ type, value }) =>
    type === 'NumericLiteral' && isUnsafeInteger(value) ? `${value}n` : value,
  ).join('')
}

/** The tokens outside all brackets, with the brackets themselves, and where each starts. */
function outerTokens(source: string): { value: string; start: number }[] {
  const tokens = []
  let [depth, start] = [0, 0]
  for (const { type, value } of jsTokens(source)) {
    if (type === 'TemplateTail' || (type === 'Punctuator' && ')]}'.includes(value))) depth -= 1
    if (depth === 0 && !/Comment|WhiteSpace|LineTerminator/.test(type)) tokens.push({ value, start })
    if (type === 'TemplateHead' || (type === 'Punctuator' && '([{'.includes(value))) depth += 1
    start += value.length
  }
  return tokens
}

/** Models also send a whole function, or end with `main()` or `(async () => {…})()`, and mean its value. */
function withReturn(body: string): string {
  const tokens = outerTokens(body)
  if (tokens.at(-1)?.value === ';') tokens.pop()
  const values = tokens.map(({ value }) => value)
  if (WHOLE_FUNCTION.test(values.join(' '))) {
    const end = (tokens.at(-1)?.start ?? 0) + 1
    return `return (${body.slice(0, end)})()${body.slice(end)}`
  }
  const first = values.findLastIndex((value) => value === ';' || value === '}') + 1
  if (!CALL.test(values.slice(first).join(' '))) return body
  const start = tokens[first]?.start
  return `${body.slice(0, start)}return ${body.slice(start)}`
}

/** A function's body in TypeScript, as a JavaScript function with the same lines. Throws a `SyntaxError`. */
export function transpile(body: string): string {
  const source = `(async () => {${withReturn(body.replace(FENCED, '$1$2'))}\n})`
  return withExactIntegers(transform(source, { transforms: ['typescript'], disableESTransforms: true }).code)
}
