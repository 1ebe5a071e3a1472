import { FerruleError } from '../../../../base/error.ts'

/** A step is about the work of checking one value against one schema. These take about a tenth of a second. */
const MAX_STEPS = 8_000_000
/** Each is one character tried against one instruction of a pattern. */
const MAX_MATCHING_STEPS = 2_000_000
/** V8 keeps a larger object as a hash table, which is slow to list and to read. */
const LARGE_OBJECT = 100

/** The work that reading and checking one call's arguments may take, so that no call holds up the others. */
export class Effort {
  steps = 0
  #matchingSteps = 0
  #keyLists: Map<object, string[]> | undefined

  spend(steps: number): void {
    this.steps += steps
    if (this.steps <= MAX_STEPS) return
    const message = 'They would take too long to check against their schema. Send fewer values in each call.'
    throw new FerruleError('invalid_arguments', message)
  }

  /** Patterns have an allowance of their own, as a text past it is left to the backend and not refused. */
  canMatch(steps: number): boolean {
    if (this.#matchingSteps + steps > MAX_MATCHING_STEPS) return false
    this.#matchingSteps += steps
    return true
  }

  /** Lists an object's keys, and pays for a visit to each. */
  keysOf(object: object): string[] {
    const keys = this.#keyLists?.get(object) ?? Object.keys(object)
    const isLarge = keys.length > LARGE_OBJECT
    if (isLarge) this.#keyLists = (this.#keyLists ?? new Map()).set(object, keys)
    this.spend(1 + keys.length * (isLarge ? 6 : 2))
    return keys
  }
}
