/** What the admin listener and the page say to each other. Users' JSON travels as text, so long numbers stay exact. */

export interface ServerView {
  name: string
  title: string
  path: string
  /** Absent unless the gateway listens on a port. */
  url?: string
  toolCount: number
  isSearched: boolean
  access: 'open' | 'key' | 'oauth'
  /** The caller's headers that the config puts into requests. */
  callerHeaders: string[]
}

export interface Overview {
  version: string
  startedAt: number
  lastReload?: { at: number; problems: string[] }
  servers: ServerView[]
}

export interface ToolRow {
  name: string
  summary: string
  /** Absent for the four search tools. */
  route?: { method: string; path: string }
  tags: string[]
}

export interface ToolView extends ToolRow {
  description: string
  isReadOnly: boolean
  scopes: readonly string[]
  api?: string
  operationId?: string
  /** The tool through which agents call it, where it is not listed itself. */
  via?: string
  /** As `tools/list` has it. */
  definition: string
  size: number
}

export interface Finding {
  severity: 'error' | 'warning'
  occurrences: { message: string; place?: string }[]
}

export interface Report {
  listSize: number
  largest: { name: string; size: number }[]
  apis: {
    name: string
    title: string
    document: string
    version: string
    operationCount: number
    findings: Finding[]
  }[]
}

export interface Attempt {
  server: string
  tool: string
  arguments: string
  headers?: Record<string, string>
  /** A write is sent only with this. */
  isConfirmed?: boolean
}

export interface HttpView {
  headers: [name: string, value: string][]
  size: number
  /** Absent where the body is not UTF-8. */
  text?: string
}

export interface Exchange {
  request: HttpView & { method: string; url: string; curl: string }
  reply?: HttpView & { status: number; statusText: string }
}

export interface Transcript {
  /** The MCP call. */
  message: string
  /** More than one after a redirect or a retry. */
  exchanges: Exchange[]
  /** Why a preview has no request. */
  problem?: string
  needsConfirmation?: boolean
  /** Absent for a preview. `hadSecret` says that an agent would see a secret where this has a mask. */
  answer?: { message: string; milliseconds: number; hadSecret: boolean }
}

export interface CallRow {
  id: number
  at: number
  server: string
  caller?: string
  tool?: string
  outcome: string
  status?: number
  milliseconds: number
}

export interface Period {
  start: number
  calls: number
  errors: number
  totalMs: number
  slowestMs: number
}

export interface TrafficView {
  periodMs: number
  /** Oldest first; the last is still running. */
  periods: Period[]
  /** Newest first. */
  calls: CallRow[]
  failures: CallRow[]
}
