import type { Definition, Tool } from '../core/tool.ts'
import type { JsonObject } from '../json/value.ts'

export const SEARCH = 'search_tools'
export const DESCRIBE = 'describe_tool'
export const CALL_READ = 'call_read_tool'
export const CALL_WRITE = 'call_write_tool'
export const READ_RESULT = 'read_result'
export const RUN_CODE = 'run_code'

export const DEFAULT_LIMIT = 8
export const MAX_LIMIT = 50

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

const found = {
  type: 'object',
  properties: Object.fromEntries(['name', 'method', 'path', 'summary'].map((key) => [key, { type: 'string' }])),
  required: ['name', 'method', 'path', 'summary'],
}

export const SEARCH_DEFINITION: Definition = {
  name: SEARCH,
  description: `Finds the API's operations for a task, best first. Start here, then use ${DESCRIBE}.`,
  inputSchema: {
    type: 'object',
    properties: {
      query: text('What you want to do, in a few words: the action and the kind of thing.'),
      limit: { type: 'integer', minimum: 1, default: DEFAULT_LIMIT, description: `At most ${MAX_LIMIT} are given.` },
    },
    required: ['query'],
  },
  outputSchema: {
    type: 'object',
    properties: { tools: { type: 'array', items: found }, note: { type: 'string' } },
    required: ['tools'],
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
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
