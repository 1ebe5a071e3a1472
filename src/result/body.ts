import { isAscii, isUtf8 } from 'node:buffer'
import { type HttpReply, headerOf } from '../base/http.ts'
import { parseJson } from '../base/json.ts'
import { compactJson, scanJson } from '../base/json-scan.ts'
import { BYTES_TYPE, charsetOf, essenceOf, isJsonType, isTextType } from '../base/media-type.ts'
import { bytesToWire, type Wire } from '../base/wire.ts'

export interface JsonBody {
  kind: 'json'
  /** Compact UTF-8, token for token as the backend wrote it. */
  bytes: Buffer
  wire: Wire
  /** What `JSON.parse` gives, when the reader asked for it. */
  value: unknown
  hasLongNumber: boolean
}

export type Body =
  | JsonBody
  | { kind: 'empty' }
  | { kind: 'too-deep' }
  | { kind: 'text'; text: string }
  | { kind: 'binary'; type: string; bytes: Buffer }

const BINARY_TYPE = /^(image|audio|video|font|model)\/|[/+.-](octet-stream|pdf|zip|gzip|tar|protobuf|msgpack|cbor)$/
// biome-ignore lint/suspicious/noControlCharactersInRegex: text does not hold these.
const CONTROL = /[\0-\x08\x0e-\x1a]/

/** The body in UTF-8 without a byte order mark; nothing when it is not text in its declared charset. */
function asUtf8(bytes: Buffer, charset = 'utf-8'): Buffer | undefined {
  if (/^(utf-?8|us-ascii)$/.test(charset) && isUtf8(bytes)) {
    return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes
  }
  try {
    // The byte order mark says which UTF-16 it is (RFC 2781, section 4.3).
    const decoder = new TextDecoder(
      charset === 'utf-16' && bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : charset,
      { fatal: true },
    )
    // Unless it streams, Node 20 reads windows-1252 as Latin-1, and loses the euro sign and curly quotes.
    return Buffer.from(decoder.decode(bytes, { stream: true }) + decoder.decode())
  } catch {
    return undefined
  }
}

function readJson(utf8: Buffer, maxDepth: number, wantsValue: boolean): Body | undefined {
  const trimmed = utf8[utf8.length - 1] === 0x0a ? utf8.subarray(0, -1) : utf8
  const { depth, isSpaced, longNumbers } = scanJson(trimmed)
  if (depth > maxDepth) return { kind: 'too-deep' }
  const written = bytesToWire(trimmed)
  let value: unknown
  try {
    // Whether it is JSON shows in the bytes alone; only a reader of the value needs them decoded.
    value = JSON.parse(wantsValue && !isAscii(trimmed) ? trimmed.toString() : written)
  } catch {
    return undefined
  }
  const bytes = isSpaced ? compactJson(trimmed) : trimmed
  return {
    kind: 'json',
    bytes,
    wire: isSpaced ? bytesToWire(bytes) : written,
    value: wantsValue ? value : undefined,
    hasLongNumber: longNumbers.length > 0,
  }
}

/** Tells JSON from text from bytes. With `expectsJson`, a body is read as JSON even if it is labelled as text. */
export function readBody({ headers, body: bytes }: HttpReply, maxDepth: number, expectsJson: boolean): Body {
  if (bytes.length === 0) return { kind: 'empty' }
  const type = headerOf(headers, 'content-type') ?? ''
  const isJson = isJsonType(type)
  const isLabelledText = isJson || isTextType(type)
  const charset = charsetOf(type)
  const utf8 = isLabelledText || !BINARY_TYPE.test(essenceOf(type)) ? asUtf8(bytes, charset) : undefined
  const json = utf8 && (isJson || expectsJson) ? readJson(utf8, maxDepth, expectsJson) : undefined
  if (json) return json
  const text = utf8?.toString()
  if (text !== undefined && (isLabelledText || !CONTROL.test(text))) return { kind: 'text', text }
  return { kind: 'binary', type: essenceOf(type) || BYTES_TYPE, bytes }
}

/** The body's value with its long numbers exact. */
export function exactValue({ bytes, value, hasLongNumber }: JsonBody): unknown {
  return value === undefined || hasLongNumber ? parseJson(bytes, Infinity) : value
}
