import { randomUUID } from 'node:crypto'
import * as z from 'zod'
import { Cancellation } from '../../base/cancellation.ts'
import { FerruleError } from '../../base/error.ts'
import { previewTool } from '../../core/call.ts'
import type { Catalog } from '../../core/catalog.ts'
import { Refusal } from '../../core/refusal.ts'
import type { CallContext, Preview } from '../../core/tool.ts'
import { isObject, type JsonObject, printJson } from '../../json/value.ts'
import { parseMessage } from '../../mcp/message.ts'
import { type GatewayParts, operatorEndpointOf, parseBody } from '../gateway-parts.ts'
import { toolView } from '../inventory.ts'
import type { Attempt, ToolView, Transcript } from '../views.ts'
import { headersSchema, OperatorClient } from './operator.ts'

const attemptSchema: z.ZodType<Attempt> = z.strictObject({
  id: z.string().max(64).optional(),
  server: z.string(),
  tool: z.string(),
  arguments: z.string(),
  select: z.string().optional(),
  headers: headersSchema,
  isConfirmed: z.boolean().optional(),
})

/** One use of the playground. It takes the path of an agent's call, with the operator as its caller. */
export class PlaygroundCall {
  readonly id: string
  readonly #client: OperatorClient
  readonly #catalog: Catalog
  readonly #tool: ToolView
  readonly #params: { name: string; arguments: JsonObject }
  readonly #isConfirmed: boolean
  #outcome: Omit<Transcript, 'message' | 'exchanges'> = { state: 'previewed' }

  static async open(gateway: GatewayParts, given: unknown): Promise<PlaygroundCall> {
    const attempt = parseBody(attemptSchema, given)
    return new PlaygroundCall(gateway, attempt, (await operatorEndpointOf(gateway, attempt.server)).server.catalog)
  }

  private constructor(gateway: GatewayParts, attempt: Attempt, catalog: Catalog) {
    const args = parseMessage(Buffer.from(attempt.arguments), gateway.reloader.snapshot.config.limits.max_json_depth)
    if (!isObject(args)) throw new Refusal('invalid_request', 'The arguments must be a JSON object.')
    this.id = attempt.id ?? randomUUID()
    this.#catalog = catalog
    this.#client = new OperatorClient(gateway, attempt.server, attempt.headers)
    this.#tool = toolView(catalog, attempt.tool)
    const { name, via } = this.#tool
    const direct = { name, arguments: args }
    const select = attempt.select?.trim()
    this.#params = via ? { name: via, arguments: select ? { ...direct, select } : direct } : direct
    this.#isConfirmed = attempt.isConfirmed ?? false
  }

  /** As far as the call has come. */
  get transcript(): Transcript {
    const message = printJson(this.#client.messageOf('tools/call', this.#params))
    const { exchanges, innerCalls } = this.#client.recorder
    return { ...this.#outcome, message, exchanges, innerCalls }
  }

  /** The request that would be sent and what the rules would do with it, or why there is none. */
  async #examine(): Promise<Pick<Transcript, 'rules' | 'problem'> & { request?: Preview }> {
    const { caller, headers } = this.#client.context
    const server = { ...this.#client.context.server, catalog: this.#catalog }
    const call: CallContext = { server, caller, headers, cancellation: new Cancellation() }
    try {
      const request = await previewTool(server.catalog.find(this.#params.name, caller), this.#params.arguments, call)
      return { request, rules: call.prepared && call.tool?.rules?.explain(call.prepared, call).lines }
    } catch (error) {
      if (!(error instanceof FerruleError)) throw error
      return { problem: error.message }
    }
  }

  async preview(): Promise<void> {
    const { request, ...findings } = await this.#examine()
    if (request) this.#client.recorder.request(request)
    this.#outcome = { state: 'previewed', ...findings }
  }

  /** A write that is not confirmed is only previewed. */
  async call(): Promise<void> {
    if (!this.#tool.isReadOnly && !this.#isConfirmed) {
      await this.preview()
      if (this.#outcome.problem === undefined) this.#outcome.state = 'unconfirmed'
      return
    }
    this.#outcome = { state: 'waiting' }
    const answer = await this.#client.request('tools/call', this.#params)
    // The result says the same, but not in a form by which the page could find the field.
    const { problem } = answer && this.#client.recorder.exchanges.length === 0 ? await this.#examine() : {}
    this.#outcome = answer ? { state: 'answered', answer, problem } : { state: 'cancelled' }
  }

  cancel(): void {
    this.#client.cancel()
  }
}
