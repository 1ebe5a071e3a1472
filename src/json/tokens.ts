/** A double holds any number of fewer characters than this, short of a huge exponent. */
export const LONG_NUMBER_LENGTH = 16

/** What a step returns in place of a position when the text is at fault. */
export const FAILED = -1

export const QUOTE = 0x22
export const COLON = 0x3a
export const BACKSLASH = 0x5c
export const COMMA = 0x2c
export const OPEN_ARRAY = 0x5b
const SPACE = 0x20
const PLUS = 0x2b
const MINUS = 0x2d
const DOT = 0x2e
const ZERO = 0x30

// Several bytes as one little-endian number.
export const ESCAPED_QUOTE = 0x225c
const ESCAPED_BACKSLASH = 0x5c5c
const FOUR_SPACES = 0x20202020
const WORD_NULL = 0x6c6c756e
const WORD_TRUE = 0x65757274
const WORD_ALSE = 0x65736c61

/** Zero bytes follow the text. They end any token, so no loop needs to look out for the end. */
const PADDING = 8

export interface JsonCopies {
  /** The tokens as they were written, with no white space between them. It lasts only until the next scan. */
  compact: Buffer
  /** The same, ready to stand between the quotes of a JSON string. */
  escaped: Buffer
  /** The start and the end, in turn, of each number that may not survive a double. */
  longNumbers: number[]
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9
}

/** Setting one bit turns a capital into its small letter. */
function lowerCase(byte: number): number {
  return byte | 0x20
}

function isHexDigit(byte: number): boolean {
  return isDigit(byte) || (lowerCase(byte) >= 0x61 && lowerCase(byte) <= 0x66)
}

function isSpace(byte: number): boolean {
  return byte === SPACE || byte === 0x0a || byte === 0x0d || byte === 0x09
}

/** One of `/ntrbf`. */
function isEscapeLetter(byte: number): boolean {
  return byte === 0x2f || byte === 0x6e || byte === 0x74 || byte === 0x72 || byte === 0x62 || byte === 0x66
}

/** Zero, unless one of a word's bytes is a quote, a backslash or a control character. The lowest bit marks the first. */
function specialBytes(word: number): number {
  // A subtraction sets the top bit of a byte that was too small. Flipping bit 1 puts the quote next to the controls.
  return (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080
}

/**
 * Checks and copies JSON's tokens (RFC 8259). Each step takes the position at which its token starts, and returns the
 * position after it, or `FAILED`. Every byte of every answer passes through here, which is why text is taken four bytes
 * at a time, and why members are not `#private`, whose checks cost 7%.
 */
export class TokenCopier {
  /** The text, then its compact copy, then its escaped copy. */
  protected readonly bytes: Buffer
  protected readonly view: DataView
  protected length = 0
  /** Where the escaped copy goes on. */
  protected out = 0
  /** Whether the last number had neither a fraction nor an exponent. */
  protected wasWhole = true
  /** Where the compact copy goes on, and how much of the text it covers. It catches up at each white space. */
  private compactOut = 0
  private compacted = 0
  private longNumbers: number[] = []

  constructor(longestText: number) {
    this.bytes = Buffer.allocUnsafeSlow(4 * (longestText + PADDING))
    this.view = new DataView(this.bytes.buffer)
  }

  protected load(text: Buffer): void {
    this.bytes.set(text)
    this.length = text.length
    while (this.length > 0 && isSpace(this.byteAt(this.length - 1))) this.length -= 1
    this.view.setFloat64(this.length, 0)
    this.compactOut = this.length + PADDING
    this.out = 2 * this.compactOut
    this.compacted = 0
    this.longNumbers = []
  }

  protected copies(): JsonCopies {
    const { bytes, length, longNumbers } = this
    const isSpaced = this.compacted > 0
    if (isSpaced) this.compactUpTo(length)
    const compact = isSpaced ? bytes.subarray(length + PADDING, this.compactOut) : bytes.subarray(0, length)
    return { compact, escaped: bytes.subarray(2 * (length + PADDING), this.out), longNumbers }
  }

  /** Where a position that the scan has just reached lies in the compact copy. */
  protected compactPosition(at: number): number {
    return this.compactOut - this.length - PADDING + at - this.compacted
  }

  protected byteAt(at: number): number {
    return this.view.getUint8(at)
  }

  protected write(byte: number): void {
    this.view.setUint8(this.out++, byte)
  }

  protected skipSpace(at: number): number {
    return this.view.getUint8(at) > SPACE ? at : this.dropSpace(at)
  }

  private dropSpace(start: number): number {
    const { view } = this
    this.compactUpTo(start)
    let at = start
    while (isSpace(view.getUint8(at))) {
      at += 1
      while (view.getInt32(at, true) === FOUR_SPACES) at += 4
    }
    this.compacted = at
    return at
  }

  private compactUpTo(end: number): void {
    const { view } = this
    const shift = this.compactOut - this.compacted
    for (let at = this.compacted; at < end; at += 4) view.setInt32(at + shift, view.getInt32(at, true), true)
    this.compactOut = end + shift
  }

  /** `true`, `false` or `null`. */
  protected copyLiteral(start: number): number {
    let at = start
    const isFalse = this.byteAt(at) === 0x66
    if (isFalse) this.write(this.byteAt(at++))
    const word = this.view.getInt32(at, true)
    this.view.setInt32(this.out, word, true)
    this.out += 4
    return (isFalse ? word === WORD_ALSE : word === WORD_TRUE || word === WORD_NULL) ? at + 4 : FAILED
  }

  protected copyNumber(start: number): number {
    let at = start
    if (this.byteAt(at) === MINUS) this.write(this.byteAt(at++))
    if (this.byteAt(at) === ZERO) this.write(this.byteAt(at++))
    else at = this.copyDigits(at)
    const wholeEnd = at
    if (at !== FAILED && this.byteAt(at) === DOT) {
      this.write(DOT)
      at = this.copyDigits(at + 1)
    }
    const hasExponent = at !== FAILED && lowerCase(this.byteAt(at)) === 0x65
    if (hasExponent) {
      this.write(this.byteAt(at++))
      if (this.byteAt(at) === PLUS || this.byteAt(at) === MINUS) this.write(this.byteAt(at++))
      at = this.copyDigits(at)
    }
    if (hasExponent || at - start >= LONG_NUMBER_LENGTH) this.longNumbers.push(start, at)
    this.wasWhole = at === wholeEnd
    return at
  }

  /** One digit or more. */
  private copyDigits(start: number): number {
    const { view } = this
    let { out } = this
    let at = start
    for (let byte = view.getUint8(at); isDigit(byte); byte = view.getUint8(++at)) view.setUint8(out++, byte)
    this.out = out
    return at > start ? at : FAILED
  }

  protected copyString(start: number): number {
    const { view } = this
    view.setUint16(this.out, ESCAPED_QUOTE, true)
    let out = this.out + 2
    let at = start + 1
    for (;;) {
      const word = view.getInt32(at, true)
      const special = specialBytes(word)
      view.setInt32(out, word, true)
      if (special === 0) {
        at += 4
        out += 4
        continue
      }
      const plain = (31 - Math.clz32(special & (0 - special))) >> 3
      const byte = (word >> (plain << 3)) & 0xff
      at += plain
      out += plain
      if (byte === QUOTE) break
      if (byte !== BACKSLASH) return FAILED
      const letter = view.getUint8(at + 1)
      view.setUint16(out, ESCAPED_BACKSLASH)
      out += 2
      if (letter === QUOTE || letter === BACKSLASH) view.setUint8(out++, BACKSLASH)
      else if (!isEscapeLetter(letter) && !this.isUnicodeEscape(at)) return FAILED
      view.setUint8(out++, letter)
      at += 2
    }
    view.setUint16(out, ESCAPED_QUOTE, true)
    this.out = out + 2
    return at + 1
  }

  private isUnicodeEscape(start: number): boolean {
    for (let at = start + 2; at < start + 6; at += 1) if (!isHexDigit(this.byteAt(at))) return false
    return this.byteAt(start + 1) === 0x75
  }

  /** Decodes a string that has been copied. */
  protected stringAt(start: number): string {
    let end = start + 1
    while (this.byteAt(end) !== QUOTE) end += this.byteAt(end) === BACKSLASH ? 2 : 1
    return JSON.parse(this.bytes.toString('utf8', start, end + 1))
  }
}
