import { FerruleError } from '../base/error.ts'
import { lazy } from '../base/lazy.ts'
import { clip } from '../base/text.ts'
import type { Caller } from '../core/caller.ts'
import { waitForTimeSlice } from '../core/caller.ts'
import type { BuiltinTool } from '../core/catalog.ts'
import { structuredResult } from '../core/result.ts'
import { type ApiTool, firstLine } from '../core/source.ts'
import type { Definition } from '../core/tool.ts'
import { escapeWire, toWire } from '../json/wire.ts'
import { DESCRIBE, SEARCH } from './definitions.ts'
import type { Entry } from './search/index.ts'
import { type BuiltinOptions, builtinTool } from './tool.ts'

export const DEFAULT_LIMIT = 5
const MAX_LIMIT = 50
const LONGEST_SUMMARY = 100
const NOTHING_MATCHED = 'Nothing matched. Try other words for the action and the kind of thing.'

const hit = {
  type: 'object',
  properties: Object.fromEntries(['name', 'api', 'method', 'path', 'summary'].map((key) => [key, { type: 'string' }])),
  required: ['name', 'api', 'summary'],
}

const DEFINITION: Definition = {
  name: SEARCH,
  description: `Finds the operations for a task, best first. Start here, then use ${DESCRIBE}.`,
  inputSchema: {
    type: 'object',
    properties: {
      query: { type: 'string', description: 'What you want to do, in a few words: the action and the kind of thing.' },
      api: { type: 'string', description: 'Searches this API alone, as a hit names it.' },
      limit: { type: 'integer', minimum: 1, default: DEFAULT_LIMIT, description: `At most ${MAX_LIMIT} are given.` },
    },
    required: ['query'],
  },
  outputSchema: {
    type: 'object',
    properties: { tools: { type: 'array', items: hit }, note: { type: 'string' } },
    required: ['tools'],
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
}

/** Made one at a time, so that reading their schemas is paced along with the indexing. */
function* entriesOf(tools: Iterable<ApiTool>): Generator<Entry & { tool: ApiTool }> {
  for (const tool of tools) {
    const searchable = tool.unlessBroken(() => tool.searchable())
    if (!searchable) continue
    const { description, keywords = [] } = tool.settings
    const ownTexts = description === undefined ? {} : { summary: firstLine(description), description }
    const api = { name: tool.api.name, title: tool.api.source.title }
    yield { ...searchable, ...ownTexts, id: tool.origin.id, api, keywords, isReadOnly: tool.isReadOnly, tool }
  }
}

/** The API that an agent means. One whose tools are all hidden from the caller is treated as if it did not exist. */
function apiNamed(written: string, { tools }: Pick<BuiltinOptions, 'tools'>, caller: Caller): string {
  const names = new Set<string>()
  for (const tool of tools.values()) if (!names.has(tool.api.name) && caller.may(tool)) names.add(tool.api.name)
  const name = names.has(written) ? written : [...names].find((other) => other.toLowerCase() === written.toLowerCase())
  if (name !== undefined) return name
  const remedy = names.size > 0 ? `Leave "api" out, or use one of: ${[...names].join(', ')}.` : 'Leave "api" out.'
  throw new FerruleError('invalid_usage', `There is no API named ${JSON.stringify(clip(written, 80))}. ${remedy}`)
}

export function searchTool(options: Pick<BuiltinOptions, 'tools' | 'limits'>): BuiltinTool {
  const index = lazy(async () => {
    const { buildSearchIndex } = await import('./search/index.ts')
    return buildSearchIndex(entriesOf(options.tools.values()))
  })
  return builtinTool<{ query: string; api?: string; limit?: number }>(DEFINITION, options, {
    warmUp: index,
    async run({ query, api, limit = DEFAULT_LIMIT }, call) {
      const ready = await index()
      await waitForTimeSlice(call)
      const only = api ? apiNamed(api, options, call.caller) : undefined
      const found = ready.search(
        query,
        Math.min(Number(limit), MAX_LIMIT),
        ({ tool }) => (only === undefined || tool.api.name === only) && call.caller.may(tool),
      )
      const tools = found.map(({ tool }) => ({
        name: tool.name,
        api: tool.api.name,
        method: tool.origin.route?.method,
        path: tool.origin.route?.path,
        summary: clip(firstLine(tool.description), LONGEST_SUMMARY),
      }))
      const json = toWire({ tools, note: tools.length === 0 ? NOTHING_MATCHED : undefined })
      return structuredResult(json, escapeWire(json))
    },
  })
}
