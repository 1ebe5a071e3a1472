import { randomBytes } from 'node:crypto'
import { FerruleError, messageOf } from '../base/error.ts'
import { LONG_NUMBER_LENGTH, scanJson } from './scan.ts'

export type JsonObject = Record<string, unknown>

// JSON.stringify cannot print raw digits before Node 21, so they pass through it in a string that no input can guess.
const EXACT_MARK = randomBytes(9).toString('base64url')
const MARKED_NUMBER = new RegExp(`"${EXACT_MARK}([^"]+)"`, 'g')
let marksPrinted = 0

/** A JSON number that a double would change, kept as it was written. */
export class ExactNumber {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }

  get isInteger(): boolean {
    return /^-?\d+$/.test(this.text)
  }

  toString(): string {
    return this.text
  }

  toJSON(): string {
    marksPrinted += 1
    return EXACT_MARK + this.text
  }
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber)
}

/** The value when it is an object, else an empty one: for reading data that may have any shape. */
export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {}
}

export function arrayOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}

export function stringOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined
}

/** Reads a key that came from outside, so that `constructor` and its kin are not found on the prototype. */
export function ownValue<T>(object: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined
}

export function mapValues<T, U>(object: Record<string, T>, map: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]))
}

const LONG_EXPONENT = /e[+-]?\d{3}/i
/** The forms in which JavaScript prints a number. Telling them is far cheaper than printing one. */
const MAY_BE_PRINTED = /^-?(\d{1,17}0{0,4}|\d{1,17}\.\d{1,22}|[\d.]{1,18}e[+-]\d{1,3})$/

/** Reads a JSON number token as a plain number wherever that loses nothing. */
export function parseNumber(text: string): number | ExactNumber {
  if (text.length < LONG_NUMBER_LENGTH && !LONG_EXPONENT.test(text)) return Number(text)
  return MAY_BE_PRINTED.test(text) && String(Number(text)) === text ? Number(text) : new ExactNumber(text)
}

export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i

/** Every number this large is a long one, so once those are taken out, its multiples are free to stand for them. */
const PLACEHOLDER = 1e200

/** Puts each number that was taken out in the place of its placeholder. */
function restore(value: unknown, numbers: readonly unknown[]): unknown {
  if (typeof value === 'number') return value >= PLACEHOLDER ? numbers[Math.round(value / PLACEHOLDER) - 1] : value
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index += 1) value[index] = restore(value[index], numbers)
  } else if (typeof value === 'object' && value !== null) {
    const object = value as JsonObject
    for (const key of Object.keys(object)) object[key] = restore(object[key], numbers)
  }
  return value
}

/** `JSON.parse` cannot show a number's digits before Node 21, so it is given a placeholder for each that it would lose. */
export function parseExactly(bytes: Buffer, longNumbers: readonly number[], mostExact = Infinity): unknown {
  if (longNumbers.length === 0) return JSON.parse(bytes.toString())
  const text = bytes.toString('latin1')
  const numbers: (number | ExactNumber)[] = []
  const pieces: string[] = []
  let copied = 0
  for (let index = 0; index < longNumbers.length; index += 2) {
    const start = longNumbers[index] as number
    const end = longNumbers[index + 1] as number
    const number = parseNumber(text.slice(start, end))
    if (typeof number === 'number' && number < PLACEHOLDER) continue
    if (numbers.length === mostExact) {
      throw new FerruleError('limit_exceeded', 'The JSON has too many numbers with an exponent of three digits.')
    }
    pieces.push(`${text.slice(copied, start)}${numbers.push(number)}`)
    copied = end
  }
  if (numbers.length === 0) return JSON.parse(bytes.toString())
  pieces.push(text.slice(copied))
  return restore(JSON.parse(Buffer.from(pieces.join('e200'), 'latin1').toString()), numbers)
}

/** Parses UTF-8 JSON, keeping long numbers exact. */
export function parseJson(bytes: Buffer, maxDepth: number): unknown {
  const scan = scanJson(bytes, maxDepth)
  if (scan.fault === 'depth') {
    throw new FerruleError('limit_exceeded', `The JSON is nested more than ${maxDepth} deep (max_json_depth).`)
  }
  // Exact numbers are costly. Only short ones, such as 1e400, can stand closer together than this.
  const mostExact = Math.max(100_000, Math.ceil(bytes.length / LONG_NUMBER_LENGTH))
  try {
    // Where the scan found a fault, `JSON.parse` words it.
    return parseExactly(bytes, scan.fault ? [] : scan.longNumbers, mostExact)
  } catch (cause) {
    if (cause instanceof FerruleError) throw cause
    throw new FerruleError('invalid_json', `Not valid JSON: ${messageOf(cause)}`, { cause })
  }
}

/** `JSON.stringify`, with exact numbers printed digit for digit. */
export function printJson(value: unknown, indent?: number): string {
  const marksBefore = marksPrinted
  const text = JSON.stringify(value, undefined, indent)
  return marksPrinted === marksBefore ? text : text.replace(MARKED_NUMBER, '$1')
}

/** Sets a key that came from outside, so that `__proto__` stays data. */
export function defineValue(object: object, key: string | number, value: unknown): void {
  if (key !== '__proto__') (object as JsonObject)[key] = value
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true })
}
