import { parseNumber } from '../value.ts'
import { type JsonNumber, SelectFault } from './value.ts'

const DECIMAL = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i
/** The bound keeps repeated squaring cheap. */
const INTEGER = /^-?\d{1,100}$/

export function compareNumbers(left: JsonNumber, right: JsonNumber): number {
  // Rounding keeps order, so digits matter only between numbers that round to the same double.
  const rounded = Number(left) - Number(right)
  if (rounded) return rounded
  const [a, b] = [scientific(left), scientific(right)]
  if (a.sign !== b.sign || a.sign === 0) return a.sign - b.sign
  const width = Math.max(a.digits.length, b.digits.length)
  const [first, second] = [a.digits.padEnd(width, '0'), b.digits.padEnd(width, '0')]
  return a.sign * (a.exponent - b.exponent || Number(first > second) - Number(first < second))
}

/** The number as sign × 0.digits × 10^exponent. */
function scientific(number: JsonNumber): { sign: number; digits: string; exponent: number } {
  const [, minus, whole = '', fraction = '', exponent = '0'] = DECIMAL.exec(String(number)) ?? []
  const digits = (whole + fraction).replace(/^0+/, '')
  const sign = digits === '' ? 0 : minus ? -1 : 1
  return { sign, digits, exponent: Number(exponent) + digits.length - fraction.length }
}

/** Reads text that is a decimal number, as `to_number` does. */
export function readNumber(text: string): JsonNumber | null {
  return DECIMAL.test(text) ? parseNumber(text.replace(/^(-?)0+(?=\d)/, '$1')) : null
}

export function negate(number: JsonNumber): JsonNumber {
  const text = String(number)
  return number === 0 ? 0 : parseNumber(text.startsWith('-') ? text.slice(1) : `-${text}`)
}

interface Operator {
  onDoubles(left: number, right: number): number
  /** Undefined where the answer is no integer. */
  onIntegers(left: bigint, right: bigint): bigint | undefined
  divides?: true
}

export const OPERATORS = {
  Plus: { onDoubles: (a, b) => a + b, onIntegers: (a, b) => a + b },
  Minus: { onDoubles: (a, b) => a - b, onIntegers: (a, b) => a - b },
  Multiply: { onDoubles: (a, b) => a * b, onIntegers: (a, b) => a * b },
  Modulo: { onDoubles: (a, b) => a % b, onIntegers: (a, b) => a % b, divides: true },
  Divide: { onDoubles: (a, b) => a / b, onIntegers: (a, b) => (a % b === 0n ? a / b : undefined), divides: true },
  Div: { onDoubles: (a, b) => Math.floor(a / b), onIntegers: (a, b) => (a - (((a % b) + b) % b)) / b, divides: true },
} satisfies Record<string, Operator>

/** Ordinary numbers are doubles. Where a double would lose digits the answer is an exact integer, or is refused. */
export function calculate(operator: Operator, left: JsonNumber, right: JsonNumber): JsonNumber {
  if (operator.divides && compareNumbers(right, 0) === 0) throw new SelectFault('it divides by zero.')
  if (isOrdinary(left) && isOrdinary(right)) {
    const result = operator.onDoubles(left, right)
    if (isOrdinary(result)) return result
  }
  return parseNumber(String(operator.onIntegers(integerOf(left), integerOf(right)) ?? refuseInexact(left)))
}

export function round(number: JsonNumber, direction: (double: number) => number): JsonNumber {
  return typeof number === 'number' ? direction(number) : parseNumber(String(integerOf(number)))
}

function isOrdinary(number: JsonNumber): number is number {
  return typeof number === 'number' && Math.abs(number) <= Number.MAX_SAFE_INTEGER
}

function integerOf(number: JsonNumber): bigint {
  return INTEGER.test(String(number)) ? BigInt(String(number)) : refuseInexact(number)
}

function refuseInexact(number: JsonNumber): never {
  const shown = String(number).slice(0, 40)
  throw new SelectFault(`arithmetic on ${shown} would not be exact. Select the numbers themselves.`)
}
