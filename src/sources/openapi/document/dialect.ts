import type { JsonObject } from '../../../json/value.ts'
import type { Warn } from './diagnostics.ts'
import type { Media, Parameter, RequestBody } from './operation.ts'

/** The objects that describe one operation, with its parameters resolved and those of its path item merged in. */
export interface Described {
  item: JsonObject
  operation: JsonObject
  parameters: JsonObject[]
  warn: Warn
}

/** All that differs between Swagger 2.0 and OpenAPI 3. */
export interface Dialect {
  securitySchemes: JsonObject
  inputs(described: Described): { parameters: Parameter[]; body?: RequestBody }
  responseContent(response: JsonObject, operation: JsonObject): Media[]
  /** It may be relative to the document. */
  serverUrl(described: Described): string
}

/** Real documents quote their booleans now and then, and YAML 1.1 had `yes` and `no` for them. */
export function flagOf(value: unknown): boolean | undefined {
  if (typeof value !== 'string') return typeof value === 'boolean' ? value : undefined
  if (/^(true|yes|on)$/i.test(value)) return true
  return /^(false|no|off)$/i.test(value) ? false : undefined
}
