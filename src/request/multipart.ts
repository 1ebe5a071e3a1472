import { randomUUID } from 'node:crypto'
import { isHeaderValue } from '../base/http.ts'
import { isObject, type JsonObject, mapValues, objectOf, printJson, stringOf } from '../base/json.ts'
import { BYTES_TYPE, essenceOf, isTextType, JSON_TYPE, MULTIPART_TYPE } from '../base/media-type.ts'
import type { Encoding, Media } from '../openapi/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { alternativesOf } from '../schema/merge.ts'
import { likelyTypes } from '../schema/types.ts'
import { BODY_ARGUMENT } from './argument.ts'
import { BASE64_SCHEMA, decodeBase64, isBinary } from './binary.ts'
import type { BodyFormat } from './body-format.ts'
import { isSentAsJson } from './form.ts'
import { badArgument } from './refusal.ts'
import { scalarText, toPairs, verbatim } from './style.ts'

interface Part {
  name: string
  filename?: string
  type?: string
  content: string | Buffer
}

const FILE_SCHEMA: JsonObject = {
  type: 'object',
  properties: {
    data: { ...BASE64_SCHEMA, description: 'The content of the file, in base64.' },
    filename: { type: 'string' },
    contentType: { type: 'string' },
  },
  required: ['data'],
  additionalProperties: false,
}

/** The first media type that an encoding names, if it is one that can be sent. */
function declaredType(encoding: Encoding | undefined): string | undefined {
  const type = encoding?.contentType?.split(',')[0]?.trim()
  return type && !type.includes('*') && isHeaderValue(type) ? type : undefined
}

function filePart(name: string, file: unknown, fallbackType: string): Part {
  const { data, filename, contentType } = objectOf(file)
  const type = stringOf(contentType) || fallbackType
  if (!isHeaderValue(type)) throw badArgument(`${BODY_ARGUMENT}.${name}.contentType`, 'must be a media type')
  return { name, type, filename: stringOf(filename) || name, content: decodeBase64(data, `${BODY_ARGUMENT}.${name}`) }
}

function fieldParts(name: string, value: unknown, encoding: Encoding | undefined): Part[] {
  if (encoding?.serialization) {
    const pairs = toPairs(name, value, encoding.serialization, verbatim, verbatim)
    return pairs.map(([key, content]) => ({ name: key, content }))
  }
  const type = declaredType(encoding)
  if (isSentAsJson(encoding)) return [{ name, type, content: printJson(value) }]
  return [value].flat().map((item) => ({
    name,
    type: isObject(item) || Array.isArray(item) ? JSON_TYPE : type,
    content: scalarText(item),
  }))
}

/** Quotes and line breaks are escaped as browsers do it (HTML, multipart/form-data encoding). */
function quoted(text: string): string {
  return `"${text.replace(/["\r\n]|\\$/g, encodeURIComponent)}"`
}

function joinParts(parts: Part[], boundary: string): Buffer {
  const chunks = parts.flatMap(({ name, filename, type, content }) => {
    const file = filename === undefined ? '' : `; filename=${quoted(filename)}`
    const head = `Content-Disposition: form-data; name=${quoted(name)}${file}${type ? `\r\nContent-Type: ${type}` : ''}`
    return [`--${boundary}\r\n${head}\r\n\r\n`, content, '\r\n']
  })
  return Buffer.concat(
    [...chunks, `--${boundary}--\r\n`].map((one) => (typeof one === 'string' ? Buffer.from(one) : one)),
  )
}

export function multipartFormat(media: Media, flattener: Flattener): BodyFormat {
  /** Each file field, with the media type that its parts have unless the agent gives one. */
  const files = new Map<string, string>()

  function offerField(source: unknown, name: string): unknown {
    const field = flattener.flatten(source)
    const variants = flattener.variantsOf(field)
    const list = variants.find((variant) => likelyTypes(variant).includes('array'))
    const contents = list ? flattener.variantsOf(list.items) : variants
    const encoded = media.encoding.get(name)?.contentType
    // OpenAPI 3.1 describes raw bytes by a schema without a type.
    const isUntyped = contents.every((one) => likelyTypes(one).length === 0 && !one.enum && !('const' in one))
    const isRaw = isUntyped && (encoded ? !isTextType(encoded) : Number(flattener.description.version) >= 3.1)
    if (!isRaw && !contents.some(isBinary)) return source
    files.set(
      name,
      declaredType(media.encoding.get(name)) ??
        declaredType({ contentType: stringOf(contents[0]?.contentMediaType) }) ??
        BYTES_TYPE,
    )
    const { description, readOnly, minItems, maxItems } = field
    if (list) return { type: 'array', items: FILE_SCHEMA, description, readOnly, minItems, maxItems }
    return { ...FILE_SCHEMA, description, readOnly }
  }

  function offer(source: unknown, enclosing: JsonObject[]): unknown {
    const schema = flattener.flatten(source)
    if (enclosing.includes(schema)) return {}
    const { description, required, additionalProperties, patternProperties } = schema
    const properties = mapValues(objectOf(schema.properties), offerField)
    const choices = alternativesOf(schema).map((choice) => ({
      anyOf: choice.map((one) => offer(one, [...enclosing, schema])),
    }))
    return {
      type: 'object',
      description,
      properties,
      required,
      additionalProperties,
      patternProperties,
      allOf: choices,
    }
  }

  const schema = offer(media.schema, [])
  const asFile = (value: unknown): unknown =>
    typeof value === 'string' && !/^\s*[{[]/.test(value) ? { data: value } : value
  const essence = essenceOf(media.type).replace('multipart/*', MULTIPART_TYPE)
  return {
    schema,
    isText: true,
    prepare: (body) =>
      isObject(body)
        ? mapValues(body, (value, name) =>
            !files.has(name) ? value : Array.isArray(value) ? value.map(asFile) : asFile(value),
          )
        : body,
    encode: (body) => {
      const parts = Object.entries(objectOf(body)).flatMap(([name, value]) => {
        const fileType = files.get(name)
        if (value === null) return []
        if (fileType) return [value].flat().map((file) => filePart(name, file, fileType))
        return fieldParts(name, value, media.encoding.get(name))
      })
      const boundary = `ferrule-${randomUUID()}`
      return { type: `${essence}; boundary=${boundary}`, content: joinParts(parts, boundary) }
    },
  }
}
