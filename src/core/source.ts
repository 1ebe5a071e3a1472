import type { ReceivedHeaders } from '../base/http.ts'
import { clip } from '../base/text.ts'
import type { PersonalCredential } from '../credentials/personal.ts'
import type { Select } from '../json/select/index.ts'
import type { JsonObject } from '../json/value.ts'
import type { CallLimiter } from './call-limiter.ts'
import type { RateLimit, SharedLimit } from './caller.ts'
import type { Features, Requester } from './features.ts'
import type { AppliedRules, ArgumentShape, ToolRules } from './rules.ts'
import type { Definition, PreparedCall, Tool } from './tool.ts'

/** An entry under `apis` in the config, loaded. */
export interface Api {
  readonly name: string
  readonly source: Source
  /** The same object after a reload, so that its count goes on. */
  readonly calls: CallLimiter
  /** The tools that the lock file keeps from being served, each with how it differs from that file. */
  readonly withheld?: ReadonlyMap<SourceTool, string>
}

/** Where an API's tools come from. It never changes; a reload makes another. */
export interface Source {
  readonly title: string
  /** What it says of itself, in Markdown. */
  readonly about: string
  readonly tools: readonly SourceTool[]
  /** The names of the caller's headers that its requests use. */
  readonly callerHeaders: readonly string[]
  /** Those that each person connects for themselves. */
  readonly personalCredentials?: readonly PersonalCredential[]
  /** Present for an MCP server. */
  readonly features?: Features
  /** Whether it only stands in for a caller's own list, which cannot be read yet. No pattern leaves its tool out. */
  readonly isPlaceholder?: boolean
  /** Present where it is listed for each caller. It never rejects. */
  forCaller?(call: Requester): Promise<Source>
  /** Makes one of its tools for one server. */
  createTool(tool: SourceTool, options: ToolOptions): ApiTool
  /** Throws a refusal if a caller's headers would point it somewhere that it may not go. */
  checkCaller(headers: ReceivedHeaders): void
  /** Throws unless each of these tools has somewhere to send its calls. Listing needs no such place; serving does. */
  assertCanSend(tools: readonly SourceTool[]): void
  /** Hides its secrets, and these tokens, in text that is shown to an operator. */
  mask(text: string, tokens: readonly string[]): string
  /** What the log should say when it is loaded. */
  warnings(): string[]
  /** Called once a reload has replaced it and its last call has ended. */
  close(): Promise<void>
}

export interface Route {
  /** In upper case. */
  method: string
  path: string
}

/** A tool as its source offers it, before a server's config has a say. */
export interface SourceTool {
  readonly name: string
  /** Where `name` was numbered to tell it from another tool's, the name that both wanted. */
  readonly sharedName?: string
  /** Its name in the source, such as an `operationId`, which need not be a valid tool name. */
  readonly id?: string
  readonly route?: Route
  readonly tags: readonly string[]
  readonly isReadOnly: boolean
  /** A hex digest of its definition as the source wrote it, for the lock file. No change of ours may alter it. */
  digest(): string
}

/** What an operator may say of one tool. */
export interface ToolSettings {
  name?: string
  description?: string
  read_only?: boolean
  scopes?: string[]
  rate_limit?: RateLimit
  output_schema?: 'auto' | 'strict' | 'off'
  select?: Select
  pinned?: boolean
  keywords?: string[]
}

/** A tool's names on one server, before the config renames it. */
export interface Naming {
  /** The source's name, after any `prefix`. */
  wanted: string
  /** The same, unless another API's tool has it too. */
  given: string
}

export interface ToolOptions {
  name: string
  naming: Naming
  api: Api
  settings: ToolSettings
  /** Whether another route of the API is left out, or has restrictions, on this tool's server. */
  isRestricted(route: Route): boolean
}

/** The words by which search finds a tool. */
export interface Searchable {
  name: string
  /** In upper case. Empty, like the path, for a tool that has no route. */
  method: string
  path: string
  summary: string
  description: string
  tags: readonly string[]
  deprecated: boolean
  /** The names of its parameters and of its body's fields, and those fields' few choices. */
  inputs: readonly string[]
}

/** For `describe_tool`: plain JSON Schema with nothing cut, whose parts may be shared or circular. */
export interface ToolSchemas {
  input: JsonObject
  /** Where there is no schema, words. */
  answer: JsonObject | string
}

const LONGEST_SUMMARY = 140

export function firstLine(description: string): string {
  return clip(description.trimStart().split(/[\r\n]/, 1)[0] ?? '', LONGEST_SUMMARY)
}

/** A source's tool as one server serves it. Each kind of source extends it. */
export abstract class ApiTool implements Tool {
  readonly name: string
  readonly naming: Naming
  readonly api: Api
  readonly origin: SourceTool
  readonly settings: ToolSettings
  readonly scopes: readonly string[]
  readonly rateLimit: RateLimit | undefined
  readonly isReadOnly: boolean
  /** These four are set by its server's rules. */
  appliedRules: AppliedRules | undefined
  rules: ToolRules | undefined
  sharedLimits: readonly SharedLimit[] | undefined
  /** Whether a rule that names it denies, holds or limits its calls. */
  isRuled = false

  constructor(origin: SourceTool, { name, naming, api, settings }: ToolOptions) {
    this.name = name
    this.naming = naming
    this.api = api
    this.origin = origin
    this.settings = settings
    this.scopes = settings.scopes ?? []
    this.rateLimit = settings.rate_limit
    this.isReadOnly = settings.read_only ?? origin.isReadOnly
  }

  abstract readonly description: string
  abstract readonly inputSchema: JsonObject
  abstract definition(isLegacy?: boolean): Definition
  abstract prepare(args: JsonObject): PreparedCall | Promise<PreparedCall>
  abstract argumentShape(): ArgumentShape
  abstract searchable(): Searchable
  abstract schemas(): ToolSchemas
  /** Loads and compiles what its first call would wait for. */
  abstract warmUp(): void
  protected abstract reportBroken(error: unknown): void

  /** Runs a step that converts its schemas. If that fails it is reported, and takes no other tool down. */
  unlessBroken<T>(convert: () => T): T | undefined {
    try {
      return convert()
    } catch (error) {
      this.reportBroken(error)
      return undefined
    }
  }
}
