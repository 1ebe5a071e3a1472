import { percentEncode } from '../../../base/http.ts'
import { isObject } from '../../../json/value.ts'
import type { Media, Serialization } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { fieldWriter } from './field.ts'
import { type Encode, encodeExcept, joinPairs, type Pair, scalarText, toPairs } from './style.ts'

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
