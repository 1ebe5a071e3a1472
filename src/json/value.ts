import { randomUUID } from 'node:crypto'
import { FerruleError, messageOf } from '../base/error.ts'
import { LONG_NUMBER_LENGTH, scanJson } from './scan.ts'

export type JsonObject = Record<string, unknown>

// JSON.stringify cannot print raw digits before Node 21, so they pass through it in a string that no input can guess.
const EXACT_MARK = randomUUID()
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

/** Reads a JSON number token as a plain number wherever that loses nothing. */
export function parseNumber(text: string): number | ExactNumber {
  const number = Number(text)
  const isShort = text.length < LONG_NUMBER_LENGTH && !/e[+-]?\d{3}/i.test(text)
  return isShort || String(number) === text ? number : new ExactNumber(text)
}

export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i

/** Puts each exact number in the place of the object that stands for it. */
function unmark(value: unknown, exact: readonly ExactNumber[]): unknown {
  if (typeof value !== 'object' || value === null) return value
  const node = value as JsonObject
  if (Array.isArray(value))
    for (let index = 0; index < value.length; index += 1) value[index] = unmark(value[index], exact)
  else {
    for (const key in node) {
      if (key === EXACT_MARK) return exact[node[key] as number]
      if (typeof node[key] === 'object') node[key] = unmark(node[key], exact)
    }
  }
  return value
}

/** `JSON.parse` cannot show a number's digits before Node 21, so an object that no input can guess stands in. */
export function parseExactly(bytes: Buffer, longNumbers: readonly number[]): unknown {
  const exact: ExactNumber[] = []
  let marked = ''
  let copied = 0
  for (let index = 0; index < longNumbers.length; index += 2) {
    const [start, end] = [longNumbers[index] as number, longNumbers[index + 1] as number]
    const number = parseNumber(bytes.toString('latin1', start, end))
    if (!(number instanceof ExactNumber)) continue
    marked += `${bytes.toString('utf8', copied, start)}{"${EXACT_MARK}":${exact.push(number) - 1}}`
    copied = end
  }
  if (exact.length === 0) return JSON.parse(bytes.toString())
  return unmark(JSON.parse(marked + bytes.toString('utf8', copied)), exact)
}

/** Parses UTF-8 JSON, keeping long numbers exact. */
export function parseJson(bytes: Buffer, maxDepth: number): unknown {
  const scan = scanJson(bytes, maxDepth)
  if (scan.fault === 'depth') {
    throw new FerruleError('limit_exceeded', `The JSON is nested more than ${maxDepth} deep (max_json_depth).`)
  }
  try {
    // Where the scan found a fault, `JSON.parse` words it.
    return parseExactly(bytes, scan.fault ? [] : scan.longNumbers)
  } catch (cause) {
    throw new FerruleError('invalid_json', `Not valid JSON: ${messageOf(cause)}`, { cause })
  }
}

/** `JSON.stringify`, with exact numbers printed digit for digit. */
export function printJson(value: unknown, indent?: number): string {
  const marksBefore = marksPrinted
  const text = JSON.stringify(value, undefined, indent)
  return marksPrinted === marksBefore ? text : text.replace(MARKED_NUMBER, '$1')
}

/** The value as `JSON.parse` would have read it, which is what validators understand. Only what differs is copied. */
export function withPlainNumbers(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (value instanceof ExactNumber) return Number(value.text)
  if (Array.isArray(value)) {
    const items = value.map(withPlainNumbers)
    return items.every((item, index) => item === value[index]) ? value : items
  }
  let copy: JsonObject | undefined
  for (const key in value) {
    const given = (value as JsonObject)[key]
    const plain = withPlainNumbers(given)
    if (plain === given) continue
    copy ??= { ...value }
    copy[key] = plain
  }
  return copy ?? value
}

/** Sets a key that came from outside, so that `__proto__` stays data. */
export function defineValue(object: object, key: string | number, value: unknown): void {
  if (key !== '__proto__') (object as JsonObject)[key] = value
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true })
}
