// The fields of a form, which a multipart body has too.

import { percentEncode } from '../../../base/http.ts'
import { remember } from '../../../base/lazy.ts'
import { isJsonType, isXmlType, JSON_TYPE } from '../../../base/media-type.ts'
import { isObject, printJson } from '../../../json/value.ts'
import type { Media, Serialization } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { concreteType } from './body-format.ts'
import { type Encode, encodeExcept, joinPairs, type Pair, scalarText, toPairs } from './style.ts'
import { xmlWriter } from './xml.ts'

/** The values that one field of a form or a multipart body is sent as. Plain text has no type. */
type WriteField = (name: string, value: unknown) => { type?: string; content: string }[]

/** A field's own value and its items are written one by one, and all below them too where a style or XML applies. */
export function fieldDepthOf({ encoding }: Media): number {
  const isSpeltOut = [...encoding.values()].some((one) => one.serialization || isXmlType(one.contentType ?? ''))
  return isSpeltOut ? Infinity : 2
}

/** For a field without a style: a list repeats its name, and an object is JSON (OpenAPI 3.1, Encoding Object). */
export function fieldWriter({ schema, encoding }: Media, flattener: Flattener): WriteField {
  // Only OpenAPI 3.2 says that a content type applies to each item of a list.
  const keepsListWhole = Number(flattener.description.version) < 3.2
  const xmlWriters = new Map<string, (value: unknown) => string>()

  function asXml(name: string, value: unknown): string {
    return remember(xmlWriters, name, () => {
      const field = flattener.propertiesOf(schema).get(name)
      return xmlWriter(flattener, flattener.flatten(field).items ?? field, name)
    })(value)
  }

  return (name, value) => {
    const type = concreteType(encoding.get(name)?.contentType)
    const isJson = type !== undefined && isJsonType(type)
    const items = Array.isArray(value) && !(isJson && keepsListWhole) ? value.filter((item) => item !== null) : [value]
    return items.map((item) => {
      if (isJson) return { type, content: printJson(item) }
      if (!isObject(item) && !Array.isArray(item)) return { type, content: scalarText(item) }
      if (type && isXmlType(type)) return { type, content: asXml(name, item) }
      return { type: JSON_TYPE, content: printJson(item) }
    })
  }
}

/** `#`, `[` and `]` are not allowed in a query, and `&`, `=` and `+` mean something there. */
const encodeReserved = encodeExcept("/:@!$'()*,;?")

/** For text that is a whole query already. */
export const encodeQuery = encodeExcept("/:@!$&'()*+,;=?")

export function encodeInQuery({ allowReserved }: Serialization): Encode {
  return allowReserved ? encodeReserved : percentEncode
}

/** Writes an object as `application/x-www-form-urlencoded`. A string is taken to be written so already. */
export function formWriter(media: Media, flattener: Flattener): (value: unknown) => string {
  const writeField = fieldWriter(media, flattener)
  function pairsOf([name, value]: [string, unknown]): Pair[] {
    if (value === null) return []
    const how = media.encoding.get(name)?.serialization
    if (how) return toPairs(name, value, how, encodeInQuery(how), percentEncode)
    const key = percentEncode(name)
    return writeField(name, value).map(({ content }) => [key, percentEncode(content)])
  }
  return (value) => (isObject(value) ? joinPairs(Object.entries(value).flatMap(pairsOf), '&') : scalarText(value))
}
