import type { Cancellation } from '../base/cancellation.ts'
import type { HttpReply, ReceivedHeaders } from '../base/http.ts'
import type { ParsedText } from '../json/repeated-keys.ts'
import type { Select } from '../json/select/index.ts'
import type { Advice } from '../json/shorten/note.ts'
import type { JsonObject } from '../json/value.ts'
import type { Caller, Restrictions } from './caller.ts'
import type { Server } from './catalog.ts'
import type { Client } from './input.ts'
import type { MemoryReservation } from './memory.ts'
import type { Refusal } from './refusal.ts'
import type { ToolResult } from './result.ts'
import type { ToolRules } from './rules.ts'
import type { Api } from './source.ts'
import type { Span, SpanStart } from './telemetry.ts'

/** A tool as `tools/list` shows it. */
export interface Definition {
  name: string
  description?: string
  inputSchema: JsonObject
  outputSchema?: JsonObject
  _meta?: unknown
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean; idempotentHint?: boolean; openWorldHint?: boolean }
}

/** Anything that an agent can call: a tool of an API, or one of the gateway's own. */
export interface Tool extends Restrictions {
  /** Absent for the gateway's own tools. */
  readonly api?: Api
  readonly description: string
  readonly isReadOnly: boolean
  /** Present if rules look at its calls. */
  readonly rules?: ToolRules
  /** With `isLegacy`, as a client of a revision with a handshake can take it. */
  definition(isLegacy?: boolean): Definition
  /** Checks and coerces the arguments, and sends nothing. Throws a `FerruleError` if they do not fit. */
  prepare(args: JsonObject): PreparedCall | Promise<PreparedCall>
}

/** A call whose arguments are settled. Its methods throw a `FerruleError` for a failure that an agent can act on. */
export interface PreparedCall {
  /** After coercion: exactly what is sent. */
  readonly args: JsonObject
  /** The resolved path and query of an HTTP request, below the base URL. */
  readonly path?: string
  /** `args` in the one spelling that conditions see. Throws where a backend could read them in another way. */
  argsForRules?(): JsonObject
  /** Rejects as `run` would if the caller has yet to connect a credential of their own. */
  assertConnected?(call: CallContext): Promise<void>
  /** Returns nothing for a call that sends no request. */
  preview(call: CallContext): Preview | undefined | Promise<Preview | undefined>
  /** Its result may be an `InputRequired`, after which the call is prepared and run again with the answers. */
  run(call: CallContext): Promise<ToolResult>
}

/** A request as it goes on the wire, with the gateway's secrets masked. */
export interface Preview {
  method: string
  url: string
  headers: Record<string, string>
  body?: Buffer
}

export interface Progress {
  progress: number
  total?: number
  message?: string
}

/** How an agent asks for a result to be cut down. */
export interface Shaping {
  select?: Select
  /** In characters. */
  maxSize?: number
  /** The id under which a shortened result's whole will be kept, if it has at most this many bytes. */
  keeping?: { id: string; maxSize: number }
  /** What a shortened result advises if its whole is not kept. */
  advice?: Advice
  /** Whether the tool was called by its own name, so that the result must still fit its output schema. */
  isDirect?: boolean
}

/** Sees each request and reply of a call, redirects and retries included, with the gateway's secrets masked. */
export interface HttpObserver {
  request(request: Preview): void
  /** `token` is the one that was fetched for the request, which a successful answer may still hold. */
  reply(reply: HttpReply, token: string | undefined): void
  /** Told of each call that a script starts. What it returns sees that call's requests, and then its end. */
  innerCall?(name: string, args: JsonObject): HttpObserver & { end(outcome: ToolResult | Refusal | undefined): void }
}

/** A caller on a server, as one version of the config admits it. */
export type Admission = Pick<CallContext, 'server' | 'caller'>

/** What the steps of the call path note on a call, for later steps and for its record. */
interface CallState {
  /** From `authorize`. For `call_read_tool` and `call_write_tool` it ends as the tool that they name. */
  tool?: Tool
  prepared?: PreparedCall
  /** The URI of the resource, or the name of the prompt, that is asked for. */
  feature?: string
  /** The rules that denied or held it, and who approved. */
  ruling?: { rules: string[]; approvers?: string[] }
  /** The audit gives it one when it first needs it. */
  id?: string
  /** Set before the tool runs, if its result is to be cut down. */
  shaping?: Shaping
  span?: Span
}

/** One call: who makes it, where, and how to reach them while it runs. */
export interface CallContext extends CallState {
  /** Along the call path it may become the server as this caller sees it. */
  server: Server
  /** Once a tool is authorized, a person in several consumers is the one that the call runs as. */
  caller: Caller
  /** Absent where no MCP client could be asked anything, as on the command line. */
  client?: Client
  /** The call whose script makes this one. */
  readonly parent?: CallContext
  /** The JSON that the arguments came in. */
  readonly message?: ParsedText
  /** Runs a step as the message would be admitted now, after any reloads. Throws a `Refusal` if it would not be. */
  readonly request?: { withCurrent<T>(step: (now: Admission) => Promise<T>): Promise<T> }
  readonly cancellation: Cancellation
  /** Of the caller's HTTP request. They reach a backend only where the config names them. */
  readonly headers: ReceivedHeaders
  /** The memory of the message that carries the call. */
  readonly memory?: MemoryReservation
  /** Whether the message is large, or one of a batch, so that preparing it must wait for a time slice. */
  readonly isBulky?: boolean
  readonly observer?: HttpObserver
  /** Present while tracing is on. */
  readonly trace?: SpanStart
  /** Present if the caller asked for progress. */
  readonly progress?: (update: Progress) => void
}
