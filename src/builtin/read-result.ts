import { FerruleError } from '../base/error.ts'
import { waitForTimeSlice } from '../core/caller.ts'
import type { BuiltinTool } from '../core/catalog.ts'
import type { ToolResult } from '../core/result.ts'
import type { Definition, Shaping } from '../core/tool.ts'
import { toResult } from '../sources/openapi/result/schedule.ts'
import { READ_RESULT } from './definitions.ts'
import { KEPT_MINUTES, keptResult } from './kept-results.ts'
import { selectOf } from './select.ts'
import { type BuiltinOptions, builtinTool } from './tool.ts'

const DEFINITION: Definition = {
  name: READ_RESULT,
  description: 'Reads more of a result that was shortened, without calling the backend again.',
  inputSchema: {
    type: 'object',
    properties: {
      id: { type: 'string', description: "From the result's note." },
      select: { type: 'string', description: 'A JMESPath expression over the whole data.' },
    },
    required: ['id'],
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
}

const NOT_KEPT = `No result is kept for you under this id. One lasts ${KEPT_MINUTES} minutes, or until newer ones need its room (max_kept_size). Make a read again; before you repeat a write, check what it did.`

/** A kept result can be deeper than the answer that it was selected from. */
const RESULT_OPTIONS = { isReadOnly: true, maxJsonDepth: 1000 }

/** Selects from and shortens JSON as if a backend had answered with it, and so on another thread if it is large. */
export async function reshapeJson(body: Buffer, shaping: Shaping): Promise<ToolResult> {
  const reply = { status: 200, statusText: 'OK', headers: { 'content-type': 'application/json' }, body }
  return { ...(await toResult(reply, RESULT_OPTIONS, shaping)), status: undefined }
}

export function readResultTool(options: BuiltinOptions): BuiltinTool {
  return builtinTool<{ id: string; select?: string }>(DEFINITION, options, {
    async run({ id, select: written }, call) {
      const select = await selectOf(written, call)
      await waitForTimeSlice(call)
      const body = keptResult(id.trim(), call, options)
      if (!body) throw new FerruleError('invalid_usage', NOT_KEPT)
      return reshapeJson(body, { select, maxSize: options.maxResultSize })
    },
  })
}
