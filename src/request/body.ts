import { printJson } from '../base/json.ts'
import { BYTES_TYPE, essenceOf, FORM_TYPE, isJsonType, isTextType, isXmlType, JSON_TYPE } from '../base/media-type.ts'
import type { Media, RequestBody } from '../openapi/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { BODY_ARGUMENT } from './argument.ts'
import { BASE64_SCHEMA, decodeBase64, isBinary } from './binary.ts'
import { type BodyFormat, concreteType, utf8Type } from './body-format.ts'
import { formWriter } from './form.ts'
import { multipartFormat } from './multipart.ts'
import { scalarText } from './style.ts'
import { isStructured, textFormat } from './text.ts'
import { xmlWriter } from './xml.ts'

/** In order of preference. */
const KINDS = ['json', 'form', 'multipart', 'xml', 'text', 'bytes'] as const

type Kind = (typeof KINDS)[number]

function kindOf({ type, schema }: Media, flattener: Flattener): Kind {
  const essence = essenceOf(type)
  if (essence === FORM_TYPE) return 'form'
  if (essence.startsWith('multipart/')) return 'multipart'
  const flat = flattener.flatten(schema)
  if (isBinary(flat)) return 'bytes'
  if (isJsonType(essence) || (/^(\*|application)\/\*$/.test(essence) && schema !== undefined)) return 'json'
  if (isXmlType(essence) && isStructured(flattener, schema)) return 'xml'
  // Base64 that the document itself asks for is the body, and is not decoded.
  const isEncoded = flat.format === 'byte' || flat.format === 'base64' || flat.contentEncoding
  return isTextType(essence) || isEncoded ? 'text' : 'bytes'
}

/** Writes the value of a parameter that has a media type in place of a style. */
export function contentWriter(media: Media, flattener: Flattener): (value: unknown) => string {
  const kind = kindOf(media, flattener)
  if (kind === 'form') return formWriter(media, flattener)
  if (kind === 'xml') return xmlWriter(flattener, media.schema)
  return kind === 'json' ? printJson : scalarText
}

function writtenAs(fallback: string, isText: boolean): (media: Media, flattener: Flattener) => BodyFormat {
  return (media, flattener) => {
    const type = utf8Type(media.type, fallback)
    const write = contentWriter(media, flattener)
    const schema = media.schema ?? (isText ? { type: 'object' } : undefined)
    return { schema, isText, encode: (value) => ({ type, content: write(value) }) }
  }
}

const FORMATS: Record<Kind, (media: Media, flattener: Flattener) => BodyFormat> = {
  json: writtenAs(JSON_TYPE, false),
  form: writtenAs(FORM_TYPE, true),
  multipart: multipartFormat,
  xml: writtenAs('application/xml', true),
  text: textFormat,
  bytes: (media) => {
    const type = concreteType(media.type) ?? BYTES_TYPE
    const schema = { ...BASE64_SCHEMA, title: `${type} in base64` }
    return { schema, isText: false, encode: (value) => ({ type, content: decodeBase64(value, BODY_ARGUMENT) }) }
  },
}

function hasFileField({ schema }: Media, flattener: Flattener): boolean {
  const fields = [...flattener.propertiesOf(schema).values()].flatMap((field) => flattener.variantsOf(field))
  return fields.some((field) => isBinary(field) || isBinary(flattener.flatten(field.items)))
}

/** The format of the media type that serves an agent best; plain JSON before its relatives. */
export function bodyFormatOf({ content }: RequestBody, flattener: Flattener): BodyFormat & { isJson: boolean } {
  const ranked = content.map((media) => {
    const kind = kindOf(media, flattener)
    const isPlain = kind !== 'json' || essenceOf(media.type) === JSON_TYPE
    // A URL-encoded form cannot carry a file that the multipart beside it can.
    const losesFile = kind === 'form' && content.length > 1 && hasFileField(media, flattener)
    return { media, kind, rank: KINDS.indexOf(kind) + (isPlain ? 0 : 0.5) + (losesFile ? 1.5 : 0) }
  })
  const { media, kind } = ranked.reduce((best, next) => (next.rank < best.rank ? next : best))
  return { ...FORMATS[kind](media, flattener), isJson: kind === 'json' }
}
