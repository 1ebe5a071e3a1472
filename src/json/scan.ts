/** A double holds any number of fewer characters than this, short of a huge exponent. */
export const LONG_NUMBER_LENGTH = 16

const QUOTE = 0x22
const BACKSLASH = 0x5c
const SPACE = 0x20
const COMMA = 0x2c
const COLON = 0x3a

export interface JsonScan {
  depth: number
  /** Whether there is white space between tokens. */
  isSpaced: boolean
  /** The start and the end, in turn, of each number that may not survive a double. */
  longNumbers: number[]
  /** The text without that white space. It may last only until the next scan. */
  copy: Buffer
}

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length)
}

/** Most scans write here, where the memory is warm. */
const SHARED = Buffer.allocUnsafeSlow(2 ** 20)
const SHARED_VIEW = viewOf(SHARED)

function isDigitOrSign(byte: number): boolean {
  return byte >= 0x2b && byte <= 0x39 && byte !== COMMA
}

/** Setting the case bit folds E into e, and the square brackets into the curly ones. */
function folded(byte: number): number {
  return byte | 0x20
}

/** The top bit of the first of a word's four bytes that is a quote or a backslash; zero if none is. */
function firstSpecial(word: number): number {
  const quotes = word ^ 0x22222222
  const backslashes = word ^ 0x5c5c5c5c
  // Subtracting one sets the top bit of a byte that was zero.
  const found = (((quotes - 0x01010101) & ~quotes) | ((backslashes - 0x01010101) & ~backslashes)) & 0x80808080
  return found & (0 - found)
}

/**
 * Learns in one pass what `JSON.parse` does not tell, and copies the tokens as they were written. With `escapes`, the
 * copy is ready to stand between the quotes of a JSON string. It does not check that the bytes are JSON.
 *
 * Every byte of every answer passes through here, which is why it is one loop that takes strings four bytes at a time.
 */
export function scanJson(bytes: Buffer, escapes = false): JsonScan {
  const { length } = bytes
  const gap = escapes ? 1 : 0
  const room = (length << gap) + 4
  const buffer = room <= SHARED.length ? SHARED : Buffer.allocUnsafe(room)
  const input = viewOf(bytes)
  const output = buffer === SHARED ? SHARED_VIEW : viewOf(buffer)
  const longNumbers: number[] = []
  let isSpaced = false
  let deepest = 0
  let depth = 0
  let size = 0
  let at = 0
  while (at < length) {
    let byte = input.getUint8(at++)
    if (byte === QUOTE) {
      // A backslash is written before each byte that needs one, and with no gap is overwritten at once.
      output.setUint8(size, BACKSLASH)
      output.setUint8(size + gap, QUOTE)
      size += gap + 1
      while (at < length) {
        if (at + 4 <= length) {
          const word = input.getInt32(at, true)
          const special = firstSpecial(word)
          output.setInt32(size, word, true)
          if (special === 0) {
            at += 4
            size += 4
            continue
          }
          const plain = (31 - Math.clz32(special)) >> 3
          at += plain
          size += plain
        }
        byte = input.getUint8(at++)
        output.setUint8(size, BACKSLASH)
        if (byte === QUOTE) {
          output.setUint8(size + gap, QUOTE)
          size += gap + 1
          break
        }
        if (byte === BACKSLASH && at < length) {
          size += gap + 1
          byte = input.getUint8(at++)
          output.setUint16(size - 1, 0x5c5c)
          if (byte === QUOTE || byte === BACKSLASH) size += gap
        }
        output.setUint8(size++, byte)
      }
    } else if (byte === COLON || byte === COMMA) output.setUint8(size++, byte)
    else if (isDigitOrSign(byte)) {
      const start = at - 1
      let hasExponent = false
      output.setUint8(size++, byte)
      for (; at < length; at += 1) {
        byte = input.getUint8(at)
        if (folded(byte) === 0x65) hasExponent = true
        else if (!isDigitOrSign(byte)) break
        output.setUint8(size++, byte)
      }
      if (hasExponent || at - start >= LONG_NUMBER_LENGTH) longNumbers.push(start, at)
    } else if (byte <= SPACE) isSpaced = true
    else {
      if (folded(byte) === 0x7b) deepest = Math.max(deepest, ++depth)
      else if (folded(byte) === 0x7d) depth -= 1
      output.setUint8(size++, byte)
    }
  }
  return { depth: deepest, isSpaced, longNumbers, copy: buffer.subarray(0, size) }
}
