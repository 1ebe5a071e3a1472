import { lazy } from '../base/lazy.ts'
import { waitForTimeSlice } from '../core/call.ts'
import type { BuiltinTool } from '../core/catalog.ts'
import { structuredResult } from '../core/result.ts'
import { type ApiTool, firstLine, type Searchable } from '../core/source.ts'
import { escapeWire, toWire } from '../json/wire.ts'
import { DEFAULT_LIMIT, MAX_LIMIT, SEARCH_DEFINITION } from './definitions.ts'
import { type BuiltinOptions, builtinTool } from './tool.ts'

const NOTHING_MATCHED = 'Nothing matched. Try other words for the action and the kind of thing.'

/** Made one at a time, so that reading their schemas is paced along with the indexing. */
function* entriesOf(tools: Iterable<ApiTool>): Generator<Searchable & { tool: ApiTool }> {
  for (const tool of tools) {
    const searchable = tool.unlessBroken(() => tool.searchable())
    const { description } = tool.settings
    const ownTexts = description === undefined ? {} : { summary: firstLine(description), description }
    if (searchable) yield { ...searchable, ...ownTexts, tool }
  }
}

export function searchTool(options: BuiltinOptions): BuiltinTool {
  const index = lazy(async () => {
    const { buildSearchIndex } = await import('./search/index.ts')
    return buildSearchIndex(entriesOf(options.tools.values()))
  })
  return builtinTool<{ query: string; limit?: number }>(SEARCH_DEFINITION, options, {
    warmUp: index,
    async run({ query, limit = DEFAULT_LIMIT }, call) {
      const ready = await index()
      await waitForTimeSlice(call)
      const found = ready.search(query, Math.min(Number(limit), MAX_LIMIT), ({ tool }) => call.caller.may(tool))
      const tools = found.map(({ name, method, path, tool }) => ({
        name,
        method,
        path,
        summary: firstLine(tool.description),
      }))
      const json = toWire({ tools, note: tools.length === 0 ? NOTHING_MATCHED : undefined })
      return structuredResult(json, escapeWire(json))
    },
  })
}
