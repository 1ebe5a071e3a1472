import { BYTES_TYPE, isBinaryType } from '../../../base/media-type.ts'
import { objectOf, printJson } from '../../../json/value.ts'
import type { Media } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { BODY_ARGUMENT } from './argument.ts'
import { BASE64_SCHEMA, decodeBase64, isBinary, isJsonText } from './binary.ts'
import { type BodyFormat, concreteType } from './body-format.ts'
import { checkedType, likelyType } from './file-type.ts'
import { isStructured } from './text.ts'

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
