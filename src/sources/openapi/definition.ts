import { clip } from '../../base/text.ts'
import type { Definition } from '../../core/tool.ts'
import type { Operation } from './document/operation.ts'
import { jsonSchemaOf, type Schemas, successesOf } from './schema/schemas.ts'
import { shapeOf } from './schema/shape.ts'

/** No client passes on more than this. */
const LONGEST_DESCRIPTION = 4096

export function describeOperation({ summary, description, method, path, deprecated }: Operation): string {
  const parts = description.startsWith(summary) ? [description] : [summary, description]
  const text = parts.filter(Boolean).join('\n\n') || `${method} ${path}`
  return clip(deprecated ? `Deprecated. ${text}` : text, LONGEST_DESCRIPTION)
}

/** The shape of an operation's answer, or its media types: enough to write a `select` for it. */
export function describeResponse(operation: Operation, { flattener }: Schemas): string {
  const [success = operation.responses[0]] = successesOf(operation)
  const schema = jsonSchemaOf(success)
  if (schema !== undefined) return shapeOf(flattener, schema)
  return success?.content.map(({ type }) => type).join(', ') || 'no body is described'
}

/** Any write may destroy something, a POST too, so none is marked as harmless. */
export function annotationsOf(method: string, isReadOnly: boolean): Definition['annotations'] {
  if (isReadOnly) return { readOnlyHint: true }
  return { readOnlyHint: false, destructiveHint: true, idempotentHint: method === 'PUT' || method === 'DELETE' }
}
