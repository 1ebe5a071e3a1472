import { LRUCache } from 'lru-cache'
import { FerruleError } from '../base/error.ts'
import { remember } from '../base/lazy.ts'
import { authorize, previewTool, runTool, waitForTimeSlice } from '../core/call.ts'
import type { BuiltinTool } from '../core/catalog.ts'
import type { ApiTool } from '../core/source.ts'
import type { CallContext, Definition } from '../core/tool.ts'
import type { Select } from '../json/select/index.ts'
import type { JsonObject } from '../json/value.ts'
import { CALL_READ_DEFINITION, CALL_WRITE_DEFINITION, callToolFor } from './definitions.ts'
import { type BuiltinOptions, builtinTool, unknownOperation } from './tool.ts'

interface CallArguments {
  name: string
  arguments?: JsonObject
  select?: string
}

const selects = new LRUCache<string, Select>({ max: 200 })

async function compile(expression: string, call: CallContext): Promise<Select> {
  const { compileSelect } = await import('../json/select/index.ts')
  await waitForTimeSlice(call)
  return remember(selects, expression, () => compileSelect(expression))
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
      const expression = written?.trim()
      const select = expression ? (selects.get(expression) ?? (await compile(expression, call))) : undefined
      call.shaping = { select, maxSize: tool.isReadOnly ? options.maxResultSize : undefined }
      return runTool(tool, args, call)
    },
  })
}

/** `call_read_tool` and `call_write_tool`. They are apart so that a client can allow the one and ask about the other. */
export function callTools(options: BuiltinOptions): BuiltinTool[] {
  return [CALL_READ_DEFINITION, CALL_WRITE_DEFINITION].map((definition) => callTool(definition, options))
}
