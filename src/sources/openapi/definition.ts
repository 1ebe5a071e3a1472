import { clip } from '../../base/text.ts'
import type { ToolSchemas } from '../../core/source.ts'
import type { Definition } from '../../core/tool.ts'
import type { Operation } from './document/operation.ts'
import { jsonSchemaOf, type Schemas, successesOf } from './schema/schemas.ts'
import { unfoldAnswer } from './schema/unfold.ts'

/** No client passes on more than this. */
const LONGEST_DESCRIPTION = 4096

export function describeOperation({ summary, description, method, path, deprecated }: Operation): string {
  const parts = description.startsWith(summary) ? [description] : [summary, description]
  const text = parts.filter(Boolean).join('\n\n') || `${method} ${path}`
  return clip(deprecated ? `Deprecated. ${text}` : text, LONGEST_DESCRIPTION)
}

/** The schema of an operation's answer, or else its media types. */
export function describeResponse(operation: Operation, { flattener }: Schemas): ToolSchemas['answer'] {
  const [success = operation.responses[0]] = successesOf(operation)
  const schema = jsonSchemaOf(success) ?? success?.content.find(({ type }) => type === '*/*')?.schema
  if (schema !== undefined) return unfoldAnswer(flattener, schema)
  return success?.content.map(({ type }) => type).join(', ') || 'no body is described'
}

/** Any write may destroy something, a POST too, so none is marked as harmless. */
export function annotationsOf(method: string, isReadOnly: boolean): Definition['annotations'] {
  if (isReadOnly) return { readOnlyHint: true }
  return { readOnlyHint: false, destructiveHint: true, idempotentHint: method === 'PUT' || method === 'DELETE' }
}
