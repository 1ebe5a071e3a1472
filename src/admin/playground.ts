import * as z from 'zod'
import { Cancellation } from '../base/cancellation.ts'
import { FerruleError } from '../base/error.ts'
import { previewTool } from '../core/call.ts'
import type { Catalog } from '../core/catalog.ts'
import { Refusal } from '../core/refusal.ts'
import { splicedToBytes } from '../json/splice.ts'
import { isObject, type JsonObject, ownValue, printJson } from '../json/value.ts'
import type { RequestContext } from '../mcp/context.ts'
import { parseMessage } from '../mcp/message.ts'
import { respond } from '../mcp/respond.ts'
import type { UseCount } from '../transport/snapshot.ts'
import { callerHeadersOf, toolView } from './inventory.ts'
import { endpointOf, type Observed } from './observed.ts'
import { Recorder } from './recorder.ts'
import type { Attempt, ToolView, Transcript } from './views.ts'

const attemptSchema: z.ZodType<Attempt> = z.strictObject({
  server: z.string(),
  tool: z.string(),
  arguments: z.string(),
  headers: z
    .record(z.string(), z.string().regex(/^\P{Cc}*$/u, 'A header cannot carry a control character.'))
    .optional(),
  isConfirmed: z.boolean().optional(),
})

/** The headers that the config reads, as Node would hand them over: trimmed, with a character for each byte. */
function received(given: Record<string, string>, catalog: Catalog): Record<string, string> {
  const entries = callerHeadersOf(catalog).map((name) => [
    name,
    Buffer.from(ownValue(given, name)?.trim() ?? '').toString('latin1'),
  ])
  return Object.fromEntries(entries.filter(([, value]) => value))
}

/** One use of the playground. It takes the path of an agent's call, with the operator as its caller. */
export class PlaygroundCall {
  readonly #tool: ToolView
  readonly #args: JsonObject
  readonly #isConfirmed: boolean
  readonly #recorder: Recorder
  readonly #users: UseCount
  readonly #context: RequestContext & { headers: Record<string, string> }

  constructor(gateway: Observed, given: unknown) {
    const { data: attempt, error } = attemptSchema.safeParse(given)
    if (error) throw new Refusal('invalid_request', z.prettifyError(error))
    const { server, gate } = endpointOf(gateway, attempt.server)
    const args = parseMessage(Buffer.from(attempt.arguments), gateway.reloader.snapshot.config.limits.max_json_depth)
    if (!isObject(args)) throw new Refusal('invalid_request', 'The arguments must be a JSON object.')
    const headers = received(attempt.headers ?? {}, server.catalog)
    server.catalog.checkCaller(headers)
    this.#tool = toolView(server.catalog, attempt.tool)
    this.#args = args
    this.#users = gateway.reloader.snapshot.users
    this.#isConfirmed = attempt.isConfirmed ?? false
    this.#recorder = new Recorder(server.catalog)
    const { inFlight, questions } = gateway.http.mcp
    this.#context = {
      server,
      caller: gate.operator,
      inFlight,
      questions,
      sender: 'console',
      headers,
      observer: this.#recorder,
      revision: undefined,
      notify: () => false,
      listen: () => {},
      withCurrent: (step) => step(this.#context),
    }
  }

  get #message(): JsonObject {
    const { name, via } = this.#tool
    const direct = { name, arguments: this.#args }
    return { jsonrpc: '2.0', id: 1, method: 'tools/call', params: via ? { name: via, arguments: direct } : direct }
  }

  #transcript(rest?: Partial<Transcript>): Transcript {
    return { message: printJson(this.#message), exchanges: this.#recorder.exchanges, ...rest }
  }

  async preview(): Promise<Transcript> {
    const { server, caller, headers } = this.#context
    const call = { server, caller, headers, cancellation: new Cancellation() }
    try {
      const request = await previewTool(server.catalog.find(this.#tool.name, caller), this.#args, call)
      if (request) this.#recorder.request(request)
      return this.#transcript()
    } catch (error) {
      if (!(error instanceof FerruleError)) throw error
      return this.#transcript({ problem: error.message })
    }
  }

  /** A write that is not confirmed is only previewed. */
  async call(): Promise<Transcript> {
    if (!this.#tool.isReadOnly && !this.#isConfirmed) {
      const preview = await this.preview()
      return { ...preview, needsConfirmation: preview.problem === undefined }
    }
    const startedAt = performance.now()
    this.#users.enter()
    const reply = await respond(this.#message, this.#context).finally(() => this.#users.leave())
    const milliseconds = performance.now() - startedAt
    if (reply.kind !== 'response') throw new Refusal('unavailable', 'The call was cancelled.')
    const exact = splicedToBytes(reply.json).toString()
    const message = this.#recorder.mask(exact)
    return this.#transcript({ answer: { message, milliseconds, hadSecret: message !== exact } })
  }
}
