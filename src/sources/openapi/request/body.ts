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
import type { Media } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { type BodyFormat, utf8Type } from './body-format.ts'
import { bytesFormat, isBinary } from './bytes.ts'
import { admittedTypes } from './coerce.ts'
import { fieldDepthOf, formWriter } from './form.ts'
import { multipartFormat } from './multipart.ts'
import {
  asMergePatch,
  JSON_PATCH,
  JSON_PATCH_SCHEMA,
  MERGE_PATCH,
  patchKindOf,
  STRATEGIC_MERGE_PATCH,
} from './patch.ts'
import { scalarText } from './style.ts'
import { isStructured, textFormat } from './text.ts'
import { xmlWriter } from './xml.ts'

/** In order of preference. */
export const KINDS = ['json', 'form', 'multipart', 'xml', 'text', 'bytes'] as const

export type Kind = (typeof KINDS)[number]

export function kindOf({ type, schema }: Media, flattener: Flattener): Kind {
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

function jsonSchemaOf({ type, schema }: Media, flattener: Flattener): unknown {
  const patch = patchKindOf(type)
  if (patch === MERGE_PATCH || patch === STRATEGIC_MERGE_PATCH) return asMergePatch(schema, flattener)
  // Generators describe a JSON Patch by the class that reads it, or by the resource.
  return patch === JSON_PATCH && !takesList(schema, flattener) ? { anyOf: [schema, JSON_PATCH_SCHEMA] } : schema
}

export function takesList(schema: unknown, flattener: Flattener): boolean {
  const types = admittedTypes(flattener.variantsOf(schema))
  return types.length === 0 || types.includes('array')
}

function jsonFormat(media: Media, flattener: Flattener): BodyFormat {
  const type = utf8Type(media.type, JSON_TYPE)
  return {
    schema: jsonSchemaOf(media, flattener),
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
    fieldDepth: fallbackType === FORM_TYPE ? fieldDepthOf(media) : Infinity,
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

/** `types` are all of this kind that the operation takes. */
export function formatOf(media: Media, flattener: Flattener, types: string[] = [media.type]): BodyFormat {
  return FORMATS[kindOf(media, flattener)](media, flattener, types)
}
