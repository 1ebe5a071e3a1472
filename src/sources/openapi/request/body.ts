import {
  BYTES_TYPE,
  charsetOf,
  essenceOf,
  FORM_TYPE,
  isJsonType,
  isTextType,
  isXmlType,
  JSON_TYPE,
} from '../../../base/media-type.ts'
import { printJson } from '../../../json/value.ts'
import type { Media, RequestBody } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { isBinary } from './binary.ts'
import { type BodyFormat, utf8Type } from './body-format.ts'
import { bytesFormat } from './bytes.ts'
import { formWriter } from './form.ts'
import { admittingRemovals, MERGE_PATCH_TYPE } from './merge-patch.ts'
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
  const isText = isTextType(essence) || (charsetOf(type) !== undefined && essence !== BYTES_TYPE)
  return isText || isEncoded ? 'text' : 'bytes'
}

/** Writes the value of a parameter that has a media type in place of a style. */
export function contentWriter(media: Media, flattener: Flattener): (value: unknown) => string {
  const kind = kindOf(media, flattener)
  if (kind === 'form') return formWriter(media, flattener)
  if (kind === 'xml') return xmlWriter(flattener, media.schema)
  return kind === 'json' ? printJson : scalarText
}

function jsonFormat({ type: declared, schema }: Media, flattener: Flattener): BodyFormat {
  const type = utf8Type(declared, JSON_TYPE)
  return {
    schema: essenceOf(type) === MERGE_PATCH_TYPE ? admittingRemovals(schema, flattener) : schema,
    isText: false,
    encode: (value) => ({ type, content: printJson(value) }),
  }
}

/** A form or XML. `fallbackType` stands in for a declared type that cannot be sent. */
function fieldsFormat(media: Media, flattener: Flattener, fallbackType: string): BodyFormat {
  const type = utf8Type(media.type, fallbackType)
  const write = contentWriter(media, flattener)
  return {
    schema: media.schema ?? { type: 'object' },
    isText: true,
    encode: (value) => ({ type, content: write(value) }),
  }
}

const FORMATS: Record<Kind, (media: Media, flattener: Flattener, types: string[]) => BodyFormat> = {
  json: jsonFormat,
  form: (media, flattener) => fieldsFormat(media, flattener, FORM_TYPE),
  multipart: multipartFormat,
  xml: (media, flattener) => fieldsFormat(media, flattener, 'application/xml'),
  text: textFormat,
  bytes: bytesFormat,
}

function hasFileField({ schema }: Media, flattener: Flattener): boolean {
  const subtypes = flattener.showSubtypes(flattener.unwrap(schema).core, []).flat()
  const declared = [schema, ...subtypes].flatMap((one) => [...flattener.propertiesOf(one).values()])
  const fields = declared.flatMap((field) => flattener.variantsOf(field))
  return fields.some((field) => isBinary(field) || isBinary(flattener.flatten(field.items)))
}

/** Lower is better. The fractions place a media type between two kinds. */
function rankOf(media: Media, flattener: Flattener): number {
  const kind = kindOf(media, flattener)
  if (kind === 'json' && essenceOf(media.type) !== JSON_TYPE) return KINDS.indexOf('json') + 0.5
  // A URL-encoded form cannot carry a file that the multipart beside it can.
  if (kind === 'form' && hasFileField(media, flattener)) return KINDS.indexOf('multipart') + 0.5
  return KINDS.indexOf(kind)
}

/** The format of the media type that serves an agent best; plain JSON before its relatives. */
export function bodyFormatOf({ content }: RequestBody, flattener: Flattener): BodyFormat & { isJson: boolean } {
  const media = content.reduce((best, next) => (rankOf(next, flattener) < rankOf(best, flattener) ? next : best))
  const kind = kindOf(media, flattener)
  const types = content.filter((one) => kindOf(one, flattener) === kind).map(({ type }) => type)
  return { ...FORMATS[kind](media, flattener, types), isJson: kind === 'json' }
}
