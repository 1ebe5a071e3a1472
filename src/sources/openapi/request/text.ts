import { essenceOf } from '../../../base/media-type.ts'
import { printJson } from '../../../json/value.ts'
import type { Media } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { likelyTypes } from '../schema/types.ts'
import { type BodyFormat, utf8Type } from './body-format.ts'
import { scalarText } from './style.ts'

const JSON_LINES = /(nd-?json|jsonl|jsonlines|json-seq)$/
/** The text types in which JSON is a right way to write an object or a list. */
const CARRIES_JSON = /json|ya?ml$|^text\/plain$/

export function isStructured(flattener: Flattener, schema: unknown): boolean {
  const types = flattener.variantsOf(schema).flatMap(likelyTypes)
  return types.includes('object') || types.includes('array')
}

function offeredSchema(schema: unknown, essence: string, flattener: Flattener): unknown {
  const text = { type: 'string' }
  if (isStructured(flattener, schema)) return CARRIES_JSON.test(essence) ? { anyOf: [text, schema] } : text
  return flattener.variantsOf(schema).flatMap(likelyTypes).length > 0 ? schema : text
}

export function textFormat(media: Media, flattener: Flattener): BodyFormat {
  const type = utf8Type(media.type, 'text/plain')
  const essence = essenceOf(type)
  const start = essence.endsWith('json-seq') ? '\x1e' : ''
  const asLine = (item: unknown): string => `${start}${printJson(item)}\n`
  // Without a charset, many servers read `text/*` as Latin-1.
  const beyondAscii = essence.startsWith('text/') && !/charset=/i.test(type) ? `${type}; charset=utf-8` : type
  return {
    schema: offeredSchema(media.schema, essence, flattener),
    isText: true,
    fieldDepth: JSON_LINES.test(essence) ? 1 : undefined,
    encode: (value) => {
      const isLines = typeof value !== 'string' && JSON_LINES.test(essence)
      const content = isLines ? [value].flat().map(asLine).join('') : scalarText(value)
      return { type: /[^\0-~]/.test(content) ? beyondAscii : type, content }
    },
  }
}
