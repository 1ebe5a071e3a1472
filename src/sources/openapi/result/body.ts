import { isUtf8 } from 'node:buffer'
import { withoutByteOrderMark } from '../../../base/byte-buffer.ts'
import { type HttpReply, headerOf } from '../../../base/http.ts'
import { BYTES_TYPE, charsetOf, essenceOf, isBinaryType, isJsonType, isTextType } from '../../../base/media-type.ts'
import { type JsonFault, scanJson } from '../../../json/scan.ts'
import type { Shape } from '../../../json/shape.ts'
import { parseExactly } from '../../../json/value.ts'
import { bytesToWire, type Wire } from '../../../json/wire.ts'

export interface JsonBody {
  kind: 'json'
  /** UTF-8, as the backend wrote it. */
  bytes: Buffer
  /** The same without white space, token for token. */
  compact: Wire | undefined
  compactSize: number
  /** The compact form, escaped for a text block. */
  escaped: Wire
  longNumbers: number[]
  /** Where it differs from the shape that was expected. */
  mismatch: JsonFault | undefined
}

export interface Reading {
  maxJsonDepth: number
  /** Whether a body is read as JSON even if it is labelled as text. */
  expectsJson: boolean
  /** Keeps a stream as text, even if its one event would pass for a JSON body. */
  isStream?: boolean
  /** The output schema's, if there is one. Only then is `compact` kept. */
  shape?: Shape
}

export type ReplyBody =
  | JsonBody
  | { kind: 'empty' }
  | { kind: 'too-deep' }
  | { kind: 'text'; type: string; text: string }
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

export function readJson(bytes: Buffer, { maxJsonDepth, shape }: Reading): ReplyBody | undefined {
  const first = scanJson(bytes, maxJsonDepth, shape)
  const mismatch = first.fault === 'shape' ? first : undefined
  const scan = mismatch ? scanJson(bytes, maxJsonDepth) : first
  if (scan.fault) return scan.fault === 'depth' ? { kind: 'too-deep' } : undefined
  return {
    kind: 'json',
    bytes,
    compact: shape && bytesToWire(scan.compact),
    compactSize: scan.compact.length,
    escaped: bytesToWire(scan.escaped),
    longNumbers: scan.longNumbers,
    mismatch,
  }
}

/** Tells JSON from text from bytes. */
export function readReplyBody({ headers, body: bytes }: HttpReply, reading: Reading): ReplyBody {
  if (bytes.length === 0) return { kind: 'empty' }
  const type = headerOf(headers, 'content-type') ?? ''
  const isJson = isJsonType(type)
  const isLabelledText = isJson || isTextType(type)
  const charset = charsetOf(type)
  const utf8 = isLabelledText || !isBinaryType(type) ? asUtf8(bytes, isJson, charset) : undefined
  // Some servers label JSON with no media type at all, or with `*`.
  const mayBeJson = isJson || reading.expectsJson || (!type.includes('/') && (utf8?.[0] === 0x7b || utf8?.[0] === 0x5b))
  const json = utf8 && mayBeJson && !reading.isStream ? readJson(utf8, reading) : undefined
  if (json) return json
  const text = utf8?.toString()
  if (mayBeJson && text?.trim() === '') return { kind: 'empty' }
  if (text !== undefined && (isLabelledText || !CONTROL.test(text))) return { kind: 'text', type, text }
  return { kind: 'binary', type: essenceOf(type) || BYTES_TYPE, bytes }
}

/** The body's value with its long numbers exact. */
export function exactValue({ bytes, longNumbers }: JsonBody): unknown {
  return parseExactly(bytes, longNumbers)
}
