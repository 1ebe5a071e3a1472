import { lazy } from '../../base/lazy.ts'
import { ExactNumber, isObject, type JsonObject } from '../value.ts'
import { isText, SelectFault } from './value.ts'

const FREE_STEPS = 1_000_000
const STEPS_PER_CHARACTER = 2
const FREE_CHARACTERS = 1_000_000
const MAX_GROWTH = 4
const CHARACTERS_PER_STEP = 8
/** Listing or adding the keys of a large object takes several times as long as any other step. */
export const STEPS_PER_KEY = 8
/** A new array or object costs memory as well as time. */
export const STEPS_PER_CONTAINER = 8

/** Work that is allowed, but that would hold up other calls if it went on here. */
export class TooHeavy extends Error {}

/** Holds one evaluation's work and result in proportion to its data, which is measured only if that matters. */
export class Budget {
  #steps = 0
  readonly #dataSize: () => number
  readonly #stepLimit: number

  constructor(data: unknown, stepLimit: number) {
    this.#stepLimit = stepLimit
    this.#dataSize = lazy(() => roughSize(data, Number.POSITIVE_INFINITY))
  }

  spend(steps: number): void {
    this.#steps += steps
    if (this.#steps > this.#stepLimit) throw new TooHeavy()
    if (this.#steps <= FREE_STEPS || this.#steps <= FREE_STEPS + STEPS_PER_CHARACTER * this.#dataSize()) return
    throw new SelectFault('it takes too much work for data of this size. Filter or slice first, or simplify it.')
  }

  spendOnText(characters: number): void {
    this.spend(characters / CHARACTERS_PER_STEP)
  }

  /** Pays for one pass over the value's top level. */
  spendOn(value: unknown): void {
    if (isText(value)) this.spendOnText(value.length)
    else if (Array.isArray(value)) this.spend(value.length)
    else if (value instanceof ExactNumber) this.spend(value.text.length)
    else if (isObject(value)) this.keysOf(value)
  }

  keysOf(object: JsonObject): string[] {
    const keys = Object.keys(object)
    this.spend(keys.length * STEPS_PER_KEY)
    return keys
  }

  /** A value may hold one part many times over, so it can be cheap to build and still vast to print. */
  checkSize(value: unknown): void {
    if (roughSize(value, FREE_CHARACTERS) <= FREE_CHARACTERS) return
    if (this.#stepLimit < Infinity) throw new TooHeavy()
    const limit = FREE_CHARACTERS + MAX_GROWTH * this.#dataSize()
    if (roughSize(value, limit) <= limit) return
    throw new SelectFault(`its result is more than ${MAX_GROWTH} times the size of the data. Select less.`)
  }
}

/** The printed length but for escapes, counted no further than just past the limit. */
function roughSize(value: unknown, limit: number): number {
  if (isText(value)) return value.length + 2
  let size = 2
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && size <= limit; index += 1) {
      size += 1 + roughSize(value[index], limit - size)
    }
  } else if (isObject(value)) {
    for (const key of Object.keys(value)) {
      if (size > limit) break
      size += key.length + 4 + roughSize(value[key], limit - size)
    }
  } else size = String(value).length
  return size
}
