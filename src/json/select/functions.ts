import { remember } from '../../base/lazy.ts'
import { isObject, type JsonObject, printJson } from '../value.ts'
import { type Budget, STEPS_PER_KEY } from './budget.ts'
import { areEqual, compare } from './compare.ts'
import { calculate, compareNumbers, negate, OPERATORS, readNumber, round } from './number.ts'
import { find, includes, join, pad, replace, split, trim } from './text.ts'
import { countCodePoints, isNumber, isText, type JsonNumber, membersOf, SelectFault, typeOf } from './value.ts'

type Key = (item: unknown) => unknown
type Run = (budget: Budget, ...values: never[]) => unknown

const itself: Key = (item) => item

/**
 * The functions of JMESPath Community, by signature: `?` marks an optional parameter and `...` a repeated one.
 * One pass over each argument is already paid for; a function pays for whatever more it does.
 */
export const FUNCTIONS: Record<string, Run> = {
  'abs(number)': (_, number: JsonNumber) => (compareNumbers(number, 0) < 0 ? negate(number) : number),
  'avg(number[])': (budget, numbers: JsonNumber[]) =>
    numbers.length === 0 ? null : calculate(OPERATORS.Divide, sum(budget, numbers), numbers.length),
  'ceil(number)': (_, number: JsonNumber) => round(number, Math.ceil),
  'contains(string|array, any)': (budget, whole: string | unknown[], part: unknown) =>
    isText(whole) ? isText(part) && includes(budget, whole, part) : whole.some((item) => areEqual(item, part, budget)),
  'ends_with(string, string)': (_, text: string, end: string) => text.endsWith(end),
  'find_first(string, string, integer?, integer?)': find('indexOf'),
  'find_last(string, string, integer?, integer?)': find('lastIndexOf'),
  'floor(number)': (_, number: JsonNumber) => round(number, Math.floor),
  'from_items(array[])': fromItems,
  'group_by(array, &expression)': groupBy,
  'items(object)': (_, object: JsonObject) => Object.entries(object),
  'join(string, string[])': join,
  'keys(object)': (_, object: JsonObject) => Object.keys(object),
  'length(string|array|object)': (_, value: unknown) => membersOf(value)?.length ?? countCodePoints(value as string),
  'lower(string)': (_, text: string) => text.toLowerCase(),
  'map(&expression, array)': (_, key: Key, items: unknown[]) => items.map(key),
  'max(number[]|string[])': extreme(1),
  'max_by(array, &expression)': extreme(1),
  'merge(object...)': (budget, ...objects: JsonObject[]) => fromItems(budget, objects.flatMap(Object.entries)),
  'min(number[]|string[])': extreme(-1),
  'min_by(array, &expression)': extreme(-1),
  'not_null(any...)': (_, ...values: unknown[]) => values.find((value) => value !== null) ?? null,
  'pad_left(string, count, string?)': pad((text, padding) => padding + text),
  'pad_right(string, count, string?)': pad((text, padding) => text + padding),
  'replace(string, string, string, count?)': replace,
  'reverse(string|array)': reverse,
  'sort(number[]|string[])': sort,
  'sort_by(array, &expression)': sort,
  'split(string, string, count?)': split,
  'starts_with(string, string)': (_, text: string, start: string) => text.startsWith(start),
  'sum(number[])': sum,
  'to_array(any)': (_, value: unknown) => (Array.isArray(value) ? value : [value]),
  'to_number(any)': (_, value: unknown) => (isText(value) ? readNumber(value) : isNumber(value) ? value : null),
  'to_string(any)': toText,
  'trim(string, string?)': trim({ left: true, right: true }),
  'trim_left(string, string?)': trim({ left: true, right: false }),
  'trim_right(string, string?)': trim({ left: false, right: true }),
  'type(any)': (_, value: unknown) => typeOf(value),
  'upper(string)': (_, text: string) => text.toUpperCase(),
  'values(object)': (_, object: JsonObject) => Object.values(object),
  'zip(array...)': zip,
}

export function hasType(value: unknown, type: string): boolean {
  if (type.endsWith('[]')) return Array.isArray(value) && value.every((item) => hasType(item, type.slice(0, -2)))
  if (type === 'integer') return Number.isInteger(value)
  if (type === 'count') return Number.isInteger(value) && (value as number) >= 0
  return type === 'any' || type === '&expression' || type === typeOf(value)
}

function sum(budget: Budget, numbers: JsonNumber[]): JsonNumber {
  return numbers.reduce((total, number) => {
    budget.spendOn(total)
    budget.spendOn(number)
    return calculate(OPERATORS.Plus, total, number)
  }, 0)
}

function keyed(items: unknown[], keyOf: Key): { item: unknown; key: unknown }[] {
  const pairs = items.map((item) => ({ item, key: keyOf(item) }))
  const types = [...new Set(pairs.map(({ key }) => typeOf(key)))].join(' and ')
  if (['', 'number', 'string'].includes(types)) return pairs
  throw new SelectFault(`ordering needs all numbers or all strings, but got ${types}. Filter first, as in [?size].`)
}

function sort(budget: Budget, items: unknown[], keyOf = itself): unknown[] {
  const pairs = keyed(items, keyOf)
  budget.spend((items.length * Math.log2(items.length + 1)) / 2)
  return pairs.sort((a, b) => compare(a.key, b.key, budget) ?? 0).map(({ item }) => item)
}

function extreme(sign: 1 | -1): Run {
  return (budget, items: unknown[], keyOf: Key = itself) => {
    if (items.length === 0) return null
    const pairs = keyed(items, keyOf)
    return pairs.reduce((best, next) => (sign * (compare(next.key, best.key, budget) ?? 0) > 0 ? next : best)).item
  }
}

function groupBy(budget: Budget, items: unknown[], keyOf: Key): JsonObject {
  const groups = new Map<unknown, unknown[]>()
  for (const item of items) {
    const key = keyOf(item)
    if (!isText(key)) throw new SelectFault(`group_by needs strings, but got ${typeOf(key)}. Use &to_string(…).`)
    budget.spendOn(key)
    remember(groups, key, () => []).push(item)
  }
  return fromItems(budget, [...groups])
}

function fromItems(budget: Budget, pairs: unknown[][]): JsonObject {
  budget.spend(pairs.length * STEPS_PER_KEY)
  for (const pair of pairs) {
    if (pair.length !== 2 || !isText(pair[0])) throw new SelectFault('from_items needs pairs of a string and a value.')
    budget.spendOn(pair[0])
  }
  return Object.fromEntries(pairs)
}

function reverse(budget: Budget, whole: string | unknown[]): string | unknown[] {
  budget.spend(whole.length)
  return isText(whole) ? [...whole].reverse().join('') : whole.toReversed()
}

function toText(budget: Budget, value: unknown): string {
  if (isText(value)) return value
  if (Array.isArray(value) || isObject(value)) budget.checkSize(value)
  const text = printJson(value)
  budget.spend(text.length)
  return text
}

function zip(budget: Budget, ...arrays: unknown[][]): unknown[][] {
  const length = Math.min(...arrays.map((array) => array.length))
  budget.spend(length * 2)
  return Array.from({ length }, (_, index) => arrays.map((array) => array[index]))
}
