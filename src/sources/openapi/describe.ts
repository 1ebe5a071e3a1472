import { CALL_READ, CALL_WRITE } from '../../builtin/discovery-definitions.ts'
import type { JsonObject } from '../../json/value.ts'
import { jsonSchemaOf, successesOf } from './schema/schemas.ts'
import { shapeOf } from './schema/shape.ts'
import type { Tool } from './tool.ts'

/** The one of the two call tools that takes this operation. */
export function callerOf(tool: Tool): string {
  return tool.isReadOnly ? CALL_READ : CALL_WRITE
}

function answerOf({ operation, api, settings }: Tool): string {
  if (settings.select) return 'a part of the answer, chosen by the operator'
  const [success = operation.responses[0]] = successesOf(operation)
  const schema = jsonSchemaOf(success)
  if (schema !== undefined) return shapeOf(api.schemas.flattener, schema)
  return success?.content.map(({ type }) => type).join(', ') || 'no body is described'
}

/** What `describe_tool` says: enough to call the operation, and to write a `select` for its answer. */
export function describeTool(tool: Tool): JsonObject {
  const { name, description, operation, signature } = tool
  return {
    name,
    method: operation.method,
    path: operation.path,
    callWith: callerOf(tool),
    description,
    inputSchema: signature.inputSchema,
    returns: answerOf(tool),
  }
}
