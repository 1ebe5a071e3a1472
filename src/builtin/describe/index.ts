import type { ApiTool } from '../../core/source.ts'
import type { JsonObject } from '../../json/value.ts'
import { callToolFor } from '../definitions.ts'
import type { BuiltinOptions } from '../tool.ts'
import { overviewOf } from './overview.ts'
import { partOf } from './part.ts'

const OPERATORS_PART = 'a part of the answer, chosen by the operator'

/** Enough to call a tool and to use its answer, or with `at` one part of that in full. */
export function describe(tool: ApiTool, at: string | undefined, options: BuiltinOptions): JsonObject {
  const { name, api, origin, settings, description } = tool
  const schemas = settings.select ? { ...tool.schemas(), answer: OPERATORS_PART } : tool.schemas()
  if (at) return { name, at, ...partOf(at, description, schemas, options.maxResultSize) }
  const callWith = options.isSearched ? callToolFor(tool) : undefined
  return overviewOf(
    tool,
    { name, api: api.name, method: origin.route?.method, path: origin.route?.path, callWith },
    schemas,
  )
}
