import { ExactNumber, isObject } from '../base/json.ts'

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

/** Something to index by code point, as JMESPath does. Most text needs no splitting for that. */
export function codePointsOf(text: string): string | string[] {
  return /[\ud800-\udbff]/.test(text) ? [...text] : text
}
