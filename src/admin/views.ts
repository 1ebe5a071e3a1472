/** What the admin listener and the page say to each other. Users' JSON travels as text, so long numbers stay exact. */

import type { Reason } from '../core/reason.ts'

/** How a caller is admitted. */
export type AccessMethod = 'open' | 'key' | 'oauth' | 'sign_in'

export interface ServerView {
  name: string
  title: string
  path: string
  /** Absent unless the gateway listens on a port. */
  url?: string
  toolCount: number
  isSearched: boolean
  accessMethods: AccessMethod[]
  /** Whether it passes on resources or prompts. */
  hasResources: boolean
  /** The caller's headers that the config puts into requests. */
  callerHeaders: string[]
  /** In bytes. */
  maxRequestSize: number
}

export interface ApiView {
  name: string
  /** A `stale` API is served as it was before something went wrong, or while its new settings load. */
  state: 'ready' | 'stale' | 'loading' | 'down'
  problems: string[]
  isRetrying: boolean
  /** When a call last failed to reach its backend, if none has reached it since. */
  unreachableAt?: number
  withheld: { name: string; difference: string }[]
  /** The rest is known only while it is served. */
  title?: string
  toolCount?: number
  mcp?: { protocol: string; sessions: number; resourceCount: number; promptCount: number }
}

/** What became of the last edit of the config. */
export interface EditView {
  /** Those of the config, and not of one API. */
  problems: string[]
  /** What it opened up, which is in force. */
  opened: string[]
  /** Why it may be half written, and what it would open up. */
  held?: { reason: string; openings: string[] }
  /** Present while only what it takes away is in force on these servers: the keys that it `restricted`. */
  partial?: { servers: string[]; restricted: string[]; openings: string[] }
  needsRestart: string[]
}

export interface Overview {
  version: string
  startedAt: number
  reloadedAt?: number
  isStopping: boolean
  hasAudit: boolean
  edit: EditView
  apis: ApiView[]
  servers: ServerView[]
}

export interface ToolRow {
  name: string
  summary: string
  /** Absent for the gateway's own tools. */
  api?: string
  /** Present for an operation of a REST API. */
  route?: { method: string; path: string }
  tags: string[]
}

export interface RuleView {
  label: string
  /** Absent if it applies to every call. */
  condition?: string
  effects: string[]
}

export interface ToolView extends ToolRow {
  description: string
  isReadOnly: boolean
  /** What lies behind it. A `plain` tool sends nothing. */
  kind: 'http' | 'mcp' | 'script' | 'plain'
  scopes: readonly string[]
  rules: RuleView[]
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
    document: string
    version: string
    findings: Finding[]
  }[]
}

export interface Attempt {
  /** The page's name for it, by which it asks for the transcript later. */
  id?: string
  server: string
  tool: string
  arguments: string
  /** For a tool that is called through `call_read_tool` or `call_write_tool`. */
  select?: string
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

/** A call that a script made. */
export interface InnerCall {
  tool: string
  arguments: string
  exchanges: Exchange[]
  /** Absent while it runs. `message` says why it failed, where no reply does. */
  end?: { isError: boolean; milliseconds: number; message?: string }
}

export interface Transcript {
  /** An `unconfirmed` write was only previewed. */
  state: 'previewed' | 'unconfirmed' | 'waiting' | 'answered' | 'cancelled'
  /** The MCP call. */
  message: string
  /** More than one after a redirect or a retry. */
  exchanges: Exchange[]
  innerCalls?: InnerCall[]
  /** Why there is no request. */
  problem?: string
  /** What each rule would do with the call. */
  rules?: string[]
  /** `hadSecret` says that an agent would see a secret where this has a mask. */
  answer?: { message: string; milliseconds: number; hadSecret: boolean }
}

export interface CallRow {
  id: string
  at: number
  /** Absent for a request to a wrong path. */
  server?: string
  /** A consumer's name, `operator` or `anonymous`. */
  consumer?: string
  person?: string
  api?: string
  tool?: string
  outcome: string
  reason?: Reason
  status?: number
  milliseconds?: number
  /** What only the audit keeps. */
  audit?: Partial<Record<'email' | 'request' | 'rule' | 'approver' | 'parent' | 'arguments', string>>
}

/** A name matches if it contains the text. `outcome` is exact, and `failed` stands for every kind of failure. */
export type CallFilter = Partial<Record<'consumer' | 'person' | 'server' | 'tool' | 'outcome', string>>

export interface CallList {
  /** Newest first. */
  calls: CallRow[]
  /** How many match, which may be more than are listed. */
  total: number
}

export interface Period {
  start: number
  calls: number
  errors: number
  totalMs: number
  slowestMs: number
}

export interface TrafficView extends CallList {
  periodMs: number
  /** Oldest first; the last is still running. */
  periods: Period[]
  /** How many calls are no longer kept. */
  dropped: number
}

export interface ApprovalRow {
  id: string
  server: string
  api: string
  tool: string
  requester: string
  /** Why it is held. */
  notes: string[]
  warning?: string
  expiresAt: number
}

export interface Decision {
  id: string
  isApproved: boolean
}
