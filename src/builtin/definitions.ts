import type { Definition, Tool } from '../core/tool.ts'
import type { JsonObject } from '../json/value.ts'

export const SEARCH = 'search_tools'
export const DESCRIBE = 'describe_tool'
export const CALL_READ = 'call_read_tool'
export const CALL_WRITE = 'call_write_tool'
export const READ_RESULT = 'read_result'
export const RUN_CODE = 'run_code'

const text = (description: string): JsonObject => ({ type: 'string', description })
const name = text(`A name from ${SEARCH}.`)

const callInput = {
  type: 'object',
  properties: {
    name,
    arguments: {
      type: 'object',
      additionalProperties: true,
      description: `As the input schema from ${DESCRIBE} has them.`,
    },
    select: text("A JMESPath expression over the answer's data: items[?state == 'open' && size > `5`].{id: id}"),
  },
  required: ['name'],
}

export const CALL_READ_DEFINITION: Definition = {
  name: CALL_READ,
  description:
    'Calls a read-only operation. Gives {status, statusText, headers, data}. A long answer is shortened, so select what you need.',
  inputSchema: callInput,
  annotations: { readOnlyHint: true },
}

export const CALL_WRITE_DEFINITION: Definition = {
  name: CALL_WRITE,
  description:
    'Calls an operation that creates, changes or deletes something. Gives {status, statusText, headers, data}.',
  inputSchema: callInput,
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false },
}

/** The one of the two call tools that takes this tool. */
export function callToolFor({ isReadOnly }: Tool): string {
  return isReadOnly ? CALL_READ : CALL_WRITE
}
