import { hash } from 'node:crypto'

/** The longest tool or argument name that every client and model API takes. */
export const MAX_NAME_LENGTH = 64

/** A name that fits. A cut one ends in a digest of the whole, so it stays the same from run to run. */
export function shortName(name: string): string {
  return name.length <= MAX_NAME_LENGTH
    ? name
    : `${name.slice(0, MAX_NAME_LENGTH - 7)}_${hash('sha256', name).slice(0, 6)}`
}

/** Claims the name, or the first numbered form of it that is free. */
export function uniqueName(name: string, taken: Set<string>): string {
  let candidate = shortName(name)
  for (let number = 2; taken.has(candidate); number += 1) candidate = shortName(`${name}_${number}`)
  taken.add(candidate)
  return candidate
}
