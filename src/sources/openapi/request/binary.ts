import { escaper } from '../../../base/escape.ts'
import { isTextType } from '../../../base/media-type.ts'
import type { JsonObject } from '../../../json/value.ts'
import { badArgument } from './refusal.ts'

export const BASE64_SCHEMA: JsonObject = { type: 'string', contentEncoding: 'base64' }

/** Whether a flattened schema stands for raw bytes, in the words of any version of OpenAPI. */
export function isBinary({ type, format, contentMediaType, contentEncoding }: JsonObject): boolean {
  if (type === 'file' || format === 'binary' || format === 'file') return true
  return typeof contentMediaType === 'string' && contentEncoding === undefined && !isTextType(contentMediaType)
}

/** No base64 starts so. */
export function isJsonText(value: unknown): boolean {
  return typeof value === 'string' && /^\s*[{[]/.test(value)
}

const withoutLineBreaks = escaper({ '\r': '', '\n': '' })

/** A character that Node has skipped shows in the length, so only the last few need to be compared. */
function isAllDecoded(text: string, bytes: Buffer): boolean {
  const digits = text.slice(0, text.length - Number(text.endsWith('=')) - Number(text.endsWith('==')))
  if (digits.length !== Math.ceil((bytes.length * 4) / 3) || Buffer.byteLength(text) !== text.length) return false
  const odd = bytes.length % 3
  const tail = digits.slice(digits.length - (odd && odd + 1))
  return bytes.toString('base64url', bytes.length - odd) === tail.replaceAll('+', '-').replaceAll('/', '_')
}

/**
 * Node skips whatever is not base64, which would send a damaged file as if all were well. Line breaks, the URL-safe
 * alphabet and missing padding change no byte.
 */
export function decodeBase64(given: unknown, name: string): Buffer {
  if (typeof given === 'string') {
    const text = withoutLineBreaks(given.replace(/^data:[^,]*;base64,/, ''))
    const bytes = Buffer.from(text, 'base64')
    if (isAllDecoded(text, bytes)) return bytes
  }
  throw badArgument(name, 'must be base64')
}
