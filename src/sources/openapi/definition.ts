import { clip } from '../../base/text.ts'
import type { JsonObject } from '../../json/value.ts'
import type { Operation } from './document/operation.ts'

/** A tool as `tools/list` shows it. */
export interface Definition {
  name: string
  description: string
  inputSchema: JsonObject
  outputSchema?: JsonObject
  annotations: { readOnlyHint: boolean; destructiveHint?: boolean; idempotentHint?: boolean; openWorldHint?: boolean }
}

/** No client passes on more than this. */
const LONGEST_DESCRIPTION = 4096
const LONGEST_SUMMARY = 140

export function describeOperation({ summary, description, method, path, deprecated }: Operation): string {
  const parts = description.startsWith(summary) ? [description] : [summary, description]
  const text = parts.filter(Boolean).join('\n\n') || `${method} ${path}`
  return clip(deprecated ? `Deprecated. ${text}` : text, LONGEST_DESCRIPTION)
}

export function firstLine(description: string): string {
  return clip(description.trimStart().split(/[\r\n]/, 1)[0] ?? '', LONGEST_SUMMARY)
}

/** Any write may destroy something, a POST too, so none is marked as harmless. */
export function annotationsOf(method: string, isReadOnly: boolean): Definition['annotations'] {
  if (isReadOnly) return { readOnlyHint: true }
  return { readOnlyHint: false, destructiveHint: true, idempotentHint: method === 'PUT' || method === 'DELETE' }
}
