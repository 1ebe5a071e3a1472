import { waitForTimeSlice } from '../core/call.ts'
import type { BuiltinTool } from '../core/catalog.ts'
import { jsonResult } from '../core/result.ts'
import type { ApiTool } from '../core/source.ts'
import type { JsonObject } from '../json/value.ts'
import { toWire } from '../json/wire.ts'
import { callToolFor, DESCRIBE_DEFINITION } from './definitions.ts'
import { type BuiltinOptions, builtinTool, unknownOperation } from './tool.ts'

/** Enough to call the tool, and to write a `select` for its answer. */
function describe(tool: ApiTool): JsonObject {
  const { name, description, origin, inputSchema, settings } = tool
  return {
    name,
    method: origin.route?.method,
    path: origin.route?.path,
    callWith: callToolFor(tool),
    description,
    inputSchema,
    returns: settings.select ? 'a part of the answer, chosen by the operator' : tool.describeAnswer(),
  }
}

export function describeTool(options: BuiltinOptions): BuiltinTool {
  return builtinTool<{ name: string }>(DESCRIBE_DEFINITION, options, {
    async run({ name }, call) {
      await waitForTimeSlice(call)
      const tool = options.tools.get(name)
      if (!tool || !call.caller.may(tool)) throw unknownOperation(name, options, call)
      return jsonResult(toWire(describe(tool)))
    },
  })
}
