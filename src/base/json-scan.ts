/** A double holds any number of fewer characters than this, short of a huge exponent. */
export const LONG_NUMBER_LENGTH = 16

const QUOTE = 0x22
const BACKSLASH = 0x5c
const SPACE = 0x20

export interface JsonShape {
  depth: number
  /** Whether there is white space between tokens. */
  isSpaced: boolean
  /** Whether some number may not survive a double. */
  hasLongNumber: boolean
}

/** The offset of the quote that closes the string opening at `start`. */
function endOfString(bytes: Uint8Array, start: number): number {
  let at = start + 1
  while (at < bytes.length) {
    const byte = bytes[at]
    if (byte === QUOTE) break
    at += byte === BACKSLASH ? 2 : 1
  }
  return at
}

/** Learns in one pass what `JSON.parse` does not tell. It does not check that the bytes are JSON. */
export function scanJson(bytes: Uint8Array): JsonShape {
  const shape = { depth: 0, isSpaced: false, hasLongNumber: false }
  let depth = 0
  let numberLength = 0
  for (let at = 0; at < bytes.length; at += 1) {
    const byte = bytes[at] as number
    if (byte >= 0x2b && byte <= 0x39 && byte !== 0x2c) {
      numberLength += 1
      if (numberLength >= LONG_NUMBER_LENGTH) shape.hasLongNumber = true
      continue
    }
    // Setting the case bit folds E into e, and the square brackets into the curly ones.
    const folded = byte | 0x20
    if (byte === QUOTE) at = endOfString(bytes, at)
    else if (byte <= SPACE) shape.isSpaced = true
    else if (folded === 0x7b) shape.depth = Math.max(shape.depth, ++depth)
    else if (folded === 0x7d) depth -= 1
    else if (folded === 0x65 && numberLength > 0) shape.hasLongNumber = true
    numberLength = 0
  }
  return shape
}

/** Valid JSON without the white space between its tokens; every token stays as it was written. */
export function compactJson(bytes: Uint8Array): Buffer {
  const compact = Buffer.allocUnsafe(bytes.length)
  let length = 0
  for (let at = 0; at < bytes.length; at += 1) {
    if (bytes[at] === QUOTE) {
      for (const end = endOfString(bytes, at); at < end; at += 1) compact[length++] = bytes[at] as number
    }
    if ((bytes[at] as number) > SPACE) compact[length++] = bytes[at] as number
  }
  return compact.subarray(0, length)
}
