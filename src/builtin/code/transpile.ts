import jsTokens from 'js-tokens'
import { transform } from 'sucrase'

/** Models wrap code in a Markdown fence now and then. Its lines stay, so that line numbers do. */
const FENCED = /^(\s*)```\w*(\r?\n[\s\S]*\n)[ \t]*```\s*$/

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

/** A function's body in TypeScript, as a JavaScript function with the same lines. Throws a `SyntaxError`. */
export function transpile(body: string): string {
  const source = `(async () => {${body.replace(FENCED, '$1$2')}\n})`
  return withExactIntegers(transform(source, { transforms: ['typescript'], disableESTransforms: true }).code)
}
