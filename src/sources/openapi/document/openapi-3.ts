import { lazy } from '../../../base/lazy.ts'
import { essenceOf, JSON_TYPE } from '../../../base/media-type.ts'
import { arrayOf, isObject, type JsonObject, objectOf, ownValue, stringOf } from '../../../json/value.ts'
import type { Warn } from './diagnostics.ts'
import { type Described, type Dialect, flagOf } from './dialect.ts'
import type { Encoding, Media, Parameter, RequestBody } from './operation.ts'
import { readParameter, readSerialization } from './parameter.ts'
import { TEMPLATE_VARIABLE } from './path-template.ts'
import type { References } from './references.ts'

/** The specification has these described by `content` and `security`, and says to ignore them as parameters. */
const IGNORED_HEADERS = /^(accept|content-type|authorization)$/i

function readEncoding(node: JsonObject, warn: Warn): Encoding {
  const isStyled = node.style != null || node.explode != null || node.allowReserved != null
  return {
    contentType: stringOf(node.contentType),
    serialization: isStyled ? readSerialization(node, 'query', warn) : undefined,
  }
}

const NO_ENCODINGS: Media['encoding'] = new Map()

function readEncodings(encodings: unknown, warn: Warn): Media['encoding'] {
  if (!isObject(encodings)) return NO_ENCODINGS
  return new Map(Object.entries(encodings).map(([name, node]) => [name, readEncoding(objectOf(node), warn)]))
}

function readContent(content: unknown, references: References, warn: Warn = () => {}): Media[] {
  return Object.entries(references.resolve(content)).map(([type, entry]) => {
    const { schema, itemSchema, encoding } = references.resolve(entry)
    return {
      type,
      schema: schema ?? (itemSchema === undefined ? undefined : { type: 'array', items: itemSchema }),
      encoding: readEncodings(encoding, warn),
    }
  })
}

/** An API that takes its version in `Accept` declares it all the same, and answers no call without it. */
function isFixedAccept({ name, required, schema }: Parameter, references: References): boolean {
  if (!required || name.toLowerCase() !== 'accept') return false
  const { default: preset, const: only, enum: values } = objectOf(references.peek(schema))
  return Boolean(preset ?? only) || arrayOf(values).length === 1
}

/** Before OpenAPI 3.1, a style in an Encoding Object applies to URL-encoded forms alone. */
function withoutStyles(media: Media): Media {
  if (!essenceOf(media.type).startsWith('multipart/')) return media
  return {
    ...media,
    encoding: new Map(Array.from(media.encoding, ([name, { contentType }]) => [name, { contentType }])),
  }
}

function readParameters({ parameters: nodes, warn }: Described, references: References): Parameter[] {
  const parameters: Parameter[] = []
  for (const node of nodes) {
    const parameter = readParameter(node, warn, references)
    if (parameter.in !== 'header' || !IGNORED_HEADERS.test(parameter.name) || isFixedAccept(parameter, references)) {
      const content = node.content ? readContent(node.content, references, warn)[0] : undefined
      parameters.push(content ? { ...parameter, content, schema: content.schema } : parameter)
    } else if (/^authorization$/i.test(parameter.name)) {
      warn('OpenAPI ignores an Authorization parameter. Send it through "credentials" or "headers".', node)
    }
  }
  return parameters
}

function readRequestBody(
  { operation, warn }: Described,
  references: References,
  isV30: boolean,
): RequestBody | undefined {
  if (!isObject(operation.requestBody)) return undefined
  const node = references.resolve(operation.requestBody)
  const content = readContent(node.content, references, warn).map((media) => (isV30 ? withoutStyles(media) : media))
  if (content.length === 0 && (node.schema ?? node.properties ?? node.type)) {
    warn('The requestBody has a schema but no media type, so it is sent as JSON. Put it under "content".', node)
    content.push({ type: JSON_TYPE, schema: node.schema ?? node, encoding: NO_ENCODINGS })
  }
  if (content.length > 0) {
    return { required: flagOf(node.required) ?? false, description: stringOf(node.description), content }
  }
  warn('The requestBody has no content, so no body is sent. Give it a media type.', operation.requestBody)
  return undefined
}

function firstServer(servers: unknown, references: References): unknown {
  const list = references.follow(servers)
  return Array.isArray(list) ? references.follow(list[0]) : list
}

/** The first server of the innermost level that has one, with its variables at their defaults. */
function readServerUrl(levels: JsonObject[], references: References): string {
  const first = levels.map((level) => firstServer(level.servers, references)).find(Boolean)
  const server = objectOf(first)
  return (stringOf(server.url ?? first)?.trim() || '/').replace(TEMPLATE_VARIABLE, (whole, name: string) => {
    const variable = objectOf(ownValue(objectOf(server.variables), name))
    return String(variable.default ?? arrayOf(variable.enum)[0] ?? whole)
  })
}

export function openApi3(root: JsonObject, references: References): Dialect {
  const isV30 = !/^3\.[1-9]/.test(String(root.openapi))
  const rootServerUrl = lazy(() => readServerUrl([root], references))
  return {
    securitySchemes: objectOf(references.peek(objectOf(references.peek(root.components)).securitySchemes)),
    inputs: (described) => ({
      parameters: readParameters(described, references),
      body: readRequestBody(described, references, isV30),
    }),
    responseContent: (response) => readContent(response.content, references),
    serverUrl: ({ operation, item }) =>
      (operation.servers ?? item.servers) ? readServerUrl([operation, item, root], references) : rootServerUrl(),
  }
}
