import { isObject } from '../value.ts'
import type { Budget } from './budget.ts'
import { compareNumbers } from './number.ts'
import { isNumber, isText } from './value.ts'

export function isTruthy(value: unknown, budget: Budget): boolean {
  if (Array.isArray(value)) return value.length > 0
  return isObject(value) ? budget.keysOf(value).length > 0 : value !== null && value !== false && value !== ''
}

export function areEqual(left: unknown, right: unknown, budget: Budget): boolean {
  budget.spend(1)
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, index) => areEqual(item, right[index], budget))
  }
  if (isObject(left) && isObject(right)) {
    const keys = budget.keysOf(left)
    if (keys.length !== budget.keysOf(right).length) return false
    return keys.every((key) => Object.hasOwn(right, key) && areEqual(left[key], right[key], budget))
  }
  return compare(left, right, budget) === 0 || left === right
}

/**
 * The order of two numbers or two strings; other values have none. The specification orders strings only when it
 * sorts, but a filter on dates that silently matched nothing would mislead.
 */
export function compare(left: unknown, right: unknown, budget: Budget): number | undefined {
  if (isText(left) && isText(right)) return compareCodePoints(left, right, budget)
  if (!isNumber(left) || !isNumber(right)) return undefined
  if (typeof left === 'number' && typeof right === 'number') return left - right
  budget.spend((String(left).length + String(right).length) / 4)
  return compareNumbers(left, right)
}

function compareCodePoints(left: string, right: string, budget: Budget): number {
  let index = 0
  while (index < left.length && left.charCodeAt(index) === right.charCodeAt(index)) index += 1
  budget.spendOnText(index)
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1)
}
