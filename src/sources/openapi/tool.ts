import { Share } from '../../base/budget.ts'
import { messageOf } from '../../base/error.ts'
import { type HttpReply, type HttpRequest, isReadMethod } from '../../base/http.ts'
import { waitForTimeSlice } from '../../core/call.ts'
import type { ToolResult } from '../../core/result.ts'
import { ApiTool, type Route, type Searchable, type ToolOptions } from '../../core/source.ts'
import type { CallContext, Definition, PreparedCall, Shaping } from '../../core/tool.ts'
import type { JsonObject } from '../../json/value.ts'
import type { Channel } from './backend/backend.ts'
import { preview, send } from './backend/send.ts'
import { annotationsOf, describeOperation, describeResponse } from './definition.ts'
import type { Operation } from './document/operation.ts'
import { compileRequest, type PreparedRequest, type ToRequest } from './request/compile.ts'
import { type Signature, signatureOf } from './request/signature.ts'
import { compileStructured, enveloped, type ResultOptions, type ToResult } from './result/compile.ts'
import { compileRouteGuard } from './route-guard.ts'
import { searchableOf } from './searchable.ts'
import type { NamedOperation, OpenApiSource } from './source.ts'

interface Compiled {
  channel: Channel
  toRequest: ToRequest
}

/** A reply up to this size becomes a result in about a millisecond. */
const SMALL_REPLY = 256 * 1024

/** An operation as a tool. Its schemas and its call are compiled when they are first needed. */
export class OperationTool extends ApiTool {
  readonly source: OpenApiSource
  readonly operation: Operation
  readonly #isRestricted: (route: Route) => boolean
  #signature: Signature | undefined
  #compiled: Compiled | undefined
  #toResult: ToResult | undefined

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
    const { schemas, backend, config } = this.source
    const { select, output_schema = config.output_schema } = this.settings
    const needsJson = select !== undefined || (String(output_schema) === 'strict' && this.outputSchema !== undefined)
    this.#signature ??= signatureOf(this.operation, schemas, backend.channelOf(this.operation).supplied, needsJson)
    return this.#signature
  }

  get inputSchema(): JsonObject {
    return this.signature.inputSchema
  }

  get outputSchema(): JsonObject | undefined {
    const { output_schema = this.source.config.output_schema, select } = this.settings
    return output_schema === 'auto' && !select ? this.source.schemas.outputSchema(this.operation) : undefined
  }

  definition(): Definition {
    const { name, description, outputSchema, inputSchema } = this
    const annotations = annotationsOf(this.operation.method, this.isReadOnly)
    return { name, description, inputSchema, outputSchema, annotations }
  }

  searchable(): Searchable {
    return searchableOf(this.operation, this.name, this.source.schemas.flattener)
  }

  describeAnswer(): string {
    return describeResponse(this.operation, this.source.schemas)
  }

  prepare(args: JsonObject): PreparedCall | Promise<PreparedCall> {
    const prepared = this.#compile().toRequest(args)
    return prepared instanceof Promise ? prepared.then((ready) => this.#callOf(ready)) : this.#callOf(prepared)
  }

  #callOf({ args, request }: PreparedRequest): PreparedCall {
    const { channel } = this.#compile()
    return {
      args,
      preview: (call) => preview(this.source.backend, channel, request, call),
      run: (call) => this.#run(channel, request, call),
    }
  }

  async #run(channel: Channel, request: HttpRequest, call: CallContext): Promise<ToolResult> {
    // This comes before sending, so that nothing can fail to compile once a write has been carried out.
    const toResult = call.shaping ? this.#compileResult(call.shaping) : this.#plainResult()
    const isRepeatable = this.isReadOnly && isReadMethod(request.method)
    const reply = await send(this.source.backend, channel, request, isRepeatable, call)
    const mayTakeLong = reply.body.length > SMALL_REPLY || call.isBulky || call.shaping || this.settings.select
    if (mayTakeLong) await this.#waitWith(reply, call)
    return toResult(reply)
  }

  /** A reply that waits for its time slice still counts against the API's memory. */
  async #waitWith({ body }: HttpReply, call: CallContext): Promise<void> {
    const share = new Share(this.source.backend.answers)
    share.take(body.length)
    await waitForTimeSlice(call)
    share.release()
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

  /** With `shaping` the result is always the envelope. */
  #compileResult(shaping?: Shaping): ToResult {
    const { maxJsonDepth } = this.source
    const options: ResultOptions = { isReadOnly: this.isReadOnly, maxJsonDepth }
    const schema = shaping ? undefined : this.outputSchema
    if (schema) return compileStructured({ schema }, options)
    const fixedSelect = this.settings.select
    const whole = shaping || fixedSelect ? { ...shaping, fixedSelect } : undefined
    return (reply) => enveloped(reply, options, whole)
  }

  #plainResult(): ToResult {
    this.#toResult ??= this.#compileResult()
    return this.#toResult
  }

  warmUp(): void {
    void this.source.backend.dispatcher
    this.#compile()
    this.#plainResult()
  }

  protected reportBroken(error: unknown): void {
    const { method, path, node } = this.operation
    const message = `${method} ${path} is skipped. Its schemas cannot be converted: ${messageOf(error)}`
    this.source.description.diagnostics.push({ severity: 'error', message, nodes: [node] })
  }
}
