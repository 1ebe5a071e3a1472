import { ExactNumber, isObject } from '../value.ts'

/** A fault of the expression, worded for the agent that wrote it. */
export class SelectFault extends Error {}

export type JsonNumber = number | ExactNumber

export function isNumber(value: unknown): value is JsonNumber {
  return typeof value === 'number' || value instanceof ExactNumber
}

export function typeOf(value: unknown): string {
  if (value === null) return 'null'
  if (Array.isArray(value)) return 'array'
  return isNumber(value) ? 'number' : typeof value
}

export function isText(value: unknown): value is string {
  return typeof value === 'string'
}

/** The members of an array or the values of an object. */
export function membersOf(value: unknown): unknown[] | undefined {
  if (Array.isArray(value)) return value
  return isObject(value) ? Object.values(value) : undefined
}

/** JMESPath counts text in code points. Splitting a long text into them would take many times its memory. */
export function countCodePoints(text: string): number {
  let count = 0
  for (let offset = 0; offset < text.length; offset += widthAt(text, offset)) count += 1
  return count
}

/** The text between two places, counted in code points. */
export function codePointRange(text: string, start: number, end: number): string {
  const advance = (from: number, count: number): number => {
    let offset = from
    for (let passed = 0; passed < count && offset < text.length; passed += 1) offset += widthAt(text, offset)
    return offset
  }
  const first = advance(0, start)
  return text.slice(first, advance(first, end - start))
}

function widthAt(text: string, offset: number): number {
  return (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1
}
