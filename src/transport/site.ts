import type { Gate } from '../access/gate.ts'
import type { McpServer } from '../mcp/line.ts'
import type { Telemetry } from '../mcp/telemetry.ts'

/** One server as clients reach it. */
export interface Endpoint {
  path: string
  server: McpServer
  gate: Gate
  /** Every scope that one of its tools needs. */
  scopes: readonly string[]
}

/** All that is served at one moment. A reload makes another. */
export interface Site {
  /** By path. */
  endpoints: ReadonlyMap<string, Endpoint>
  listen: { host: string; public_url?: string; allowed_origins: readonly string[] }
  limits: {
    max_request_size: number
    max_total_request_size: number
    max_unread_size: number
    max_json_depth: number
    max_streams: number
    max_connections: number
    request_timeout: number
  }
  telemetry: Telemetry
}
