import { FerruleError } from '../../base/error.ts'
import { type HttpRequest, isReadMethod } from '../../base/http.ts'
import type { Guarded, Permit, RateLimit } from '../../core/permissions.ts'
import { Refusal } from '../../core/refusal.ts'
import { errorResult, type ToolResult } from '../../core/result.ts'
import type { ShownRequest } from '../../credentials/mask.ts'
import type { JsonObject } from '../../json/value.ts'
import type { Api } from './api.ts'
import type { Channel } from './backend/backend.ts'
import { preview, type Sending, send } from './backend/send.ts'
import { annotationsOf, type Definition, describeOperation } from './definition.ts'
import type { Operation, Route } from './document/operation.ts'
import { compileRequest, type ToRequest } from './request/compile.ts'
import { type Signature, signatureOf } from './request/signature.ts'
import { compileStructured, enveloped, type ResultOptions, type ToResult } from './result/compile.ts'
import type { Select, Shaping } from './result/reshape.ts'
import { compileRouteGuard } from './route-guard.ts'

/** What an operator may say of one tool. */
export interface ToolSettings {
  name?: string
  description?: string
  read_only?: boolean
  scopes?: string[]
  rate_limit?: RateLimit
  output_schema?: 'auto' | 'off'
  select?: Select
  pinned?: boolean
}

export interface CallContext extends Sending {
  permit: Permit
  /** Filled in for telemetry: the tool that was reached, which `call_read_tool` names only in its arguments. */
  toolName?: string
}

interface CompiledCall {
  channel: Channel
  toRequest: ToRequest
  checkRoute?: (path: string) => void
  resultOptions: ResultOptions
}

/** The result for a failure that an agent can act on. Refusals and our own bugs go on up. */
export function failureResult(error: unknown): ToolResult {
  if (!(error instanceof FerruleError)) throw error
  return errorResult(
    error.code === 'invalid_arguments' ? `Invalid arguments, so nothing was sent: ${error.message}` : error.message,
  )
}

/** An operation as a tool. Its schemas and its call are compiled when they are first needed. */
export class Tool implements Guarded {
  readonly name: string
  readonly api: Api
  readonly operation: Operation
  readonly settings: ToolSettings
  readonly scopes: readonly string[]
  readonly rateLimit: RateLimit | undefined
  readonly isReadOnly: boolean
  readonly #isRestricted: (route: Route) => boolean
  #signature: Signature | undefined
  #compiled: CompiledCall | undefined
  #toResult: ToResult | undefined

  /** `isRestricted` says whether another route of the API is hidden or guarded on this tool's server. */
  constructor(
    name: string,
    api: Api,
    operation: Operation,
    settings: ToolSettings,
    isRestricted: (route: Route) => boolean,
  ) {
    this.name = name
    this.api = api
    this.operation = operation
    this.settings = settings
    this.scopes = settings.scopes ?? []
    this.rateLimit = settings.rate_limit
    this.isReadOnly = settings.read_only ?? isReadMethod(operation.method)
    this.#isRestricted = isRestricted
  }

  get description(): string {
    return this.settings.description ?? describeOperation(this.operation)
  }

  get signature(): Signature {
    const { schemas, backend } = this.api
    this.#signature ??= signatureOf(this.operation, schemas, backend.channelOf(this.operation).supplied)
    return this.#signature
  }

  get outputSchema(): JsonObject | undefined {
    const { output_schema, select } = this.settings
    const isOn = output_schema === undefined ? this.api.hasOutputSchemas : output_schema === 'auto'
    return isOn && !select ? this.api.schemas.outputSchema(this.operation) : undefined
  }

  get definition(): Definition {
    const { name, description, outputSchema } = this
    const annotations = annotationsOf(this.operation.method, this.isReadOnly)
    return { name, description, inputSchema: this.signature.inputSchema, outputSchema, annotations }
  }

  #compile(): CompiledCall {
    const { backend, schemas, description, emptyBody, maxJsonDepth } = this.api
    const channel = backend.channelOf(this.operation)
    return {
      channel,
      toRequest: compileRequest(this.signature, schemas, { supplied: channel.supplied, emptyBody, maxJsonDepth }),
      checkRoute: compileRouteGuard(this.operation, description.routes, this.#isRestricted),
      resultOptions: { isReadOnly: this.isReadOnly, maxJsonDepth },
    }
  }

  get #call(): CompiledCall {
    this.#compiled ??= this.#compile()
    return this.#compiled
  }

  #compileResult(shaping?: Shaping): ToResult {
    const { resultOptions } = this.#call
    const schema = shaping ? undefined : this.outputSchema
    if (schema) return compileStructured(this.api.schemas.validator(schema, 'output'), resultOptions)
    const fixedSelect = this.settings.select
    const whole = shaping || fixedSelect ? { ...shaping, fixedSelect } : undefined
    return (reply) => enveloped(reply, resultOptions, whole)
  }

  get #plainResult(): ToResult {
    this.#toResult ??= this.#compileResult()
    return this.#toResult
  }

  #request(args: JsonObject): HttpRequest {
    const request = this.#call.toRequest(args)
    this.#call.checkRoute?.(request.path)
    return request
  }

  /** Loads and compiles what a call needs. */
  prepare(): unknown {
    return [this.api.backend.dispatcher, this.#plainResult]
  }

  /** The request that a call would send. Throws where the call would give an error. */
  preview(args: JsonObject, sending: Sending): ShownRequest {
    return preview(this.api.backend, this.#call.channel, this.#request(args), sending)
  }

  assertPermitted(context: CallContext): void {
    context.toolName = this.name
    if (context.permit.may(this)) return
    const { scopes } = this
    throw new Refusal('insufficient_scope', `This tool needs the scopes: ${scopes.join(', ')}.`, { scopes })
  }

  /** With `shaping` the result is always the envelope. */
  async call(args: JsonObject, context: CallContext, shaping?: Shaping): Promise<ToolResult> {
    this.assertPermitted(context)
    const { backend } = this.api
    backend.assertHasRoom()
    const charging = context.permit.charge(this)
    if (charging) await charging
    try {
      const request = this.#request(args)
      // This comes before sending, so that nothing can fail to compile once a write has been carried out.
      const toResult = shaping ? this.#compileResult(shaping) : this.#plainResult
      const isRepeatable = this.isReadOnly && isReadMethod(request.method)
      return toResult(await send(backend, this.#call.channel, request, isRepeatable, context))
    } catch (error) {
      return failureResult(error)
    }
  }
}
