import { percentEncode } from '../base/http.ts'
import { type JsonObject, printJson } from '../base/json.ts'
import { isJsonType } from '../base/media-type.ts'
import type { Encoding, Media, Serialization } from '../openapi/operation.ts'
import { type Encode, encodeExcept, type Pair, scalarText, toPairs } from './style.ts'

/** `#`, `[` and `]` are not allowed in a query, and `&`, `=` and `+` mean something there. */
const encodeReserved = encodeExcept("/:@!$'()*,;?")

export function encodeInQuery({ allowReserved }: Serialization): Encode {
  return allowReserved ? encodeReserved : percentEncode
}

export function isSentAsJson(encoding: Encoding | undefined): boolean {
  return isJsonType(encoding?.contentType?.split(',')[0] ?? '')
}

/** Without a style, a list repeats its name and an object is JSON (OpenAPI 3.1, Encoding Object). */
export function formPairs(fields: JsonObject, { encoding }: Media): Pair[] {
  return Object.entries(fields).flatMap(([name, value]) => {
    const how = encoding.get(name)
    if (value === null) return []
    if (how?.serialization)
      return toPairs(name, value, how.serialization, encodeInQuery(how.serialization), percentEncode)
    const texts = isSentAsJson(how) ? [printJson(value)] : [value].flat().map(scalarText)
    return texts.map((text): Pair => [percentEncode(name), percentEncode(text)])
  })
}
