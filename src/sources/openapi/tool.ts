import { messageOf } from '../../base/error.ts'
import { type HttpRequest, isReadMethod } from '../../base/http.ts'
import { waitForTimeSlice } from '../../core/caller.ts'
import { MemoryShare } from '../../core/memory.ts'
import type { ToolResult } from '../../core/result.ts'
import type { ArgumentShape } from '../../core/rules.ts'
import { ApiTool, type Route, type Searchable, type ToolOptions, type ToolSchemas } from '../../core/source.ts'
import type { CallContext, Definition, PreparedCall } from '../../core/tool.ts'
import type { JsonObject } from '../../json/value.ts'
import type { Channel } from './backend/backend.ts'
import { assertConnected, preview, send } from './backend/send.ts'
import { annotationsOf, describeOperation, describeResponse } from './definition.ts'
import type { Operation } from './document/operation.ts'
import { unambiguousArguments } from './request/ambiguity.ts'
import { BODY_ARGUMENT } from './request/argument.ts'
import { compileRequest, type PreparedRequest, type ToRequest } from './request/compile.ts'
import { type Signature, signatureOf } from './request/signature.ts'
import type { ResultOptions } from './result/result.ts'
import { toResult } from './result/schedule.ts'
import { compileRouteGuard } from './route-guard.ts'
import { argumentShapeOf } from './schema/argument-shape.ts'
import type { OutputMode } from './schema/output-graph.ts'
import { searchableOf } from './searchable.ts'
import type { NamedOperation, OpenApiSource } from './source.ts'

interface Compiled {
  channel: Channel
  toRequest: ToRequest
}

/** A reply up to this size becomes a result in about a millisecond. */
const SMALL_REPLY = 256 * 1024
/** How many times longer a body can get as a result. */
const MOST_GROWTH = 8

/** An operation as a tool. Its schemas and its call are compiled when they are first needed. */
export class OperationTool extends ApiTool {
  readonly source: OpenApiSource
  readonly operation: Operation
  readonly #isRestricted: (route: Route) => boolean
  #signature: Signature | undefined
  #argumentShape: ArgumentShape | undefined
  #compiled: Compiled | undefined
  #resultOptions: ResultOptions | undefined

  constructor(source: OpenApiSource, origin: NamedOperation, options: ToolOptions) {
    super(origin, options)
    this.source = source
    this.operation = origin.route
    this.#isRestricted = options.isRestricted
  }

  get description(): string {
    return this.settings.description ?? describeOperation(this.operation)
  }

  get signature(): Signature {
    const { schemas, backend } = this.source
    const needsJson = this.settings.select !== undefined || (this.#outputMode === 'strict' && !!this.outputSchema)
    this.#signature ??= signatureOf(this.operation, schemas, backend.channelOf(this.operation).supplied, needsJson)
    return this.#signature
  }

  get inputSchema(): JsonObject {
    return this.signature.inputSchema
  }

  get #outputMode(): OutputMode | 'off' {
    return this.settings.select ? 'off' : (this.settings.output_schema ?? this.source.config.output_schema)
  }

  get outputSchema(): JsonObject | undefined {
    const mode = this.#outputMode
    return mode === 'off' ? undefined : this.source.schemas.outputSchema(this.operation, mode)
  }

  definition(): Definition {
    const { name, description, outputSchema, inputSchema } = this
    const annotations = annotationsOf(this.operation.method, this.isReadOnly)
    return { name, description, inputSchema, outputSchema, annotations }
  }

  argumentShape(): ArgumentShape {
    if (this.#argumentShape) return this.#argumentShape
    const { parameters } = this.signature
    const properties = Object.fromEntries(parameters.map(({ key, parameter }) => [key, parameter.schema]))
    const bodies = this.operation.body?.content.map(({ schema }) => ({ properties: { [BODY_ARGUMENT]: schema } })) ?? []
    this.#argumentShape = argumentShapeOf([{ properties }, ...bodies], this.source.schemas.flattener)
    return this.#argumentShape
  }

  searchable(): Searchable {
    return searchableOf(this.operation, this.name, this.source.schemas.flattener)
  }

  schemas(): ToolSchemas {
    return { input: this.signature.unfold(), answer: describeResponse(this.operation, this.source.schemas) }
  }

  prepare(args: JsonObject): PreparedCall | Promise<PreparedCall> {
    const prepared = this.#compile().toRequest(args)
    return prepared instanceof Promise ? prepared.then((ready) => this.#callOf(ready)) : this.#callOf(prepared)
  }

  #callOf({ args, request }: PreparedRequest): PreparedCall {
    const { channel } = this.#compile()
    return {
      args,
      path: request.path,
      argsForRules: () =>
        unambiguousArguments(this.signature, args, request, this.argumentShape().member(BODY_ARGUMENT).names),
      assertConnected: (call) => assertConnected(this.source.backend, channel, call),
      preview: (call) => preview(this.source.backend, channel, request, call),
      run: (call) => this.#run(channel, request, call),
    }
  }

  async #run(channel: Channel, request: HttpRequest, call: CallContext): Promise<ToolResult> {
    // This comes before sending, so that nothing can fail to compile once a write has been carried out.
    const options = this.#compileResult(call.shaping === undefined || call.shaping.isDirect === true)
    const fixedSelect = this.settings.select
    const shaping = call.shaping || fixedSelect ? { ...call.shaping, fixedSelect } : undefined
    const isRepeatable = this.isReadOnly && isReadMethod(request.method)
    const reply = await send(this.source.backend, channel, request, isRepeatable, call)
    const isUncut =
      !shaping || (shaping.isDirect && !fixedSelect && reply.body.length * MOST_GROWTH < Number(shaping.maxSize))
    if (reply.body.length <= SMALL_REPLY && !call.isBulky && isUncut) return toResult(reply, options)
    // A reply that waits for its time slice, or for the worker thread, still counts against the API's memory.
    const share = new MemoryShare(this.source.backend.answers)
    share.take(reply.body.length)
    try {
      await waitForTimeSlice(call)
      return await toResult(reply, options, shaping)
    } finally {
      share.release()
    }
  }

  #compile(): Compiled {
    if (this.#compiled) return this.#compiled
    const { backend, schemas, description, config, maxJsonDepth } = this.source
    const channel = backend.channelOf(this.operation)
    const toRequest = compileRequest(this.signature, schemas, {
      supplied: channel.supplied,
      emptyBody: config.empty_body,
      maxJsonDepth,
      allowsUnchecked: config.unchecked_calls === 'allow',
      checkRoute: compileRouteGuard(this.operation, description.routes, this.#isRestricted),
    })
    this.#compiled = { channel, toRequest }
    return this.#compiled
  }

  /** A result that is shaped is always the envelope, so its output schema need not be converted. */
  #compileResult(needsSchema: boolean): ResultOptions {
    const { maxJsonDepth } = this.source
    this.#resultOptions ??= { isReadOnly: this.isReadOnly, maxJsonDepth, isStrict: this.#outputMode === 'strict' }
    if (needsSchema && !('outputSchema' in this.#resultOptions)) this.#resultOptions.outputSchema = this.outputSchema
    return this.#resultOptions
  }

  warmUp(): void {
    void this.source.backend.dispatcher
    this.#compile()
    this.#compileResult(true)
  }

  protected reportBroken(error: unknown): void {
    const { method, path, node } = this.operation
    const message = `${method} ${path} is skipped. Its schemas cannot be converted: ${messageOf(error)}`
    this.source.description.diagnostics.push({ severity: 'error', message, nodes: [node] })
  }
}
