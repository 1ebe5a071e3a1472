// A rule's `when`: CEL (cel.dev), with `matches` on RE2 as its specification says, and the strict comparisons of values.ts.
import { type ASTNode, Environment } from '@marcbachmann/cel-js'
import type * as Re2 from 're2js'
import { messageOf } from '../base/error.ts'
import { lazyModule, remember } from '../base/lazy.ts'
import type { JsonObject } from '../json/value.ts'
import { ConditionError, equals, hasMember, isIn, resetSteps, spend, toCel } from './values.ts'

export interface Variables {
  args: JsonObject
  tool: { name: string; api: string; method: string; path: string; tags: readonly string[]; read_only: boolean }
  caller: { name: string; subject: string; email: string; groups: readonly string[] }
}

export type Condition = (variables: Variables) => boolean | ConditionError

const re2 = lazyModule<typeof Re2>('re2js')

const TEXTS = 'list<string>'

/** Checks a condition as it was written. */
const declared = new Environment()
  .registerVariable('args', 'map')
  .registerVariable({
    name: 'tool',
    schema: { name: 'string', api: 'string', method: 'string', path: 'string', tags: TEXTS, read_only: 'bool' },
  })
  .registerVariable({ name: 'caller', schema: { name: 'string', subject: 'string', email: 'string', groups: TEXTS } })
  .registerFunction('matches(string, string): bool', () => false)

const strict = new Environment({ unlistedVariablesAreDyn: true })
  .registerFunction('strictEquals(dyn, dyn): bool', equals)
  .registerFunction('strictIn(dyn, dyn): bool', isIn)
  .registerFunction('strictHas(dyn, dyn): bool', hasMember)

/** JSON has one kind of number, so `args.price * 2` must work for 5.5 as it does for 5. */
const ARITHMETIC: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
}
for (const [sign, operate] of Object.entries(ARITHMETIC)) {
  for (const signature of [`int ${sign} double: double`, `double ${sign} int: double`]) {
    const handler = (left: unknown, right: unknown): number => operate(Number(left), Number(right))
    for (const environment of [declared, strict]) environment.registerOperator(signature, handler)
  }
}

/** The variables that are always in one case. */
const SPELLINGS = new Map<string, (text: string) => string>([
  ['tool.method', (text) => text.toUpperCase()],
  ['caller.email', (text) => text.toLowerCase()],
])

/** Throws for a comparison that can never hold, since it would turn its rule off. */
function assertComparable(sides: ASTNode[]): void {
  const name = sides.map(({ input, start, end }) => input.slice(start, end)).find((side) => SPELLINGS.has(side)) ?? ''
  for (const { op, args: text } of sides.flatMap((side) => (side.op === 'list' ? side.args : side))) {
    const wanted = op === 'value' && typeof text === 'string' && SPELLINGS.get(name)?.(text)
    if (wanted && wanted !== text) throw new Error(`${name} is never "${text}". Write "${wanted}"`)
  }
}

/** Writes an expression again, with calls of the strict functions. `onPattern` gets each regular expression. */
function rewrite(root: ASTNode, onPattern: (pattern: string) => void): string {
  const all = (nodes: ASTNode[]): string => nodes.map(write).join(', ')

  function writeMatch(text: ASTNode, pattern: ASTNode): string {
    if (pattern.op !== 'value') throw new Error('The pattern of "matches" must be a string in quotes')
    onPattern(String(pattern.args))
    return `linearMatches(${all([text, pattern])})`
  }

  function writeCall(name: string, args: ASTNode[]): string {
    const [first, second] = args as [ASTNode, ASTNode]
    if (name === 'has' && first.op === '.') return `strictHas(${write(first.args[0])}, "${first.args[1]}")`
    return name === 'matches' ? writeMatch(first, second) : `${name}(${all(args)})`
  }

  function write(node: ASTNode): string {
    if (node.op === '==' || node.op === '!=' || node.op === 'in') assertComparable(node.args)
    switch (node.op) {
      case 'value':
      case 'id':
        return node.input.slice(node.start, node.end)
      case '.':
      case '.?':
        return `${write(node.args[0])}.${node.args[1]}`
      case '[]':
      case '[?]':
        return `${write(node.args[0])}[${write(node.args[1])}]`
      case 'call':
        return writeCall(...node.args)
      case 'rcall': {
        const [name, receiver, args] = node.args
        return name === 'matches'
          ? writeMatch(receiver, args[0] as ASTNode)
          : `${write(receiver)}.${name}(${all(args)})`
      }
      case 'list':
        return `[${all(node.args)}]`
      case 'map':
        return `{${node.args.map((entry) => entry.map(write).join(': ')).join(', ')}}`
      case '?:':
        return `(${write(node.args[0])} ? ${write(node.args[1])} : ${write(node.args[2])})`
      case '!_':
      case '-_':
        return `(${node.op[0]}${write(node.args)})`
      case '==':
        return `strictEquals(${all(node.args)})`
      case '!=':
        return `(!strictEquals(${all(node.args)}))`
      case 'in':
        return `strictIn(${all(node.args)})`
      default:
        return `(${node.args.map(write).join(` ${node.op} `)})`
    }
  }
  return write(root)
}

/** The arguments that an expression names, each with whether it asks `has()` about it. */
function argumentsIn(node: unknown, found = new Map<string, boolean>(), isAsked = false): Map<string, boolean> {
  if (Array.isArray(node)) for (const child of node) argumentsIn(child, found, isAsked)
  const { op, args } = (node ?? {}) as Partial<ASTNode>
  if (op === undefined || op === 'value') return found
  const [first, second] = [args].flat() as [ASTNode | string, string]
  if (op === '.' && typeof first === 'object' && first.op === 'id' && first.args === 'args') {
    return found.set(second, isAsked || (found.get(second) ?? false))
  }
  return argumentsIn(args, found, op === 'call' && first === 'has')
}

/** The keys that lead from `args` to a node, if it is such a chain. */
function keysTo(node: ASTNode): string[] | undefined {
  if (node.op === 'id') return node.args === 'args' ? [] : undefined
  return node.op === '.' ? keysTo(node.args[0])?.concat(node.args[1]) : undefined
}

/** The keys of each argument, at any depth, that an expression asks `has()` about. */
function askedIn(node: unknown): string[][] {
  if (Array.isArray(node)) return node.flatMap(askedIn)
  const { op, args } = (node ?? {}) as Partial<ASTNode>
  if (op === undefined || op === 'value') return []
  const [name, [subject] = []] = op === 'call' ? (args as [string, ASTNode[]]) : []
  const keys = name === 'has' && subject && keysTo(subject)
  return keys ? [keys] : askedIn(args)
}

function summaryOf(error: unknown): string {
  return (error as { summary?: string }).summary ?? messageOf(error)
}

/** The library's messages may quote a value, so only those that cannot are passed on. */
function failureOf(error: unknown): ConditionError {
  if (error instanceof ConditionError) return error
  const { code, node } = error as { code?: string; node?: ASTNode }
  if (code === 'no_such_key' && node?.op === '.')
    return new ConditionError(`It reads "${node.args[1]}", which is missing`)
  return new ConditionError('A value is missing, or not of the type that it needs')
}

/** Throws an error that says what is wrong with the expression. */
export function compileCondition(expression: string): {
  test: Condition
  argumentNames: ReadonlyMap<string, boolean>
  asked: string[][]
} {
  const { valid, type, error } = declared.check(expression)
  if (!valid) throw new Error(summaryOf(error))
  if (type !== 'bool' && type !== 'dyn') throw new Error(`A condition gives true or false, and this gives ${type}`)
  const { ast } = declared.parse(expression)
  const patterns = new Map<string, Re2.RE2JS>()
  const rewritten = rewrite(ast, (pattern) => remember(patterns, pattern, () => re2().RE2JS.compile(pattern)))
  const environment = strict
    .clone()
    .registerFunction('linearMatches(string, string): bool', (text: string, pattern: string) => {
      const program = patterns.get(pattern) as Re2.RE2JS
      spend((text.length * program.programSize()) / 8)
      return program.test(text)
    })
  const evaluate = environment.parse(rewritten)
  const test: Condition = ({ args, tool, caller }) => {
    let result: unknown
    try {
      resetSteps()
      result = evaluate({
        get args() {
          return toCel(args)
        },
        get tool() {
          return toCel(tool)
        },
        get caller() {
          return toCel(caller)
        },
      })
    } catch (error) {
      return failureOf(error)
    }
    return typeof result === 'boolean' ? result : new ConditionError('It gives neither true nor false')
  }
  return { test, argumentNames: argumentsIn(ast), asked: askedIn(ast) }
}
