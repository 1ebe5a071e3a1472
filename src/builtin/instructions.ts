// What an agent is told about a server. It names no tool that its caller might not be shown.
import { clip } from '../base/text.ts'
import type { Provider } from '../core/features.ts'
import type { Api } from '../core/source.ts'
import { CALL_READ, CALL_WRITE, DESCRIBE, SEARCH } from './definitions.ts'

const LONGEST_INTRODUCTION = 300
/** An MCP server wrote its instructions for agents, so they are kept whole, within reason. */
const LONGEST_INSTRUCTIONS = 16_000

const SEARCH_GUIDE = `Find an operation with ${SEARCH}, read it with ${DESCRIBE}, then call it with ${CALL_READ} or ${CALL_WRITE}. Pass "select" (JMESPath) to get only the fields that you need.`
const REST_GUIDE =
  'Parameters go under their own names and the body under "requestBody". A failed call gives {status, statusText, headers, data}.'

function introduce({ source: { title, about } }: Api): string {
  const opening = about.split(/\n\s*\n/).find((paragraph) => !paragraph.startsWith('#')) ?? ''
  return clip(`${title}${opening && ': '}${opening}`.replace(/\s+/g, ' '), LONGEST_INTRODUCTION)
}

function restInstructions(apis: readonly Api[], isSearched: boolean, isAlone: boolean): string[] {
  if (isAlone)
    return [
      ...apis.map(introduce),
      isSearched ? SEARCH_GUIDE : 'Each tool is one operation of this REST API.',
      REST_GUIDE,
    ]
  return apis.length > 0
    ? [
        ...apis.map(introduce),
        `For the operations of ${apis.length > 1 ? 'these REST APIs' : 'this REST API'}: ${REST_GUIDE}`,
      ]
    : []
}

/** A restricted server's own instructions may tell of tools that are left out. */
function mcpInstructions({ api: { source }, prefix, isRestricted }: Provider, isAlone: boolean): string {
  const own = isRestricted ? '' : clip(source.about.trim(), LONGEST_INSTRUCTIONS)
  if (isAlone && own && !prefix) return own
  const heading = `${clip(source.title, LONGEST_INTRODUCTION)}${prefix && ` (its tools' names start with "${prefix}")`}`
  return own ? `${heading}:\n${own}` : heading
}

export function instructionsFor(apis: readonly Api[], providers: readonly Provider[], isSearched: boolean): string {
  const rest = restInstructions(
    apis.filter(({ source }) => !source.features),
    isSearched,
    providers.length === 0,
  ).join('\n')
  const guide = isSearched && providers.length > 0 ? SEARCH_GUIDE : ''
  return [guide, rest, ...providers.map((provider) => mcpInstructions(provider, apis.length === 1))]
    .filter(Boolean)
    .join('\n\n')
}
