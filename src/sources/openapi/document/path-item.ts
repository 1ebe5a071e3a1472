import { FerruleError, messageOf } from '../../../base/error.ts'
import { isToken } from '../../../base/http.ts'
import { isObject, type JsonObject, objectOf, stringOf } from '../../../json/value.ts'
import type { Warn } from './diagnostics.ts'
import { type Described, type Dialect, flagOf } from './dialect.ts'
import type { Operation, Response, Route } from './operation.ts'
import { isSendable, mergeParameters } from './parameter.ts'
import { reconcilePath } from './path-template.ts'
import type { References } from './references.ts'
import { readRequirements } from './security.ts'

const METHOD = /^(get|put|post|delete|options|head|patch|trace|query)$/i

export interface Reading {
  root: JsonObject
  dialect: Dialect
  references: References
  /** The absolute form of a server's URL, if it has one. */
  absoluteUrl(serverUrl: string): string | undefined
  /** The name under which a security requirement's scheme is configured. */
  schemeName(written: string): string
}

/** The methods of a path item with their operation objects. One under a key that is no method is `misplaced`. */
export function operationsOf(item: JsonObject, misplaced: (key: string) => void): [method: string, node: unknown][] {
  const operations: [string, unknown][] = []
  for (const key of Object.keys(item)) {
    if (METHOD.test(key)) operations.push([key.toUpperCase(), item[key]])
    else if (!key.startsWith('x-') && (key === 'responses' || objectOf(item[key]).responses)) misplaced(key)
  }
  return operations.concat(Object.entries(objectOf(item.additionalOperations)))
}

function readResponses({ operation, warn }: Described, { dialect, references }: Reading): Response[] {
  const responses = objectOf(references.peek(operation.responses))
  return Object.keys(responses)
    .filter((status) => /^(2(\d\d|XX)|default)$/i.test(status))
    .map((status) => {
      let content: Response['content'] = []
      try {
        content = dialect.responseContent(references.resolve(responses[status]), operation)
      } catch (error) {
        warn(`Response ${status} is ignored. ${messageOf(error)}`, responses[status])
      }
      return { status: status.toUpperCase(), content }
    })
}

function textOf(value: unknown): string {
  return typeof value === 'number' ? String(value) : (stringOf(value)?.trim() ?? '')
}

/** Throws when the document leaves the request unclear. */
export function readOperation(route: Route, item: JsonObject, node: unknown, reading: Reading, warn: Warn): Operation {
  const { dialect, references, root } = reading
  if (!isObject(node)) {
    throw new FerruleError('invalid_document', 'It must be an object, with at least its "responses".')
  }
  if (!isToken(route.method) || route.method === 'CONNECT') {
    throw new FerruleError('invalid_document', 'Its method cannot be sent. Correct it.')
  }
  const operation = references.resolve(node)
  const described = { item, operation, parameters: mergeParameters(item, operation, references, warn), warn }
  const { parameters: declared, body } = dialect.inputs(described)
  const sendable = declared.filter((parameter) => isSendable(parameter, warn))
  const { path, parameters } = reconcilePath(route, sendable, warn)
  return {
    method: route.method,
    path,
    spanning: parameters.filter(({ spansSegments }) => spansSegments).map(({ name }) => name),
    id: textOf(operation.operationId) || undefined,
    summary: textOf(operation.summary ?? item.summary),
    description: textOf(references.peek(operation.description ?? item.description)),
    tags: (Array.isArray(operation.tags) ? operation.tags : [operation.tags]).map(textOf).filter(Boolean),
    deprecated: flagOf(operation.deprecated) ?? false,
    parameters,
    body,
    responses: readResponses(described, reading),
    serverUrl: reading.absoluteUrl(dialect.serverUrl(described)),
    security: readRequirements(references.follow(operation.security ?? root.security), reading.schemeName),
    node,
    pathItem: item,
  }
}
