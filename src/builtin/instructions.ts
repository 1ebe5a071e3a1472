// What an agent is told about a server. It names no tool that its caller might not be shown.
import { clip } from '../base/text.ts'
import type { Provider } from '../core/features.ts'
import type { Api } from '../core/source.ts'
import type { Tool } from '../core/tool.ts'
import { CALL_READ, CALL_WRITE, DESCRIBE, RUN_CODE, SEARCH } from './definitions.ts'

const LONGEST_INTRODUCTION = 300
/** An MCP server wrote its instructions for agents, so they are kept whole, within reason. */
const LONGEST_INSTRUCTIONS = 16_000

const CODE_GUIDE = `For a job of many calls, write one script for ${RUN_CODE}.`
const REST_GUIDE =
  'Parameters go under their own names and the body under "requestBody". A failed call gives {status, statusText, headers, data}.'

function searchGuide(listed: readonly string[]): string {
  if (!listed.includes(SEARCH)) return ''
  const callers = [CALL_READ, CALL_WRITE].filter((name) => listed.includes(name)).join(' or ')
  return `Find an operation with ${SEARCH}, read it with ${DESCRIBE}, then call it with ${callers}. Pass "select" (JMESPath) to get only the fields that you need.`
}

function introduce({ source: { title, about } }: Api): string {
  const opening = about.split(/\n\s*\n/).find((paragraph) => !paragraph.startsWith('#')) ?? ''
  return clip(`${title}${opening && ': '}${opening}`.replace(/\s+/g, ' '), LONGEST_INTRODUCTION)
}

function restInstructions(apis: readonly Api[], guide: string, isAlone: boolean): string[] {
  if (isAlone) return [...apis.map(introduce), guide || 'Each tool is one operation of this REST API.', REST_GUIDE]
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

export function instructionsFor(
  apis: readonly Api[],
  providers: readonly Provider[],
  builtins: readonly Tool[],
): string {
  const listed = builtins.map(({ name }) => name)
  const guide = searchGuide(listed)
  const rest = restInstructions(
    apis.filter(({ source }) => !source.features),
    guide,
    providers.length === 0,
  ).join('\n')
  return [
    providers.length > 0 && guide,
    rest,
    ...providers.map((provider) => mcpInstructions(provider, apis.length === 1)),
    listed.includes(RUN_CODE) && CODE_GUIDE,
  ]
    .filter(Boolean)
    .join('\n\n')
}
