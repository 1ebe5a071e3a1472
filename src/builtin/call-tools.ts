import { FerruleError } from '../base/error.ts'
import { authorize, previewTool } from '../core/call.ts'
import type { BuiltinTool } from '../core/catalog.ts'
import type { ApiTool } from '../core/source.ts'
import type { CallContext, Definition } from '../core/tool.ts'
import type { JsonObject } from '../json/value.ts'
import { CALL_READ_DEFINITION, CALL_WRITE_DEFINITION, callToolFor } from './definitions.ts'
import { runShortened } from './kept-results.ts'
import { selectOf } from './select.ts'
import { type BuiltinOptions, builtinTool, unknownOperation } from './tool.ts'

interface CallArguments {
  name: string
  arguments?: JsonObject
  select?: string
}

function callTool(definition: Definition, options: BuiltinOptions): BuiltinTool {
  function find(name: string, call: CallContext): ApiTool {
    const tool = options.tools.get(name)
    if (!tool) throw unknownOperation(name, options, call)
    // Someone who may not call a tool is not told what kind it is.
    authorize(tool, call)
    if (callToolFor(tool) === definition.name) return tool
    const kind = tool.isReadOnly ? 'only reads' : 'may change data'
    const message = `"${tool.name}" ${kind}, so nothing was sent. Call it with ${callToolFor(tool)}.`
    throw new FerruleError('invalid_usage', message)
  }

  return builtinTool<CallArguments>(definition, options, {
    preview: ({ name, arguments: args = {} }, call) => previewTool(find(name, call), args, call),
    async run({ name, arguments: args = {}, select: written }, call) {
      const tool = find(name, call)
      return runShortened(tool, args, call, options, { select: await selectOf(written, call) })
    },
  })
}

/** `call_read_tool` and `call_write_tool`. They are apart so that a client can allow the one and ask about the other. */
export function callTools(options: BuiltinOptions): BuiltinTool[] {
  const needed = new Set(Array.from(options.tools.values(), callToolFor))
  return [CALL_READ_DEFINITION, CALL_WRITE_DEFINITION]
    .filter(({ name }) => needed.has(name))
    .map((definition) => callTool(definition, options))
}
