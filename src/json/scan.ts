import {
  ANYTHING,
  ARRAY,
  BOOLEAN,
  FRACTION,
  INTEGER,
  NULL,
  OBJECT,
  type Property,
  type Shape,
  STRING,
} from './shape.ts'
import {
  BACKSLASH,
  COLON,
  COMMA,
  ESCAPED_QUOTE,
  FAILED,
  type JsonCopies,
  OPEN_ARRAY,
  QUOTE,
  TokenCopier,
} from './tokens.ts'

export { LONG_NUMBER_LENGTH } from './tokens.ts'

const CLOSE_ARRAY = 0x5d
const LETTER_N = 0x6e
const OPEN_OBJECT = 0x7b
const CLOSE_OBJECT = 0x7d

/** The stack holds this many levels with room to spare. It is the most that `max_json_depth` may be. */
const DEEPEST = 1000

export interface JsonScan extends JsonCopies {
  fault?: undefined
  /** For each outlined member, as it ends: its depth, and where its key starts, its value starts and it ends in `compact`. */
  outline: number[]
}

export interface JsonFault {
  fault: 'syntax' | 'depth' | 'shape'
  /** For a fault of shape: the keys that lead to the value, and what is wrong with it. */
  path: (string | number)[]
  problem: string
}

/** Numbers the objects that are checked for required properties. */
let objectsChecked = 0

/** A recursive descent that follows the shape beside the text, and builds no values. */
class Scanner extends TokenCopier {
  private depthLeft = 0
  /** The properties met in the objects that are open, if those have required ones. */
  private found: Property[] = []
  /** Unset when a step fails on syntax. */
  private fault: JsonFault | undefined = undefined
  private outline: number[] = []
  private depthAtRoot = 0
  private outlineDepth = 0

  scan(text: Buffer, maxDepth: number, shape: Shape, outlineDepth: number): JsonScan | JsonFault {
    this.load(text)
    this.depthLeft = this.depthAtRoot = Math.min(maxDepth, DEEPEST)
    this.outlineDepth = outlineDepth
    this.outline = []
    this.found = []
    this.fault = undefined
    if (this.value(this.skipSpace(0), shape) !== this.length) {
      return this.fault ?? { fault: 'syntax', path: [], problem: '' }
    }
    const { compact, escaped, longNumbers } = this.copies()
    return { compact, escaped, longNumbers, outline: this.outline }
  }

  private fail(fault: JsonFault['fault'], problem = '', path: string[] = []): number {
    this.fault = { fault, path, problem }
    return FAILED
  }

  private failType(shape: Shape): number {
    return this.fail('shape', `must be ${shape.describe()}`)
  }

  private failUnder(key: string | number): number {
    this.fault?.path.unshift(key)
    return FAILED
  }

  private value(at: number, shape: Shape): number {
    const byte = this.byteAt(at)
    if (byte === QUOTE) return shape.types & STRING ? this.copyString(at) : this.failType(shape)
    if (byte < COLON) return this.number(at, shape)
    if (byte === OPEN_OBJECT) return shape.types & OBJECT ? this.object(at, shape) : this.failType(shape)
    if (byte === OPEN_ARRAY) return shape.types & ARRAY ? this.array(at, shape.items) : this.failType(shape)
    return shape.types & (byte === LETTER_N ? NULL : BOOLEAN) ? this.copyLiteral(at) : this.failType(shape)
  }

  private number(start: number, shape: Shape): number {
    const end = this.copyNumber(start)
    if (end === FAILED || shape.types & FRACTION) return end
    // To JSON Schema, 1.0 and 1e3 are integers.
    const isInteger = this.wasWhole || Number.isInteger(Number(this.bytes.toString('latin1', start, end)))
    return isInteger && shape.types & INTEGER ? end : this.failType(shape)
  }

  private array(start: number, items: Shape): number {
    if (--this.depthLeft < 0) return this.fail('depth')
    this.write(OPEN_ARRAY)
    let at = this.skipSpace(start + 1)
    for (let index = 0; this.byteAt(at) !== CLOSE_ARRAY; index += 1) {
      if (index > 0) {
        if (this.byteAt(at) !== COMMA) return FAILED
        this.write(COMMA)
        at = this.skipSpace(at + 1)
      }
      at = this.value(at, items)
      if (at === FAILED) return this.failUnder(index)
      at = this.skipSpace(at)
    }
    this.write(CLOSE_ARRAY)
    this.depthLeft += 1
    return at + 1
  }

  private object(start: number, shape: Shape): number {
    if (--this.depthLeft < 0) return this.fail('depth')
    this.write(OPEN_OBJECT)
    const hasRequired = shape.required.length > 0
    const foundBefore = this.found.length
    const depth = this.depthAtRoot - this.depthLeft
    const isOutlined = depth <= this.outlineDepth
    let previous: Property | undefined
    let at = this.skipSpace(start + 1)
    for (let isFirst = true; this.byteAt(at) !== CLOSE_OBJECT; isFirst = false) {
      if (!isFirst) {
        if (this.byteAt(at) !== COMMA) return FAILED
        this.write(COMMA)
        at = this.skipSpace(at + 1)
      }
      if (this.byteAt(at) !== QUOTE) return FAILED
      const keyStart = at
      const compactKeyStart = isOutlined ? this.compactPosition(at) : 0
      let property = previous ? previous.next : shape.next
      if (property && this.copyKeyOf(property, at)) at += property.keyLength + 1
      else {
        const keyEnd = this.copyString(at)
        if (keyEnd === FAILED) return FAILED
        at = this.skipSpace(keyEnd)
        if (this.byteAt(at++) !== COLON) return FAILED
        this.write(COLON)
        property = shape.byName.size > 0 ? this.lookUp(shape, keyStart, keyEnd) : undefined
        if (property?.isPlain) (previous ?? shape).next = property
      }
      at = this.skipSpace(at)
      const compactValueStart = isOutlined ? this.compactPosition(at) : 0
      at = this.value(at, property ? property.shape : shape.others)
      if (at === FAILED) return this.failUnder(this.stringAt(keyStart))
      if (isOutlined) this.outline.push(depth, compactKeyStart, compactValueStart, this.compactPosition(at))
      if (property) previous = property
      if (property && hasRequired) this.found.push(property)
      at = this.skipSpace(at)
    }
    this.write(CLOSE_OBJECT)
    this.depthLeft += 1
    const missing = hasRequired && this.firstMissing(shape, foundBefore)
    return missing ? this.fail('shape', 'is required', [missing.name]) : at + 1
  }

  /** Copies a key and its colon if they are this property's, and says whether they were. */
  private copyKeyOf({ words, lastWord, keyLength }: Property, quote: number): boolean {
    const { view, out } = this
    for (let index = 0; index < words.length; index += 1) {
      const word = view.getInt32(quote + 1 + 4 * index, true)
      if (word !== words[index]) return false
      view.setInt32(out + 2 + 4 * index, word, true)
    }
    if (view.getInt32(quote + keyLength - 3, true) !== lastWord) return false
    view.setInt32(out + keyLength - 2, lastWord, true)
    view.setUint16(out, ESCAPED_QUOTE, true)
    view.setInt32(out + keyLength, ESCAPED_QUOTE | (COLON << 16), true)
    this.out = out + keyLength + 3
    return true
  }

  private lookUp(shape: Shape, start: number, end: number): Property | undefined {
    for (let at = start; at < end; at += 1) {
      if (this.byteAt(at) === BACKSLASH) return shape.byName.get(this.stringAt(start))
    }
    return shape.propertyAt(this.bytes, start + 1, end - 1)
  }

  private firstMissing({ required }: Shape, foundBefore: number): Property | undefined {
    objectsChecked += 1
    while (this.found.length > foundBefore) (this.found.pop() as Property).foundIn = objectsChecked
    return required.find(({ foundIn }) => foundIn !== objectsChecked)
  }
}

/** Texts up to this length share one scanner, whose memory is warm. */
const LONGEST_SHARED = 2 ** 20
const SHARED = new Scanner(LONGEST_SHARED)

/**
 * Checks in one pass that bytes are JSON of some shape, and writes the two copies that a result holds. It stops at the
 * first fault. Whether the bytes are UTF-8 is for the caller to check. Members down to `outlineDepth` are located.
 */
export function scanJson(text: Buffer, maxDepth: number, shape = ANYTHING, outlineDepth = 0): JsonScan | JsonFault {
  return (text.length <= LONGEST_SHARED ? SHARED : new Scanner(text.length)).scan(text, maxDepth, shape, outlineDepth)
}
