// JSON as CEL sees it. CEL calls values of different types unequal and a missing key absent, but a backend may well
// read "7" as 7 and "Amount" as "amount". So wherever a spelling could slip past a condition, it fails instead.
import { baseName, foldCase } from '../base/field-names.ts'
import { ExactNumber, isObject, type JsonObject } from '../json/value.ts'

/** Why a condition cannot be evaluated. It holds none of the arguments' values. */
export class ConditionError extends Error {}

const MAX_STEPS = 400_000
const STEPS_PER_ITEM = 20
const MAX_DIGITS = 100

let stepsLeft = 0

/** Evaluation is synchronous, so one count serves every condition. */
export function resetSteps(): void {
  stepsLeft = MAX_STEPS
}

const TOO_LARGE = new ConditionError('The arguments are too large for it')

export function spend(steps: number): void {
  stepsLeft -= steps
  if (stepsLeft < 0) throw TOO_LARGE
}

/** An object whose members are converted as they are read. */
class Members extends Map<string, unknown> {
  readonly #object: JsonObject

  constructor(object: JsonObject) {
    super()
    this.#object = object
    const keys = Object.keys(object)
    spend(keys.length * STEPS_PER_ITEM)
    for (const key of keys) this.set(key, null)
  }

  override get(key: string): unknown {
    if (this.has(key)) return toCel(this.#object[key])
    spend(this.size)
    const folded = foldCase(String(key))
    for (const other of this.keys()) {
      if (baseName(other) === folded) throw new ConditionError('A key that it reads is spelt in another way')
    }
    return undefined
  }
}
// The library knows a map by its constructor.
Members.prototype.constructor = Map

export function toCel(value: unknown): unknown {
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : value
  if (isObject(value)) return new Members(value)
  if (Array.isArray(value)) {
    spend(value.length * STEPS_PER_ITEM)
    return value.map(toCel)
  }
  if (!(value instanceof ExactNumber)) return value
  if (value.isInteger && value.text.length <= MAX_DIGITS) return BigInt(value.text)
  throw new ConditionError('A number has more digits than it can compare')
}

function kindOf(value: unknown): unknown {
  return typeof value === 'bigint' ? Number : (value as object).constructor
}

/** The library makes a plain object of a map that is written in the condition. */
function asMap(value: unknown): unknown {
  const isLiteral = isObject(value) && [null, Object.prototype].includes(Object.getPrototypeOf(value))
  return isLiteral ? new Map(Object.entries(value)) : value
}

export function equals(first: unknown, second: unknown): boolean {
  spend(1)
  const [left, right] = [asMap(first), asMap(second)]
  if (left === null || right === null) return left === right
  if (typeof left === 'string' && typeof right === 'string') return left === right
  const kind = kindOf(left)
  if (kind !== kindOf(right)) throw new ConditionError('It compares values of different types')
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, index) => equals(item, right[index]))
  }
  if (left instanceof Map && right instanceof Map) {
    const isSameAt = (key: string): boolean => right.get(key) !== undefined && equals(left.get(key), right.get(key))
    return left.size === right.size && [...left.keys()].every(isSameAt)
  }
  if (left instanceof Uint8Array) return Buffer.compare(left, right as Uint8Array) === 0
  // Timestamps and durations are compared by the numbers that they stand for.
  const [one, other] = [left, right].map((value) => (value as object).valueOf()) as [unknown, unknown]
  return kind === Number ? (one as number) <= (other as number) && (one as number) >= (other as number) : one === other
}

export function hasMember(object: unknown, key: unknown): boolean {
  if (object === null) return false
  const map = asMap(object)
  if (map instanceof Map) return map.get(key) !== undefined
  throw new ConditionError('It looks for a key in a value that is no object')
}

export function isIn(value: unknown, collection: unknown): boolean {
  return Array.isArray(collection) ? collection.some((item) => equals(value, item)) : hasMember(collection, value)
}
