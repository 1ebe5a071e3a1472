/** A double holds any number of fewer characters than this, short of a huge exponent. */
export const LONG_NUMBER_LENGTH = 16

const QUOTE = 0x22
const BACKSLASH = 0x5c
const SPACE = 0x20

export interface JsonShape {
  depth: number
  /** Whether there is white space between tokens. */
  isSpaced: boolean
  /** The start and the end, in turn, of each number that may not survive a double. */
  longNumbers: number[]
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

function isDigitOrSign(byte: number): boolean {
  return byte >= 0x2b && byte <= 0x39 && byte !== 0x2c
}

/** Setting the case bit folds E into e, and the square brackets into the curly ones. */
function folded(byte: number): number {
  return byte | 0x20
}

/** Learns in one pass what `JSON.parse` does not tell. It does not check that the bytes are JSON. */
export function scanJson(bytes: Uint8Array): JsonShape {
  const shape: JsonShape = { depth: 0, isSpaced: false, longNumbers: [] }
  let depth = 0
  for (let at = 0; at < bytes.length; at += 1) {
    const byte = bytes[at] as number
    if (byte === QUOTE) at = endOfString(bytes, at)
    else if (byte <= SPACE) shape.isSpaced = true
    else if (folded(byte) === 0x7b) shape.depth = Math.max(shape.depth, ++depth)
    else if (folded(byte) === 0x7d) depth -= 1
    else if (isDigitOrSign(byte)) {
      const start = at
      let hasExponent = false
      for (; at + 1 < bytes.length; at += 1) {
        const next = bytes[at + 1] as number
        if (folded(next) === 0x65) hasExponent = true
        else if (!isDigitOrSign(next)) break
      }
      if (hasExponent || at + 1 - start >= LONG_NUMBER_LENGTH) shape.longNumbers.push(start, at + 1)
    }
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
