import { randomUUID } from 'node:crypto'
import { escaper } from '../../../base/escape.ts'
import { essenceOf, MULTIPART_TYPE } from '../../../base/media-type.ts'
import { isObject, type JsonObject, mapValues, stringOf } from '../../../json/value.ts'
import type { Media } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { BODY_ARGUMENT, badArgument } from './argument.ts'
import type { BodyFormat } from './body-format.ts'
import { checkedType, decodeBase64, isJsonText, likelyType } from './bytes.ts'
import { type FileField, offerFiles } from './files.ts'
import { fieldDepthOf, fieldWriter } from './form.ts'
import { toPairs, verbatim } from './style.ts'

interface Part {
  name: string
  filename?: string
  type?: string
  content: string | Buffer
}

const ANY_FILE: FileField = { types: [], isList: false, takesText: false }

/** Under a name that the document does not declare, only the value can say that it is a file. */
function isNamedFile(value: unknown): boolean {
  return isObject(value) && typeof value.data === 'string' && typeof value.filename === 'string'
}

function filePart(name: string, { data, filename, contentType }: JsonObject, field: FileField): Part {
  const argument = `${BODY_ARGUMENT}.${name}`
  const type = checkedType(stringOf(contentType) || likelyType(field.types, String(data), stringOf(filename)), argument)
  return { name, type, filename: stringOf(filename) || name, content: decodeBase64(data, argument) }
}

/** Bare base64 serves for a file, and one file for a list of them. JSON text is left to be parsed. */
function inOfferedForm(value: unknown, field: FileField | undefined): unknown {
  if (!field || value === null || isJsonText(value)) return value
  const asFile = (one: unknown): unknown => (typeof one === 'string' && !field.takesText ? { data: one } : one)
  return field.isList ? [value].flat().map(asFile) : asFile(value)
}

/** Quotes and line breaks are escaped as browsers do it (HTML, multipart/form-data encoding). */
const escapeName = escaper({ '"': '%22', '\r': '%0D', '\n': '%0A' })

function quoted(text: string): string {
  return `"${escapeName(text).replace(/\\$/, '%5C')}"`
}

function headOf({ name, filename, type }: Part, boundary: string): string {
  const file = filename === undefined ? '' : `; filename=${quoted(filename)}`
  const label = type ? `\r\nContent-Type: ${type}` : ''
  return `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}${file}${label}\r\n\r\n`
}

function joinParts(parts: Part[], boundary: string): Buffer {
  const chunks: Buffer[] = []
  let text = ''
  let last: Part | undefined
  let head = ''
  for (const part of parts) {
    // The items of a long list share one head.
    if (part.name !== last?.name || part.filename !== last.filename || part.type !== last.type) {
      head = headOf(part, boundary)
    }
    last = part
    if (typeof part.content === 'string') text += `${head}${part.content}\r\n`
    else {
      chunks.push(Buffer.from(text + head), part.content)
      text = '\r\n'
    }
  }
  chunks.push(Buffer.from(`${text}--${boundary}--\r\n`))
  return Buffer.concat(chunks)
}

export function multipartFormat(media: Media, flattener: Flattener): BodyFormat {
  const { schema, fileFieldOf } = offerFiles(media, flattener)
  const writeField = fieldWriter(media, flattener)
  const declared = flattener.propertiesOf(media.schema)
  const essence = essenceOf(media.type).replace('multipart/*', MULTIPART_TYPE)

  function partsOf([name, value]: [string, unknown]): Part[] {
    if (value === null) return []
    const field = fileFieldOf(name) ?? (!declared.has(name) && [value].flat().every(isNamedFile) ? ANY_FILE : undefined)
    if (field) {
      return [value].flat().map((one) => (isObject(one) ? filePart(name, one, field) : { name, content: String(one) }))
    }
    const how = media.encoding.get(name)?.serialization
    if (how) return toPairs(name, value, how, verbatim, verbatim).map(([key, content]) => ({ name: key, content }))
    return writeField(name, value).map(({ type, content }) => ({ name, type, content }))
  }

  return {
    schema,
    isText: true,
    fieldDepth: fieldDepthOf(media),
    fileFieldOf,
    prepare: (body) =>
      isObject(body) ? mapValues(body, (value, name) => inOfferedForm(value, fileFieldOf(name))) : body,
    encode: (body) => {
      if (!isObject(body)) throw badArgument(BODY_ARGUMENT, 'must be an object, with a member for each part')
      const boundary = `ferrule-${randomUUID()}`
      const content = joinParts(Object.entries(body).flatMap(partsOf), boundary)
      return { type: `${essence}; boundary=${boundary}`, content }
    },
  }
}
