// Raw bytes in a request: base64, a file's media type, and a body that is bytes.
import { escaper } from '../../../base/escape.ts'
import { isHeaderValue } from '../../../base/http.ts'
import { lazyModule } from '../../../base/lazy.ts'
import { BYTES_TYPE, essenceOf, isBinaryType, isTextType } from '../../../base/media-type.ts'
import { type JsonObject, objectOf, printJson } from '../../../json/value.ts'
import type { Media } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { BODY_ARGUMENT, badArgument } from './argument.ts'
import { type BodyFormat, concreteType } from './body-format.ts'
import { isStructured } from './text.ts'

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

const mimeTypes = lazyModule<{ lookup(filename: string): string | false }>('mime-types')

function covers(declared: string, type: string): boolean {
  const range = essenceOf(declared)
  return range === type || range === '*/*' || range === type.replace(/\/.*/, '/*')
}

/** Of the declared types and ranges, the one that a file's data URL or name points to; else the first. */
export function likelyType(types: string[], data: string, filename?: string): string {
  const fallback = types.map(concreteType).find(Boolean) ?? BYTES_TYPE
  if (types.length < 2 && !types[0]?.includes('*')) return fallback
  const hinted = /^data:([\w.+-]+\/[\w.+-]+)/.exec(data)?.[1] ?? (filename && mimeTypes().lookup(filename))
  if (!hinted) return fallback
  const match = types.find((declared) => covers(declared, hinted.toLowerCase()))
  return match ? (concreteType(match) ?? hinted) : fallback
}

/** The type that an agent gave for the file in this argument. */
export function checkedType(type: string, name: string): string {
  if (isHeaderValue(type)) return type
  throw badArgument(`${name}.contentType`, 'must be a media type')
}

/** Where the document leaves the type open, the agent says it. Bare base64 is taken too. */
function labelledFormat(types: string[]): BodyFormat {
  const properties = { data: BASE64_SCHEMA, contentType: { type: 'string', description: types.join(', ') } }
  return {
    schema: { type: 'object', properties, required: ['data', 'contentType'], additionalProperties: false },
    isText: false,
    prepare: (data) => (typeof data === 'string' ? { data, contentType: likelyType(types, data) } : data),
    encode: (value) => {
      const { data, contentType = BYTES_TYPE } = objectOf(value)
      return { type: checkedType(String(contentType), BODY_ARGUMENT), content: decodeBase64(data, BODY_ARGUMENT) }
    },
  }
}

/** `types` are all that the operation takes as bytes. */
export function bytesFormat({ type: declared, schema }: Media, flattener: Flattener, types: string[]): BodyFormat {
  // A vendor's own type with an object's schema is mostly JSON, but may not be, so bytes are still taken.
  const mayBeJson = !isBinaryType(declared) && !isBinary(flattener.flatten(schema)) && isStructured(flattener, schema)
  if (!mayBeJson && (types.length > 1 || /[*,]/.test(declared))) return labelledFormat(types)
  const type = concreteType(declared) ?? BYTES_TYPE
  const bytes = { ...BASE64_SCHEMA, title: `${type} in base64` }
  const contentOf = (value: unknown): string | Buffer => {
    if (typeof value !== 'string') return printJson(value)
    return mayBeJson && isJsonText(value) ? value : decodeBase64(value, BODY_ARGUMENT)
  }
  return {
    schema: mayBeJson ? { anyOf: [schema, bytes] } : bytes,
    isText: false,
    encode: (value) => ({ type, content: contentOf(value) }),
  }
}
