import type { HttpReply } from '../../../base/http.ts'
import type { ToolResult } from '../../../core/result.ts'
import type { JsonObject } from '../../../json/value.ts'
import type { ResultOptions } from './result.ts'
import { toResult } from './schedule.ts'

export type { ResultOptions }
export type ToResult = (reply: HttpReply) => ToolResult | Promise<ToolResult>

export const enveloped = toResult

export function compileStructured({ schema }: { schema: JsonObject }, options: ResultOptions): ToResult {
  const withSchema = { ...options, outputSchema: schema }
  return (reply) => toResult(reply, withSchema)
}
