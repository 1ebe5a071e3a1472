import { isObject, ownValue } from '../value.ts'
import { type Budget, STEPS_PER_CONTAINER, STEPS_PER_KEY } from './budget.ts'
import { compileCall } from './call.ts'
import { areEqual, compare, isTruthy } from './compare.ts'
import { calculate, negate, OPERATORS } from './number.ts'
import { literalOf, type Node } from './parse.ts'
import { slice } from './slice.ts'
import { isNumber, isText, type JsonNumber, SelectFault, typeOf } from './value.ts'

interface Context {
  root: unknown
  variables: ReadonlyMap<string, unknown>
  budget: Budget
}

type Evaluate = (value: unknown, context: Context) => unknown
type NodeOf<Type> = Node & { type: Type }
type Pair = Extract<Node, { left: Node }>

const ORDERINGS = {
  LT: (order: number) => order < 0,
  LTE: (order: number) => order <= 0,
  GT: (order: number) => order > 0,
  GTE: (order: number) => order >= 0,
}

/** Turns a node into a function that pays for each use. `bound` names the variables in scope. */
export function compileNode(node: Node, bound: ReadonlySet<string>): Evaluate {
  const evaluate = 'left' in node ? compilePair(node, bound) : compileSingle(node, bound)
  return (value, context) => {
    context.budget.spend(1)
    return evaluate(value, context)
  }
}

function compileSingle(node: Exclude<Node, Pair>, bound: ReadonlySet<string>): Evaluate {
  const compile = (child: Node): Evaluate => compileNode(child, bound)
  switch (node.type) {
    case 'Current':
    case 'Identity':
      return (value) => value
    case 'Root':
      return (_, { root }) => root
    case 'Literal': {
      const literal = literalOf(node.value)
      return () => literal
    }
    case 'Field':
      return (value) => (isObject(value) ? (ownValue(value, node.name) ?? null) : null)
    case 'Index':
      return (value) => (Array.isArray(value) ? (value.at(node.value) ?? null) : null)
    case 'Slice':
      if (node.step === 0) throw new SelectFault('the step of a slice cannot be 0.')
      return (value, { budget }) => slice(value, node, budget)
    case 'Flatten':
      return after(compile(node.child), flatten)
    case 'NotExpression':
      return after(compile(node.child), (value, budget) => !isTruthy(value, budget))
    case 'Unary':
      return after(compile(node.operand), (value, budget) =>
        node.operator === 'Minus' ? negate(operand(value, budget)) : operand(value, budget),
      )
    case 'MultiSelectList':
      return after(all(node.children.map(compile)), (values, budget) => {
        budget.spend(STEPS_PER_CONTAINER)
        return values
      })
    case 'MultiSelectHash':
      return after(all(node.children.map((child) => compile(child.value))), (values, budget) => {
        budget.spend(STEPS_PER_CONTAINER)
        return Object.fromEntries(node.children.map(({ name }, index) => [name, values[index]]))
      })
    case 'Ternary': {
      const [test, yes, no] = [compile(node.condition), compile(node.trueExpr), compile(node.falseExpr)]
      return (value, context) => (isTruthy(test(value, context), context.budget) ? yes : no)(value, context)
    }
    case 'Function': {
      const call = compileCall(node.name, node.children)
      return after(all(node.children.map((child) => compileArgument(child, bound))), call)
    }
    case 'LetExpression':
      return compileLet(node, bound)
    case 'Variable':
      if (!bound.has(node.name)) throw new SelectFault(`$${node.name} is not defined by a let expression.`)
      return (_, { variables }) => variables.get(node.name)
    case 'Binding':
      throw new SelectFault('write == to compare.')
    case 'ExpressionReference':
      throw new SelectFault('& belongs before the argument of a function, as in sort_by(@, &name).')
  }
}

function compilePair(node: Pair, bound: ReadonlySet<string>): Evaluate {
  const [left, right] = [compileNode(node.left, bound), compileNode(node.right, bound)]
  switch (node.type) {
    case 'Pipe':
    case 'IndexExpression':
      return (value, context) => right(left(value, context), context)
    case 'Subexpression':
      return (value, context) => {
        const parent = left(value, context)
        return parent === null ? null : right(parent, context)
      }
    case 'OrExpression':
    case 'AndExpression':
      return (value, context) => {
        const first = left(value, context)
        return isTruthy(first, context.budget) === (node.type === 'OrExpression') ? first : right(value, context)
      }
    case 'Projection': {
      const isOfSlice = node.left.type === 'IndexExpression' && node.left.right.type === 'Slice'
      return (value, context) => {
        const base = left(value, context)
        return isOfSlice && isText(base) ? right(base, context) : project(base, right, context)
      }
    }
    case 'ValueProjection':
      return (value, context) => {
        const base = left(value, context)
        context.budget.spendOn(base)
        return isObject(base) ? project(Object.values(base), right, context) : null
      }
    case 'FilterProjection': {
      const test = compileNode(node.condition, bound)
      const pick: Evaluate = (item, context) =>
        isTruthy(test(item, context), context.budget) ? right(item, context) : null
      return (value, context) => project(left(value, context), pick, context)
    }
    case 'Comparator':
      return after(all([left, right]), ([first, second], budget) => {
        if (node.name === 'EQ' || node.name === 'NE') return areEqual(first, second, budget) === (node.name === 'EQ')
        const order = compare(first, second, budget)
        return order === undefined ? null : ORDERINGS[node.name](order)
      })
    case 'Arithmetic': {
      const operator = ownValue(OPERATORS, node.operator) ?? OPERATORS.Multiply
      return after(all([left, right]), ([a, b], budget) => calculate(operator, operand(a, budget), operand(b, budget)))
    }
  }
}

function compileArgument(node: Node, bound: ReadonlySet<string>): Evaluate {
  if (node.type !== 'ExpressionReference') return compileNode(node, bound)
  const evaluate = compileNode(node.child, bound)
  return (_, context) => (item: unknown) => evaluate(item, context)
}

function compileLet({ bindings, expression }: NodeOf<'LetExpression'>, bound: ReadonlySet<string>): Evaluate {
  if (bindings.some(({ type }) => type !== 'Binding')) throw new SelectFault('write let $name = value in expression.')
  const values = bindings.map(({ variable, reference }) => [variable, compileNode(reference, bound)] as const)
  const body = compileNode(expression, new Set([...bound, ...bindings.map(({ variable }) => variable)]))
  return (value, context) => {
    context.budget.spend((context.variables.size + 1) * STEPS_PER_KEY)
    const variables = new Map(context.variables)
    for (const [name, evaluate] of values) variables.set(name, evaluate(value, context))
    return body(value, { ...context, variables })
  }
}

function all(parts: Evaluate[]): (value: unknown, context: Context) => unknown[] {
  return (value, context) => parts.map((part) => part(value, context))
}

function after<T>(
  first: (value: unknown, context: Context) => T,
  then: (value: T, budget: Budget) => unknown,
): Evaluate {
  return (value, context) => then(first(value, context), context.budget)
}

function project(items: unknown, evaluate: Evaluate, context: Context): unknown[] | null {
  return Array.isArray(items) ? items.map((item) => evaluate(item, context)).filter((item) => item !== null) : null
}

function flatten(items: unknown, budget: Budget): unknown[] | null {
  if (!Array.isArray(items)) return null
  for (const item of items) budget.spend(2 * (Array.isArray(item) ? item.length + 1 : 1))
  return items.flat()
}

function operand(value: unknown, budget: Budget): JsonNumber {
  budget.spendOn(value)
  if (isNumber(value)) return value
  throw new SelectFault(
    `arithmetic needs numbers, but got ${typeOf(value)}. A key such as "a-b" goes in double quotes.`,
  )
}
