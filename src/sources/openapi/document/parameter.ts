import { FerruleError } from '../../../base/error.ts'
import { CONNECTION_HEADERS, isToken } from '../../../base/http.ts'
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../../json/value.ts'
import type { Warn } from './diagnostics.ts'
import { flagOf } from './dialect.ts'
import type { Location, Parameter, Serialization, Style } from './operation.ts'
import type { References } from './references.ts'

/** The styles that each location takes, its default first. */
const STYLES: Record<Location, readonly [Style, ...Style[]]> = {
  path: ['simple', 'label', 'matrix'],
  query: ['form', 'spaceDelimited', 'pipeDelimited', 'deepObject'],
  querystring: ['form'],
  header: ['simple'],
  cookie: ['form', 'cookie'],
}

/** An operation's parameters override its path item's by name and location. */
export function mergeParameters(
  item: JsonObject,
  operation: JsonObject,
  references: References,
  warn: Warn,
): JsonObject[] {
  const merged = new Map<string, JsonObject>()
  for (const list of [references.follow(item.parameters), references.follow(operation.parameters)]) {
    if (list != null && !Array.isArray(list) && Object.keys(list).length > 0) {
      throw new FerruleError('invalid_document', '"parameters" must be a list. Put a dash before each one.')
    }
    for (const entry of arrayOf(list)) {
      const parameter = references.resolve(entry)
      const name = String(parameter.name ?? '')
      if (name === '' && parameter.in !== 'body' && !flagOf(parameter.required) && parameter.in) {
        warn('An optional parameter has no name, so it is left out. Give it one.', parameter)
        continue
      }
      merged.set(`${parameter.in} ${parameter.in === 'header' ? name.toLowerCase() : name}`, parameter)
    }
  }
  return [...merged.values()]
}

/** `explode` defaults to true for the `form` and `cookie` styles alone (OpenAPI 3.2, Parameter Object). */
export function readSerialization(node: JsonObject, location: Location, warn: Warn): Serialization {
  const styles = STYLES[location]
  const style = styles.find((known) => known === node.style) ?? styles[0]
  if (node.style != null && node.style !== style) {
    warn(`The style "${node.style}" does not apply in the ${location}, so "${style}" is used. Correct it.`, node)
  }
  return {
    style,
    explode: flagOf(node.explode) ?? (style === 'form' || style === 'cookie'),
    allowReserved: flagOf(node.allowReserved) ?? false,
  }
}

export function parameterName({ name }: JsonObject): string {
  if (name != null && name !== '' && typeof name !== 'object') return String(name)
  throw new FerruleError('invalid_document', 'A parameter has no name. Give it one.')
}

/**
 * Whether a pattern spells out a path, as `sites/[^/]+` does. A slash in a class, in a negative lookaround or around
 * a JavaScript literal is none of its own, and an ARN or a URL is one segment for all its slashes.
 */
function hasLiteralSlash(pattern: unknown): boolean {
  if (typeof pattern !== 'string' || !pattern.includes('/') || /arn:|:\\?\/\\?\//.test(pattern)) return false
  const inner = /^\/(.+)\/[a-z]*$/s.exec(pattern)?.[1] ?? pattern
  const withoutClasses = inner.replace(/\\([^/])|\[(?:\\.|[^\]\\])*\]/gs, '')
  return withoutClasses.replace(/\(\?<?![^)]*\)/g, '').includes('/')
}

/** Reads what every version says of a parameter in the same way. */
export function readParameter(node: JsonObject, warn: Warn, references?: References): Parameter {
  const name = parameterName(node)
  const location = String(node.in).toLowerCase() as Location
  if (!Object.hasOwn(STYLES, location)) {
    const message = `The parameter "${name}" is "in: ${node.in}". Use path, query, header or cookie, or a requestBody.`
    throw new FerruleError('invalid_document', message)
  }
  const { style, explode, allowReserved } = readSerialization(node, location, warn)
  const skipsEncoding = location === 'path' && flagOf(node['x-ms-skip-url-encoding']) === true
  // Swagger 2.0 writes the schema's keywords on the parameter itself, and so do some OpenAPI 3 documents.
  const schema = node.schema ?? node
  return {
    name,
    in: location,
    required: flagOf(node.required) ?? location === 'path',
    description: stringOf(node.description),
    deprecated: flagOf(node.deprecated),
    allowEmptyValue: location === 'query' && flagOf(node.allowEmptyValue),
    schema,
    style,
    explode,
    allowReserved: allowReserved || skipsEncoding,
    spansSegments:
      skipsEncoding || (location === 'path' && hasLiteralSlash(objectOf(references?.peek(schema)).pattern)),
  }
}

/** The HTTP client writes some headers itself, and others cannot be written at all. */
export function isSendable({ name, in: location, required }: Parameter, warn: Warn): boolean {
  if (location !== 'header') return true
  const lower = name.toLowerCase()
  if (CONNECTION_HEADERS.has(lower) || lower === 'host' || lower === 'accept-encoding') return false
  if (isToken(name)) return true
  const message = `"${name}" is not a valid header name, so it cannot be sent. Correct it.`
  if (required) throw new FerruleError('invalid_document', message)
  warn(message)
  return false
}
