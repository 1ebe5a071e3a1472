import { waitForTimeSlice } from '../core/caller.ts'
import type { BuiltinTool } from '../core/catalog.ts'
import { jsonResult } from '../core/result.ts'
import type { Definition } from '../core/tool.ts'
import { toWire } from '../json/wire.ts'
import { DESCRIBE } from './definitions.ts'
import { type BuiltinOptions, builtinTool, unknownOperation } from './tool.ts'

const DEFINITION: Definition = {
  name: DESCRIBE,
  description:
    'Gives an operation\'s description, its input schema and the shape of its answer. In a "shape", ? marks an optional field, [x] a list, and {…} an object that "at" opens.',
  inputSchema: {
    type: 'object',
    properties: {
      name: { type: 'string', description: "The operation's name." },
      at: {
        type: 'string',
        maxLength: 1000,
        description: 'One part to give in full, such as requestBody.spec, returns.items or description.',
      },
    },
    required: ['name'],
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
}

export function describeTool(options: BuiltinOptions): BuiltinTool {
  return builtinTool<{ name: string; at?: string }>(DEFINITION, options, {
    async run({ name, at }, call) {
      const { describe } = await import('./describe/index.ts')
      await waitForTimeSlice(call)
      const tool = options.tools.get(name)
      if (!tool || !call.caller.may(tool)) throw unknownOperation(name, options, call)
      return jsonResult(toWire(describe(tool, at?.trim(), options)))
    },
  })
}
