import type { Budget } from './budget.ts'
import { FUNCTIONS, hasType } from './functions.ts'
import type { Node } from './parse.ts'
import { membersOf, SelectFault, typeOf } from './value.ts'

const SIGNATURES = new Map(Object.entries(FUNCTIONS).map((entry) => [entry[0].replace(/\(.*/, ''), entry]))

/** Checks a call against its function's signature: the name and the arguments now, their types when it runs. */
export function compileCall(name: string, nodes: Node[]): (values: unknown[], budget: Budget) => unknown {
  const [signature, run] = SIGNATURES.get(name) ?? []
  if (!signature || !run) {
    throw new SelectFault(`there is no function ${name}(). There are: ${[...SIGNATURES.keys()].join(', ')}.`)
  }
  const parameters = signature.slice(name.length + 1, -1).split(', ')
  const required = parameters.filter((parameter) => !parameter.endsWith('?')).length
  if (nodes.length < required || (nodes.length > parameters.length && !signature.includes('...'))) {
    throw new SelectFault(`${signature} was given ${nodes.length} argument${nodes.length === 1 ? '' : 's'}.`)
  }
  const accepted = nodes.map((node, index) => {
    const types = (parameters[index] ?? parameters.at(-1) ?? '').replace(/[?.]+$/, '').split('|')
    const needsReference = types.includes('&expression')
    if (needsReference === (node.type === 'ExpressionReference')) return types
    throw new SelectFault(`argument ${index + 1} of ${signature} must ${needsReference ? '' : 'not '}start with &.`)
  })
  return (values, budget) => {
    for (const [index, value] of values.entries()) {
      budget.spendOn(value)
      if (accepted[index]?.some((type) => hasType(value, type))) continue
      const advice = value === null ? " Check the key, or give a default, as in (title || '')." : ''
      throw new SelectFault(`${signature} got ${describe(value)} as argument ${index + 1}.${advice}`)
    }
    return run(budget, ...(values as never[]))
  }
}

function describe(value: unknown): string {
  const inner = [...new Set(membersOf(value)?.map(typeOf))].join(' and ')
  return Array.isArray(value) && inner ? `an array of ${inner}` : typeOf(value)
}
