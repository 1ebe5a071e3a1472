import { clip } from '../base/text.ts'
import type { Api } from '../sources/openapi/api.ts'
import { CALL_READ, CALL_WRITE, DESCRIBE, SEARCH } from './discovery-definitions.ts'

const LONGEST_INTRODUCTION = 300

function introduce({ description: { title, about } }: Api): string {
  const opening = about.split(/\n\s*\n/).find((paragraph) => !paragraph.startsWith('#')) ?? ''
  return clip(`${title}${opening && ': '}${opening}`.replace(/\s+/g, ' '), LONGEST_INTRODUCTION)
}

/** What an agent is told about a server, in a few lines. They name no tool that its caller might not be shown. */
export function instructionsFor(apis: readonly Api[], isSearch: boolean): string {
  const guide = isSearch
    ? `Find an operation with ${SEARCH}, read it with ${DESCRIBE}, then call it with ${CALL_READ} or ${CALL_WRITE}. Pass "select" (JMESPath) to get only the fields that you need.`
    : 'Each tool is one operation of this REST API.'
  const common =
    'Parameters go under their own names and the body under "requestBody". A failed call gives {status, statusText, headers, data}.'
  return [...apis.map(introduce), guide, common].join('\n')
}
