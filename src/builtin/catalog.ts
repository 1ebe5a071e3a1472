import { forEachPaced } from '../base/pace.ts'
import { clip } from '../base/text.ts'
import type { RuleConfig } from '../config/rules.ts'
import { Catalog } from '../core/catalog.ts'
import { type Selection, type SelectionOptions, selectTools } from '../core/selection.ts'
import type { Api, ApiTool } from '../core/source.ts'
import { toWire } from '../json/wire.ts'
import { callTools } from './call-tools.ts'
import { CALL_READ, CALL_WRITE, DESCRIBE, SEARCH } from './definitions.ts'
import { describeTool } from './describe-tool.ts'
import { searchTool } from './search-tool.ts'

/** The part of a server's config that decides its catalog. */
interface CatalogConfig extends Selection {
  rules: readonly RuleConfig[]
  approve_writes: boolean
  discovery: 'auto' | 'list' | 'search'
  instructions?: string
  max_result_size: number
}

const MOST_LISTED = { tools: 100, bytes: 200_000 }
const LONGEST_INTRODUCTION = 300

async function isTooLargeToList(tools: ReadonlyMap<string, ApiTool>): Promise<boolean> {
  if (tools.size > MOST_LISTED.tools) return true
  let bytes = 0
  await forEachPaced(tools.values(), (tool) => {
    if (bytes > MOST_LISTED.bytes) return
    bytes += tool.unlessBroken(() => toWire([tool.description, tool.inputSchema]).length) ?? 0
  })
  return bytes > MOST_LISTED.bytes
}

function introduce({ source: { title, about } }: Api): string {
  const opening = about.split(/\n\s*\n/).find((paragraph) => !paragraph.startsWith('#')) ?? ''
  return clip(`${title}${opening && ': '}${opening}`.replace(/\s+/g, ' '), LONGEST_INTRODUCTION)
}

/** What an agent is told about a server, in a few lines. They name no tool that its caller might not be shown. */
function instructionsFor(apis: readonly Api[], isSearched: boolean): string {
  const guide = isSearched
    ? `Find an operation with ${SEARCH}, read it with ${DESCRIBE}, then call it with ${CALL_READ} or ${CALL_WRITE}. Pass "select" (JMESPath) to get only the fields that you need.`
    : 'Each tool is one operation of this REST API.'
  const common =
    'Parameters go under their own names and the body under "requestBody". A failed call gives {status, statusText, headers, data}.'
  return [...apis.map(introduce), guide, common].join('\n')
}

/** A server's catalog: the tools that its config selects, and those of the gateway's own that they need. */
export async function buildCatalog(
  config: CatalogConfig,
  apis: readonly Api[],
  maxJsonDepth: number,
  selectionOptions: SelectionOptions,
): Promise<Catalog> {
  const hasRules = config.rules.length > 0 || config.approve_writes
  const rules = hasRules
    ? await (await import('../rules/rule-set.ts')).compileRules(config, selectionOptions.errorAt)
    : undefined
  const tools = await selectTools(config, apis, { ...selectionOptions, rules })
  const isSearched = config.discovery === 'auto' ? await isTooLargeToList(tools) : config.discovery === 'search'
  const options = { tools, maxResultSize: config.max_result_size, maxJsonDepth }
  const builtins = isSearched ? [searchTool(options), describeTool(options), ...callTools(options)] : []
  const instructions = config.instructions ?? instructionsFor(apis, isSearched)
  return new Catalog({ apis, tools, builtins, isSearched, instructions })
}
