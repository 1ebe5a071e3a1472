import {
  ANYTHING,
  ARRAY,
  BOOLEAN,
  FRACTION,
  hashOf,
  INTEGER,
  NULL,
  OBJECT,
  type Property,
  type Shape,
  STRING,
} from './shape.ts'

/** A double holds any number of fewer characters than this, short of a huge exponent. */
export const LONG_NUMBER_LENGTH = 16

const SPACE = 0x20
const QUOTE = 0x22
const PLUS = 0x2b
const COMMA = 0x2c
const MINUS = 0x2d
const DOT = 0x2e
const ZERO = 0x30
const COLON = 0x3a
const OPEN_ARRAY = 0x5b
const BACKSLASH = 0x5c
const CLOSE_ARRAY = 0x5d
const OPEN_OBJECT = 0x7b
const CLOSE_OBJECT = 0x7d

// Several bytes as one little-endian number.
const ESCAPED_QUOTE = 0x225c
const ESCAPED_BACKSLASH = 0x5c5c
const FOUR_SPACES = 0x20202020
const WORD_NULL = 0x6c6c756e
const WORD_TRUE = 0x65757274
const WORD_ALSE = 0x65736c61

/** Zero bytes follow the text. They end any token, so no loop needs to look out for the end. */
const PADDING = 8
/** What a step returns in place of a position, once it has recorded the fault. */
const FAILED = -1

export interface JsonScan {
  fault?: undefined
  /** The start and the end, in turn, of each number that may not survive a double. */
  longNumbers: number[]
  /** The tokens as they were written, with no white space between them. It lasts only until the next scan. */
  compact: Buffer
  /** The same, ready to stand between the quotes of a JSON string. */
  escaped: Buffer
}

export interface JsonFault {
  fault: 'syntax' | 'depth' | 'shape'
  /** For a fault of shape: the keys that lead to the value, and what is wrong with it. */
  path: (string | number)[]
  problem: string
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9
}

function isHexDigit(byte: number): boolean {
  return isDigit(byte) || ((byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x66)
}

function isSpace(byte: number): boolean {
  return byte === SPACE || byte === 0x0a || byte === 0x0d || byte === 0x09
}

/** One of `/bfnrt`. */
function isEscapeLetter(byte: number): boolean {
  return byte === 0x2f || byte === 0x6e || byte === 0x74 || byte === 0x72 || byte === 0x62 || byte === 0x66
}

/** Zero, unless one of a word's bytes is a quote, a backslash or a control character. The lowest bit marks the first. */
function specialBytes(word: number): number {
  // A subtraction sets the top bit of a byte that was too small. Flipping bit 1 puts the quote next to the controls.
  return (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080
}

/**
 * A recursive descent over JSON's grammar (RFC 8259) that builds no values. Each step takes the position at which its
 * token starts, and returns the position after it. Every byte of every answer passes through here, which is why text
 * is taken four bytes at a time. One buffer holds the text, then its compact copy, then its escaped copy.
 */
class Scanner {
  readonly #bytes: Buffer
  readonly #view: DataView
  /** Where the escaped copy goes on. */
  #out = 0
  /** Where the compact copy goes on, and how much of the text it covers. It catches up at each white space. */
  #compactOut = 0
  #compacted = 0
  #depthLeft = 0
  #longNumbers: number[] = []
  /** The properties met in the objects that are open, if those have required ones. */
  readonly #found: Property[] = []
  #fault: JsonFault | undefined

  constructor(longestText: number) {
    this.#bytes = Buffer.allocUnsafeSlow(4 * (longestText + PADDING))
    this.#view = new DataView(this.#bytes.buffer)
  }

  scan(text: Buffer, maxDepth: number, shape: Shape): JsonScan | JsonFault {
    const bytes = this.#bytes
    let { length } = text
    bytes.set(text)
    while (length > 0 && isSpace(this.#byteAt(length - 1))) length -= 1
    this.#view.setBigInt64(length, 0n)
    const compactStart = length + PADDING
    const escapedStart = 2 * compactStart
    this.#out = escapedStart
    this.#compactOut = compactStart
    this.#compacted = 0
    this.#depthLeft = Math.min(maxDepth, DEEPEST)
    this.#longNumbers = []
    const end = this.#value(this.#skipSpace(0), shape)
    if (end !== length) {
      if (end !== FAILED) this.#fail('syntax')
      this.#found.length = 0
      return this.#fault as JsonFault
    }
    const isSpaced = this.#compacted > 0
    if (isSpaced) this.#compactUpTo(length)
    return {
      longNumbers: this.#longNumbers,
      compact: isSpaced ? bytes.subarray(compactStart, this.#compactOut) : bytes.subarray(0, length),
      escaped: bytes.subarray(escapedStart, this.#out),
    }
  }

  #byteAt(at: number): number {
    return this.#view.getUint8(at)
  }

  #write(byte: number): void {
    this.#view.setUint8(this.#out++, byte)
  }

  #fail(fault: JsonFault['fault'], problem = ''): number {
    this.#fault = { fault, path: [], problem }
    return FAILED
  }

  #failType(shape: Shape): number {
    return this.#fail('shape', `must be ${shape.describe()}`)
  }

  #failUnder(key: string | number): number {
    this.#fault?.path.unshift(key)
    return FAILED
  }

  #compactUpTo(end: number): void {
    const view = this.#view
    const shift = this.#compactOut - this.#compacted
    for (let at = this.#compacted; at < end; at += 4) view.setInt32(at + shift, view.getInt32(at, true), true)
    this.#compactOut = end + shift
  }

  #skipSpace(at: number): number {
    return this.#byteAt(at) > SPACE ? at : this.#dropSpace(at)
  }

  #dropSpace(start: number): number {
    const view = this.#view
    this.#compactUpTo(start)
    let at = start
    while (isSpace(view.getUint8(at))) {
      at += 1
      while (view.getInt32(at, true) === FOUR_SPACES) at += 4
    }
    this.#compacted = at
    return at
  }

  #value(at: number, shape: Shape): number {
    const byte = this.#byteAt(at)
    if (byte === QUOTE) return shape.types & STRING ? this.#string(at) : this.#failType(shape)
    if (byte < COLON) return this.#number(at, shape)
    if (byte === OPEN_OBJECT) return shape.types & OBJECT ? this.#object(at, shape) : this.#failType(shape)
    if (byte === OPEN_ARRAY) return shape.types & ARRAY ? this.#array(at, shape.items) : this.#failType(shape)
    return this.#literal(at, shape)
  }

  #literal(start: number, shape: Shape): number {
    let at = start
    const isFalse = this.#byteAt(at) === 0x66
    if (isFalse) this.#write(this.#byteAt(at++))
    const word = this.#view.getInt32(at, true)
    if (isFalse ? word !== WORD_ALSE : word !== WORD_TRUE && word !== WORD_NULL) return this.#fail('syntax')
    this.#view.setInt32(this.#out, word, true)
    this.#out += 4
    return shape.types & (word === WORD_NULL ? NULL : BOOLEAN) ? at + 4 : this.#failType(shape)
  }

  /** One digit or more. */
  #digits(start: number): number {
    const view = this.#view
    let at = start
    let out = this.#out
    for (let byte = view.getUint8(at); isDigit(byte); byte = view.getUint8(++at)) view.setUint8(out++, byte)
    this.#out = out
    return at > start ? at : this.#fail('syntax')
  }

  #number(start: number, shape: Shape): number {
    let at = start
    if (this.#byteAt(at) === MINUS) this.#write(this.#byteAt(at++))
    if (this.#byteAt(at) === ZERO) this.#write(this.#byteAt(at++))
    else at = this.#digits(at)
    if (at === FAILED) return FAILED
    const wholeEnd = at
    if (this.#byteAt(at) === DOT) {
      this.#write(DOT)
      at = this.#digits(at + 1)
      if (at === FAILED) return FAILED
    }
    const hasExponent = (this.#byteAt(at) | 0x20) === 0x65
    if (hasExponent) {
      this.#write(this.#byteAt(at++))
      if (this.#byteAt(at) === PLUS || this.#byteAt(at) === MINUS) this.#write(this.#byteAt(at++))
      at = this.#digits(at)
      if (at === FAILED) return FAILED
    }
    if (hasExponent || at - start >= LONG_NUMBER_LENGTH) this.#longNumbers.push(start, at)
    if (shape.types & FRACTION) return at
    // To JSON Schema, 1.0 and 1e3 are integers.
    const isInteger = at === wholeEnd || Number.isInteger(Number(this.#bytes.toString('latin1', start, at)))
    return isInteger && shape.types & INTEGER ? at : this.#failType(shape)
  }

  #string(start: number): number {
    const view = this.#view
    let at = start + 1
    let out = this.#out + 2
    view.setUint16(out - 2, ESCAPED_QUOTE, true)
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
      if (byte !== BACKSLASH) return this.#fail('syntax')
      const letter = view.getUint8(at + 1)
      view.setUint16(out, ESCAPED_BACKSLASH)
      out += 2
      if (letter === QUOTE || letter === BACKSLASH) view.setUint8(out++, BACKSLASH)
      else if (!isEscapeLetter(letter) && !this.#isUnicodeEscape(at)) return this.#fail('syntax')
      view.setUint8(out++, letter)
      at += 2
    }
    view.setUint16(out, ESCAPED_QUOTE, true)
    this.#out = out + 2
    return at + 1
  }

  #isUnicodeEscape(start: number): boolean {
    for (let at = start + 2; at < start + 6; at += 1) if (!isHexDigit(this.#byteAt(at))) return false
    return this.#byteAt(start + 1) === 0x75
  }

  #array(start: number, items: Shape): number {
    if (--this.#depthLeft < 0) return this.#fail('depth')
    this.#write(OPEN_ARRAY)
    let at = this.#skipSpace(start + 1)
    for (let index = 0; this.#byteAt(at) !== CLOSE_ARRAY; index += 1) {
      if (index > 0) {
        if (this.#byteAt(at) !== COMMA) return this.#fail('syntax')
        this.#write(COMMA)
        at = this.#skipSpace(at + 1)
      }
      at = this.#value(at, items)
      if (at === FAILED) return this.#failUnder(index)
      at = this.#skipSpace(at)
    }
    this.#write(CLOSE_ARRAY)
    this.#depthLeft += 1
    return at + 1
  }

  #object(start: number, shape: Shape): number {
    if (--this.#depthLeft < 0) return this.#fail('depth')
    this.#write(OPEN_OBJECT)
    const hasRequired = shape.required.length > 0
    const foundBefore = this.#found.length
    let previous: Property | undefined
    let at = this.#skipSpace(start + 1)
    for (let isFirst = true; this.#byteAt(at) !== CLOSE_OBJECT; isFirst = false) {
      if (!isFirst) {
        if (this.#byteAt(at) !== COMMA) return this.#fail('syntax')
        this.#write(COMMA)
        at = this.#skipSpace(at + 1)
      }
      if (this.#byteAt(at) !== QUOTE) return this.#fail('syntax')
      const keyStart = at
      let property = previous ? previous.next : shape.next
      if (property && this.#copiesKey(at, property)) at += property.keyLength + 1
      else {
        const keyEnd = this.#string(at)
        if (keyEnd === FAILED) return FAILED
        at = this.#skipSpace(keyEnd)
        if (this.#byteAt(at++) !== COLON) return this.#fail('syntax')
        this.#write(COLON)
        property = shape.byName.size > 0 ? this.#lookUp(shape, keyStart, keyEnd) : undefined
        if (property?.isPlain) (previous ?? shape).next = property
      }
      at = this.#value(this.#skipSpace(at), property ? property.shape : shape.others)
      if (at === FAILED) return this.#failUnder(this.#keyAt(keyStart))
      if (property) previous = property
      if (property && hasRequired) this.#found.push(property)
      at = this.#skipSpace(at)
    }
    this.#write(CLOSE_OBJECT)
    this.#depthLeft += 1
    return hasRequired && !this.#hasAllRequired(shape, foundBefore) ? FAILED : at + 1
  }

  /** Copies the key and its colon, if they are this property's. */
  #copiesKey(quote: number, { words, lastWord, keyLength }: Property): boolean {
    const view = this.#view
    const out = this.#out
    for (let index = 0; index < words.length; index += 1) {
      const word = view.getInt32(quote + 1 + 4 * index, true)
      if (word !== words[index]) return false
      view.setInt32(out + 2 + 4 * index, word, true)
    }
    if (view.getInt32(quote + keyLength - 3, true) !== lastWord) return false
    view.setInt32(out + keyLength - 2, lastWord, true)
    view.setUint16(out, ESCAPED_QUOTE, true)
    view.setInt32(out + keyLength, ESCAPED_QUOTE | (COLON << 16), true)
    this.#out = out + keyLength + 3
    return true
  }

  #lookUp(shape: Shape, start: number, end: number): Property | undefined {
    const bytes = this.#bytes
    const length = end - start - 2
    for (let at = start + 1; at < end; at += 1) if (bytes[at] === BACKSLASH) return shape.byName.get(this.#keyAt(start))
    for (const property of shape.byHash.get(hashOf(bytes, start + 1, end - 1)) ?? []) {
      let same = 0
      while (same <= length && bytes[start + 1 + same] === property.key[same]) same += 1
      if (same > length) return property
    }
    return undefined
  }

  /** Decodes a key that has been scanned. */
  #keyAt(start: number): string {
    let end = start + 1
    while (this.#byteAt(end) !== QUOTE) end += this.#byteAt(end) === BACKSLASH ? 2 : 1
    return JSON.parse(this.#bytes.toString('utf8', start, end + 1))
  }

  #hasAllRequired({ required }: Shape, foundBefore: number): boolean {
    const found = this.#found
    objectsChecked += 1
    while (found.length > foundBefore) (found.pop() as Property).foundIn = objectsChecked
    const missing = required.find(({ foundIn }) => foundIn !== objectsChecked)
    if (missing) this.#fault = { fault: 'shape', path: [missing.name], problem: 'is required' }
    return !missing
  }
}

let objectsChecked = 0

/** The stack holds this many levels with room to spare. It is the most that `max_json_depth` may be. */
const DEEPEST = 1000

/** Texts up to this length share one scanner, whose memory is warm. */
const LONGEST_SHARED = 2 ** 20
const SHARED = new Scanner(LONGEST_SHARED)

/**
 * Checks in one pass that bytes are JSON of some shape, and writes the two copies that a result holds. It stops at the
 * first fault. Whether the bytes are UTF-8 is for the caller to check.
 */
export function scanJson(text: Buffer, maxDepth: number, shape = ANYTHING): JsonScan | JsonFault {
  return (text.length <= LONGEST_SHARED ? SHARED : new Scanner(text.length)).scan(text, maxDepth, shape)
}
