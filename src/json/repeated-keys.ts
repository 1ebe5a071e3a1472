import { BACKSLASH, COLON, QUOTE } from './tokens.ts'
import { isObject } from './value.ts'

function countColons(json: Buffer): number {
  let count = 0
  let isInString = false
  for (let index = 0; index < json.length; index += 1) {
    const byte = json[index]
    if (byte === QUOTE) isInString = !isInString
    else if (byte === BACKSLASH) index += 1
    else if (byte === COLON && !isInString) count += 1
  }
  return count
}

function countKeys(value: unknown): number {
  if (!Array.isArray(value) && !isObject(value)) return 0
  const members = Array.isArray(value) ? value : Object.values(value)
  let count = Array.isArray(value) ? 0 : members.length
  for (const member of members) count += countKeys(member)
  return count
}

/** A JSON text and what it was parsed into. */
export class ParsedText {
  readonly #json: Buffer
  readonly #value: unknown
  #hasRepeatedKeys: boolean | undefined

  constructor(json: Buffer, value: unknown) {
    this.#json = json
    this.#value = value
  }

  /** Parsing keeps the last of the keys that an object repeats, so the text then has more keys than the value. */
  get hasRepeatedKeys(): boolean {
    this.#hasRepeatedKeys ??= countColons(this.#json) > countKeys(this.#value)
    return this.#hasRepeatedKeys
  }
}
