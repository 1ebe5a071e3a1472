import { arrayOf, isObject, type JsonObject, objectOf, ownValue, stringOf } from '../base/json.ts'
import type { Warn } from './diagnostics.ts'
import { type Described, type Dialect, flagOf } from './dialect.ts'
import type { Encoding, Media, Parameter, RequestBody } from './operation.ts'
import { readParameter, readSerialization, TEMPLATE_VARIABLE } from './parameter.ts'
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

function readContent(content: unknown, references: References, warn: Warn = () => {}): Media[] {
  return Object.entries(objectOf(content)).map(([type, entry]) => {
    const { schema, itemSchema, encoding } = references.resolve(entry)
    const encodings = Object.entries(objectOf(encoding))
    return {
      type,
      schema: schema ?? (itemSchema === undefined ? undefined : { type: 'array', items: itemSchema }),
      encoding: new Map(encodings.map(([name, node]) => [name, readEncoding(objectOf(node), warn)])),
    }
  })
}

function readParameters({ parameters, warn }: Described, references: References): Parameter[] {
  return parameters.flatMap((node) => {
    const parameter = readParameter(node, warn)
    if (parameter.in === 'header' && IGNORED_HEADERS.test(parameter.name)) {
      if (/^authorization$/i.test(parameter.name)) {
        warn('OpenAPI ignores an Authorization parameter. Send it through "credentials" or "headers".', node)
      }
      return []
    }
    const [content] = readContent(node.content, references, warn)
    return [content ? { ...parameter, content, schema: content.schema } : parameter]
  })
}

function readBody({ operation, warn }: Described, references: References): RequestBody | undefined {
  if (!isObject(operation.requestBody)) return undefined
  const node = references.resolve(operation.requestBody)
  const content = readContent(node.content, references, warn)
  if (content.length > 0) {
    return { required: flagOf(node.required) ?? false, description: stringOf(node.description), content }
  }
  warn('The requestBody has no content, so no body is sent. Give it a media type.', operation.requestBody)
  return undefined
}

/** The first server of the innermost level that has one, with its variables at their defaults. */
function readServerUrl(levels: JsonObject[]): string {
  const server = objectOf(levels.map((level) => arrayOf(level.servers)[0]).find(Boolean))
  return (stringOf(server.url) ?? '/').trim().replace(TEMPLATE_VARIABLE, (whole, name: string) => {
    const variable = objectOf(ownValue(objectOf(server.variables), name))
    return String(variable.default ?? arrayOf(variable.enum)[0] ?? whole)
  })
}

export function openApi3(root: JsonObject, references: References): Dialect {
  return {
    securitySchemes: objectOf(objectOf(root.components).securitySchemes),
    inputs: (described) => ({
      parameters: readParameters(described, references),
      body: readBody(described, references),
    }),
    responseContent: (response) => readContent(response.content, references),
    serverUrl: ({ operation, item }) => readServerUrl([operation, item, root]),
  }
}
