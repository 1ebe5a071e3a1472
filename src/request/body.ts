import { isHeaderValue } from '../base/http.ts'
import { isObject, printJson } from '../base/json.ts'
import { BYTES_TYPE, essenceOf, FORM_TYPE, isJsonType, isTextType, isXmlType, JSON_TYPE } from '../base/media-type.ts'
import type { Media, RequestBody } from '../openapi/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { likelyTypes } from '../schema/types.ts'
import { BODY_ARGUMENT } from './argument.ts'
import { BASE64_SCHEMA, decodeBase64, isBinary } from './binary.ts'
import type { BodyFormat } from './body-format.ts'
import { formPairs } from './form.ts'
import { multipartFormat } from './multipart.ts'
import { joinPairs, scalarText } from './style.ts'
import { xmlWriter } from './xml.ts'

/** In order of preference. */
const KINDS = ['json', 'form', 'multipart', 'xml', 'text', 'bytes'] as const

type Kind = (typeof KINDS)[number]

function isStructured(flattener: Flattener, schema: unknown): boolean {
  const types = flattener.variantsOf(schema).flatMap(likelyTypes)
  return types.includes('object') || types.includes('array')
}

function kindOf({ type, schema }: Media, flattener: Flattener): Kind {
  const essence = essenceOf(type)
  const isBytes = isBinary(flattener.flatten(schema))
  if (essence === FORM_TYPE) return 'form'
  if (essence.startsWith('multipart/') && !isBytes) return 'multipart'
  if (isJsonType(essence)) return isBytes ? 'bytes' : 'json'
  if (/^(\*|application)\/\*$/.test(essence)) return isBytes || schema === undefined ? 'bytes' : 'json'
  if (isXmlType(essence) && isStructured(flattener, schema)) return 'xml'
  if (isTextType(essence)) return isBytes ? 'bytes' : 'text'
  const { format, contentEncoding } = flattener.flatten(schema)
  // Base64 that the document itself asks for is the body, and is not decoded.
  return format === 'byte' || format === 'base64' || contentEncoding ? 'text' : 'bytes'
}

/** The declared type, or the fallback where that is a range. Text is always sent as UTF-8. */
function contentType(declared: string, fallback: string, isText: boolean): string {
  const first = declared.split(',')[0]?.trim() ?? ''
  const concrete = first.replace('/*+json', '/json')
  const type = concrete.includes('*') || !concrete.includes('/') || !isHeaderValue(concrete) ? fallback : concrete
  return isText ? type.replace(/(;\s*charset=)(?!"?utf-?8)[^;]*/i, '$1utf-8') : type
}

function textFormat(media: Media, flattener: Flattener): BodyFormat {
  const type = contentType(media.type, 'text/plain', true)
  const isLines = /(nd-?json|jsonl|json-seq)$/.test(essenceOf(type))
  const start = essenceOf(type).endsWith('json-seq') ? '\x1e' : ''
  const isScalar =
    flattener.variantsOf(media.schema).flatMap(likelyTypes).length > 0 && !isStructured(flattener, media.schema)
  const schema = isScalar
    ? media.schema
    : isStructured(flattener, media.schema)
      ? { anyOf: [{ type: 'string' }, media.schema] }
      : { type: 'string' }
  const print = (value: unknown): string => {
    if (!isLines || typeof value === 'string') return scalarText(value)
    return [value]
      .flat()
      .map((item) => `${start}${printJson(item)}\n`)
      .join('')
  }
  // Without a charset, many servers read `text/*` as Latin-1.
  const labelled = (text: string): string =>
    type.startsWith('text/') && !/charset=/i.test(type) && /[^\0-~]/.test(text) ? `${type}; charset=utf-8` : type
  return {
    schema,
    isText: true,
    encode: (value) => {
      const content = print(value)
      return { type: labelled(content), content }
    },
  }
}

const FORMATS: Record<Kind, (media: Media, flattener: Flattener) => BodyFormat> = {
  json: (media) => {
    const type = contentType(media.type, JSON_TYPE, true)
    return { schema: media.schema, isText: false, encode: (value) => ({ type, content: printJson(value) }) }
  },
  form: (media) => {
    const type = contentType(media.type, FORM_TYPE, true)
    const print = (value: unknown): string =>
      isObject(value) ? joinPairs(formPairs(value, media), '&') : scalarText(value)
    return {
      schema: media.schema ?? { type: 'object' },
      isText: true,
      encode: (value) => ({ type, content: print(value) }),
    }
  },
  multipart: multipartFormat,
  xml: (media, flattener) => {
    const type = contentType(media.type, 'application/xml', true)
    const write = xmlWriter(flattener, media.schema)
    return { schema: media.schema, isText: true, encode: (value) => ({ type, content: write(value) }) }
  },
  text: textFormat,
  bytes: (media) => {
    const type = contentType(media.type, BYTES_TYPE, false)
    const schema = { ...BASE64_SCHEMA, title: `${type} in base64` }
    return { schema, isText: false, encode: (value) => ({ type, content: decodeBase64(value, BODY_ARGUMENT) }) }
  },
}

/** The format of the media type that serves an agent best; plain JSON before its relatives. */
export function bodyFormatOf({ content }: RequestBody, flattener: Flattener): BodyFormat & { isJson: boolean } {
  const ranked = content.map((media) => {
    const kind = kindOf(media, flattener)
    const isPlain = kind !== 'json' || essenceOf(media.type) === JSON_TYPE
    // A URL-encoded form cannot carry a file that the multipart beside it can.
    const losesFile =
      kind === 'form' &&
      [...flattener.propertiesOf(media.schema).values()].some((field) => isBinary(flattener.flatten(field)))
    return { media, kind, rank: KINDS.indexOf(kind) + (isPlain ? 0 : 0.5) + (losesFile ? 1.5 : 0) }
  })
  const { media, kind } = ranked.reduce((best, next) => (next.rank < best.rank ? next : best))
  return { ...FORMATS[kind](media, flattener), isJson: kind === 'json' }
}
