import { isAscii, isUtf8 } from 'node:buffer'
import { withoutByteOrderMark } from '../../../base/bytes.ts'
import { type HttpReply, headerOf } from '../../../base/http.ts'
import { BYTES_TYPE, charsetOf, essenceOf, isBinaryType, isJsonType, isTextType } from '../../../base/media-type.ts'
import { scanJson } from '../../../json/scan.ts'
import { parseJson } from '../../../json/value.ts'
import { bytesToWire, type Wire } from '../../../json/wire.ts'

export interface JsonBody {
  kind: 'json'
  /** UTF-8, as the backend wrote it. */
  bytes: Buffer
  /** The same, compact and escaped for a text block. */
  escaped: Wire
  /** The same as it came, unless it had to be decoded. */
  wire: Wire | undefined
  /** What `JSON.parse` gives. */
  value: unknown
  /** Whether the strings in `value` hold a character for each byte, since nobody was going to read them. */
  isUndecoded: boolean
  isSpaced: boolean
  hasLongNumber: boolean
}

export interface Reading {
  maxJsonDepth: number
  /** Whether a body is read as JSON even if it is labelled as text. */
  expectsJson: boolean
  /** Whether the value's strings will be looked into. Decoding them adds half to the cost of parsing. */
  readsText: boolean
}

export type Body =
  | JsonBody
  | { kind: 'empty' }
  | { kind: 'too-deep' }
  | { kind: 'text'; text: string }
  | { kind: 'binary'; type: string; bytes: Buffer }

// biome-ignore lint/suspicious/noControlCharactersInRegex: text does not hold these.
const CONTROL = /[\0-\x08\x0e-\x1a]/

/** The body in UTF-8 without a byte order mark; nothing when it is not text in its declared charset. */
function asUtf8(bytes: Buffer, isJson: boolean, charset = 'utf-8'): Buffer | undefined {
  // JSON is UTF-8 whatever its label says (RFC 8259, sections 8.1 and 11). But UTF-16 can pass for UTF-8.
  const expectsUtf8 = /^(utf-?8|us-ascii)$/.test(charset) || (isJson && !/^(utf|ucs|unicode|iso-2022)/.test(charset))
  if (expectsUtf8 && isUtf8(bytes)) {
    return withoutByteOrderMark(bytes)
  }
  try {
    // The byte order mark says which UTF-16 it is (RFC 2781, section 4.3).
    const decoder = new TextDecoder(
      charset === 'utf-16' && bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : charset,
      { fatal: true },
    )
    // Unless it streams, Node 20 reads windows-1252 as Latin-1, and loses the euro sign and curly quotes.
    return Buffer.from(decoder.decode(bytes, { stream: true }) + decoder.decode())
  } catch (error) {
    const isUnknownCharset = error instanceof RangeError
    return isUnknownCharset && !CONTROL.test(bytes.toString()) ? asUtf8(bytes, isJson) : undefined
  }
}

function readJson(utf8: Buffer, { maxJsonDepth, readsText }: Reading): Body | undefined {
  const bytes = utf8[utf8.length - 1] === 0x0a ? utf8.subarray(0, -1) : utf8
  const { depth, isSpaced, longNumbers, copy } = scanJson(bytes, true)
  if (depth > maxJsonDepth) return { kind: 'too-deep' }
  const isPlain = isAscii(bytes)
  const isUndecoded = !readsText && !isPlain
  try {
    const wire = readsText && !isPlain ? undefined : bytesToWire(bytes)
    const value = JSON.parse(wire ?? bytes.toString())
    const escaped = bytesToWire(copy)
    return { kind: 'json', bytes, escaped, wire, value, isUndecoded, isSpaced, hasLongNumber: longNumbers.length > 0 }
  } catch {
    return undefined
  }
}

/** Tells JSON from text from bytes. */
export function readBody({ headers, body: bytes }: HttpReply, reading: Reading): Body {
  if (bytes.length === 0) return { kind: 'empty' }
  const type = headerOf(headers, 'content-type') ?? ''
  const isJson = isJsonType(type)
  const isLabelledText = isJson || isTextType(type)
  const charset = charsetOf(type)
  const utf8 = isLabelledText || !isBinaryType(type) ? asUtf8(bytes, isJson, charset) : undefined
  const json = utf8 && (isJson || reading.expectsJson) ? readJson(utf8, reading) : undefined
  if (json) return json
  const text = utf8?.toString()
  if (text !== undefined && (isLabelledText || !CONTROL.test(text))) return { kind: 'text', text }
  return { kind: 'binary', type: essenceOf(type) || BYTES_TYPE, bytes }
}

/** The body without white space, token for token as the backend wrote it. */
export function compactJson({ bytes, wire, isSpaced }: JsonBody): Wire {
  return isSpaced ? bytesToWire(scanJson(bytes).copy) : (wire ?? bytesToWire(bytes))
}

export function decodedValue({ bytes, value, isUndecoded }: JsonBody): unknown {
  return isUndecoded ? JSON.parse(bytes.toString()) : value
}

/** The body's value with its long numbers exact. */
export function exactValue(body: JsonBody): unknown {
  return body.hasLongNumber ? parseJson(body.bytes, Infinity) : decodedValue(body)
}
