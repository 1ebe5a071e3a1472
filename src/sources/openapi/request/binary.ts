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

/** Node skips whatever is not base64, which would send a damaged file as if all were well. */
export function decodeBase64(given: unknown, name: string): Buffer {
  const text = String(given).replace(/^data:[^,]*;base64,/, '')
  const bytes = Buffer.from(text, 'base64')
  if (bytes.toString('base64') === text) return bytes
  // Line breaks, the URL-safe alphabet and missing padding change no byte.
  const digits = text.replace(/[\r\n]/g, '').replace(/={1,2}$/, '')
  if (bytes.toString('base64url') === digits.replaceAll('+', '-').replaceAll('/', '_')) return bytes
  throw badArgument(name, 'must be base64')
}
