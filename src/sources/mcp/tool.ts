import { FerruleError } from '../../base/error.ts'
import { headerOf } from '../../base/http.ts'
import { lazy } from '../../base/lazy.ts'
import { waitForTimeSlice } from '../../core/caller.ts'
import { InputRequired } from '../../core/input.ts'
import { Refusal } from '../../core/refusal.ts'
import type { ToolResult } from '../../core/result.ts'
import type { ArgumentShape } from '../../core/rules.ts'
import { ApiTool, firstLine, type Searchable, type ToolOptions, type ToolSchemas } from '../../core/source.ts'
import type { CallContext, Definition, PreparedCall, Preview } from '../../core/tool.ts'
import { type Member, objectOfMembers } from '../../json/members.ts'
import { isObject, type JsonObject, objectOf, printJson, stringOf } from '../../json/value.ts'
import { wire, wireToBytes } from '../../json/wire.ts'
import { decodeHeader } from '../../mcp/era.ts'
import { compileExactCheck, schemasOf } from '../openapi/plain-schema.ts'
import { argumentShapeOf } from '../openapi/schema/argument-shape.ts'
import { type MirroredArgument, mirroredArguments, mirroredValues } from './client/mirrored-headers.ts'
import { wrapSchema } from './definition.ts'
import { forward } from './forward.ts'
import { shapedResult, wholeResult } from './result.ts'
import type { ListedTool } from './source.ts'
import type { Upstream } from './upstream.ts'

/** The keys of a request's `_meta` that belong to the hop between the client and the gateway. */
const HOP_META = /^(progressToken|traceparent|tracestate|baggage)$|^io\.modelcontextprotocol\//

/** Whether a call tool or a script makes the call. */
function isIndirect({ shaping }: CallContext): boolean {
  return shaping !== undefined && !shaping.isDirect
}

function metaToSend({ client }: CallContext): JsonObject | undefined {
  const kept = client?.meta && Object.entries(client.meta).filter(([key]) => !HOP_META.test(key))
  return kept?.length ? Object.fromEntries(kept) : undefined
}

/** A tool of an MCP server. Its arguments are the server's to check. */
export class McpTool extends ApiTool {
  declare readonly origin: ListedTool
  readonly inputSchema: JsonObject
  readonly #upstream: Upstream
  readonly #outputSchema: JsonObject | undefined
  readonly #mirrored = lazy((): MirroredArgument[] => mirroredArguments(this.inputSchema))
  readonly #resultOptions: { isReadOnly: boolean; maxJsonDepth: number }

  constructor(upstream: Upstream, origin: ListedTool, options: ToolOptions) {
    super(origin, options)
    const { inputSchema, outputSchema } = origin.definition
    const { output_schema = upstream.config.output_schema, select } = this.settings
    this.inputSchema = objectOf(inputSchema)
    this.#upstream = upstream
    this.#outputSchema = isObject(outputSchema) && output_schema !== 'off' && !select ? outputSchema : undefined
    this.#resultOptions = { isReadOnly: this.isReadOnly, maxJsonDepth: upstream.context.limits.max_json_depth }
  }

  get description(): string {
    const { description, title } = this.origin.definition
    return this.settings.description ?? stringOf(description) ?? stringOf(title) ?? ''
  }

  get #needsWrapping(): boolean {
    return this.#outputSchema !== undefined && this.#outputSchema.type !== 'object'
  }

  definition(isLegacy = false): Definition {
    const { name, inputSchema, settings } = this
    const { definition } = this.origin
    const outputSchema = isLegacy && this.#needsWrapping ? wrapSchema(this.#outputSchema ?? {}) : this.#outputSchema
    const description = settings.description ?? stringOf(definition.description)
    const own =
      settings.read_only === undefined
        ? {}
        : { annotations: { ...objectOf(definition.annotations), readOnlyHint: settings.read_only } }
    return { ...definition, name, description, inputSchema, outputSchema, ...own }
  }

  searchable(): Searchable {
    const { name, description, inputSchema } = this
    const { title, annotations } = this.origin.definition
    const summary = stringOf(title ?? objectOf(annotations).title) ?? firstLine(description)
    const inputs = Object.keys(objectOf(inputSchema.properties))
    return { name, method: '', path: '', summary, description, tags: [], deprecated: false, inputs }
  }

  schemas(): ToolSchemas {
    return { input: this.inputSchema, answer: this.#outputSchema ?? 'content that is not described' }
  }

  readonly #argumentShape = lazy(() => argumentShapeOf([this.inputSchema], schemasOf(this.inputSchema).flattener))

  /** The server's own check comes too late for a rule, which must know that a value is of the type that it expects. */
  readonly #validate = lazy(() => compileExactCheck(this.inputSchema))

  argumentShape(): ArgumentShape {
    return this.#argumentShape()
  }

  prepare(args: JsonObject): PreparedCall {
    return {
      args,
      argsForRules: () => this.#validate()(args),
      preview: (call) => this.#preview(args, call),
      run: (call) => this.#run(args, call),
    }
  }

  #preview(args: JsonObject, call: CallContext): Preview {
    const { config, credentials } = this.#upstream
    const { mcp } = config
    const body = Buffer.from(
      printJson({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: this.origin.id, arguments: args } }),
    )
    if (typeof mcp !== 'string')
      return { method: 'STDIO', url: `stdio:${this.api.name}`, headers: { 'content-type': 'application/json' }, body }
    const { origin, pathname, search } = new URL(mcp)
    const headers = { ...credentials.headersToShow(call), 'content-type': 'application/json' }
    return credentials.masker.request(
      { method: 'POST', origin, path: pathname + search, headers, body },
      credentials.names,
      new Set(),
    )
  }

  /** A proxy before the gateway may have routed or authorised the call by these headers. */
  #assertMirrored(values: readonly [string, string][], call: CallContext): void {
    const { client, headers } = call
    if (!client?.isStateless || isIndirect(call) || headers['mcp-method'] === undefined) return
    for (const { header } of this.#mirrored()) {
      const sent = headerOf(headers, header)
      const value = values.find(([name]) => name === header)?.[1]
      if (sent === undefined ? value === undefined : decodeHeader(sent) === value) continue
      throw new Refusal(
        'header_mismatch',
        `The header ${header} ${sent === undefined ? 'is missing' : 'differs from the body'}.`,
      )
    }
  }

  async #run(args: JsonObject, call: CallContext): Promise<ToolResult> {
    const mirrored = this.#mirrored().length > 0 ? mirroredValues(this.#mirrored(), args) : undefined
    if (mirrored) this.#assertMirrored(mirrored, call)
    const params = { name: this.origin.id, arguments: args }
    let isMasked = false
    // Rules and approvers see only the arguments, so under them nothing else is sent.
    const request = {
      method: 'tools/call',
      params,
      meta: this.rules ? undefined : metaToSend(call),
      mirrored,
      isRepeatable: this.isReadOnly,
      onMasked: (): void => {
        isMasked = true
      },
    }
    call.observer?.request(this.#preview(args, call))
    let members: readonly Member[] | InputRequired
    try {
      members = await forward(this.#upstream, request, call)
    } catch (error) {
      // Through a call tool, the server's protocol error is no error of the client's own request.
      if (!(error instanceof Refusal) || error.kind !== 'upstream_error' || !isIndirect(call)) throw error
      throw new FerruleError(
        'backend_failed',
        `The MCP server refused the call (${error.details.code}): ${error.message}`,
      )
    }
    if (members instanceof InputRequired) return members
    if (call.observer) {
      const body = wireToBytes(objectOfMembers(members))
      call.observer.reply(
        { status: 200, statusText: 'OK', headers: { 'content-type': 'application/json' }, body },
        undefined,
      )
    }
    let result = wholeResult(members, this.api.name, call.server.catalog.uris)
    if (call.shaping || this.settings.select) result = await this.#shape(result, call)
    if (isMasked) result.isMasked = true
    const { structured } = result
    if (
      structured &&
      !isIndirect(call) &&
      call.client?.isStateless === false &&
      (structured[0] !== '{' || this.#needsWrapping)
    ) {
      // Some servers write null for a member that they leave out.
      result.structured = structured === 'null' && !this.#needsWrapping ? undefined : wire`{"result":${structured}}`
    }
    return result
  }

  async #shape(result: ToolResult, call: CallContext): Promise<ToolResult> {
    await waitForTimeSlice(call)
    // A client holds a direct result to the server's own output schema, which a shortened one may not fit.
    const isStrict = call.shaping?.isDirect && this.#outputSchema !== undefined
    const options = isStrict ? { ...this.#resultOptions, outputSchema: {}, isStrict } : this.#resultOptions
    return shapedResult(result, options, { ...call.shaping, fixedSelect: this.settings.select })
  }

  warmUp(): void {}

  protected reportBroken(): void {}
}
