import { FerruleError } from '../../../base/error.ts'
import { essenceOf, FORM_TYPE, JSON_TYPE, MULTIPART_TYPE } from '../../../base/media-type.ts'
import { isObject, type JsonObject, objectOf, ownValue, stringOf } from '../../../json/value.ts'
import { type Described, type Dialect, flagOf } from './dialect.ts'
import type { Media, Parameter, RequestBody, Serialization, Style } from './operation.ts'
import { parameterName, readParameter } from './parameter.ts'
import type { References } from './references.ts'

const DELIMITED_STYLES: Record<string, Style> = { ssv: 'spaceDelimited', pipes: 'pipeDelimited', tsv: 'tabDelimited' }

/** `collectionFormat` defaults to `csv`, where OpenAPI 3 would explode. */
function readCollectionFormat({ collectionFormat, in: location, items }: JsonObject): Serialization {
  const plain = location === 'path' || location === 'header' ? 'simple' : 'form'
  const style = ownValue(DELIMITED_STYLES, String(collectionFormat)) ?? plain
  const inner = isObject(items) && items.type === 'array' ? readCollectionFormat(items) : undefined
  return { style, explode: collectionFormat === 'multi', allowReserved: false, inner }
}

function mediaTypes(list: unknown): string[] {
  const types = [list].flat().filter((type) => typeof type === 'string')
  return types.length > 0 ? types : [JSON_TYPE]
}

function contentOf(types: string[], schema: unknown): Media[] {
  return types.map((type) => ({ type, schema, encoding: new Map() }))
}

function readForm(fields: JsonObject[], consumes: string[]): RequestBody {
  const essences = consumes.map(essenceOf)
  const hasFile = fields.some((field) => field.type === 'file' || objectOf(field.items).type === 'file')
  const isMultipart = hasFile || (essences.includes(MULTIPART_TYPE) && !essences.includes(FORM_TYPE))
  const required = fields.filter((field) => flagOf(field.required)).map(parameterName)
  const properties = Object.fromEntries(fields.map((field) => [parameterName(field), field.schema ?? field]))
  const lists = fields.filter((field) => field.type === 'array')
  const media: Media = {
    type: isMultipart ? MULTIPART_TYPE : FORM_TYPE,
    schema: { type: 'object', properties, required },
    encoding: new Map(lists.map((field) => [parameterName(field), { serialization: readCollectionFormat(field) }])),
  }
  return { required: required.length > 0, content: [media] }
}

function readRequestBody({ parameters, operation, warn }: Described, root: JsonObject): RequestBody | undefined {
  const consumes = mediaTypes(operation.consumes ?? root.consumes)
  const fields = parameters.filter((node) => node.in === 'formData')
  const bodies = parameters.filter((node) => node.in === 'body')
  const body = bodies.at(-1)
  if (body) {
    if (bodies.length + fields.length > 1) {
      warn(`A request has one body, so "${body.name}" alone is sent. Describe the other fields inside it.`, body)
    }
    const content = contentOf(consumes, body.schema)
    return { required: flagOf(body.required) ?? false, description: stringOf(body.description), content }
  }
  if (fields.length > 0) return readForm(fields, consumes)
  if (operation.requestBody == null) return undefined
  throw new FerruleError('invalid_document', 'Swagger 2.0 has no requestBody. Use a parameter that is "in: body".')
}

function readParameters({ parameters, warn }: Described, references: References): Parameter[] {
  return parameters
    .filter((node) => node.in !== 'body' && node.in !== 'formData')
    .map((node) => {
      const { style, explode, inner } = readCollectionFormat(node)
      return { ...readParameter(node, warn, references), style, explode, inner }
    })
    .filter(({ name, in: location }) => location !== 'header' || name.toLowerCase() !== 'content-type')
}

/** A missing host or scheme is the document's own. Elsewhere `https` wins wherever it is offered. */
function readServerUrl(root: JsonObject, operation: JsonObject, document: URL): string {
  const basePath = `/${(stringOf(root.basePath) ?? '').replace(/^\/+/, '')}`
  const host = stringOf(root.host)?.trim().replace(/\/+$/, '') || document.host
  if (!host) return basePath
  if (/^https?:\/\//.test(host)) return host + basePath
  const schemes = [operation.schemes ?? root.schemes ?? []].flat()
  const own = document.protocol.slice(0, -1)
  const isOwnOffered = host === document.host && (schemes.length === 0 || schemes.includes(own))
  const safest = schemes.includes('http') && !schemes.includes('https') ? 'http' : 'https'
  return `${isOwnOffered ? own : safest}://${host}${basePath}`
}

export function swagger2(root: JsonObject, references: References, documentUrl: string): Dialect {
  const document = new URL(documentUrl)
  return {
    securitySchemes: objectOf(references.peek(root.securityDefinitions)),
    inputs: (described) => ({
      parameters: readParameters(described, references),
      body: readRequestBody(described, root),
    }),
    responseContent: ({ schema }, operation) =>
      schema == null ? [] : contentOf(mediaTypes(operation.produces ?? root.produces), schema),
    serverUrl: ({ operation }) => readServerUrl(root, operation, document),
  }
}
