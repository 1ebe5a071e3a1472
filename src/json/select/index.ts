import { FerruleError } from '../../base/error.ts'
import { Budget } from './budget.ts'
import { compileNode } from './compile.ts'
import { parseSelect } from './parse.ts'
import { SelectFault } from './value.ts'

export interface Select {
  /** Past `stepLimit` it throws `TooHeavy`, which asks the caller to run it where it holds up nobody. */
  (data: unknown, stepLimit?: number): unknown
  expression: string
  /** The same, applied to each item of a list. */
  ofEach(): Select
  /** A likely mistake in the expression, valid though it is. */
  caution?: string
}

const COMPARES_WITH_QUOTED_KEY = /[=!<>]=\s*"/
const QUOTES_CAUTION = 'In select, double quotes name a key. If you meant text, put it in single quotes.'

/**
 * Compiles a JMESPath expression. The library parses it, but its interpreter is not used: that one rounds large
 * integers, sorts numbers as text, reads inherited properties and has no bound on its work.
 */
export function compileSelect(expression: string): Select {
  const evaluate = refusing('select is not valid JMESPath', () => compileNode(parseSelect(expression), new Set()))
  const select: Select = (data, stepLimit = Infinity) =>
    refusing('select failed', () => {
      const budget = new Budget(data, stepLimit)
      const selected = evaluate(data, { root: data, variables: new Map(), budget })
      budget.checkSize(selected)
      return selected
    })
  select.expression = expression
  select.ofEach = () => compileSelect(`map(&(${expression}), @)`)
  if (COMPARES_WITH_QUOTED_KEY.test(expression)) select.caution = QUOTES_CAUTION
  return select
}

function refusing<T>(heading: string, work: () => T): T {
  try {
    return work()
  } catch (cause) {
    if (!(cause instanceof SelectFault)) throw cause
    throw new FerruleError('invalid_arguments', `${heading}: ${cause.message}`, { cause })
  }
}
