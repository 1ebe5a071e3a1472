import * as z from 'zod'
import { Cancellation } from '../base/cancellation.ts'
import { FerruleError } from '../base/error.ts'
import type { Catalog } from '../core/catalog.ts'
import { Refusal } from '../core/refusal.ts'
import { splicedToBytes } from '../json/splice.ts'
import { isObject, type JsonObject, ownValue, printJson } from '../json/value.ts'
import type { Line } from '../mcp/line.ts'
import { parseMessage } from '../mcp/message.ts'
import { respond } from '../mcp/respond.ts'
import { LEGACY } from '../mcp/revisions.ts'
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
export class Trial {
  readonly #tool: ToolView
  readonly #args: JsonObject
  readonly #isConfirmed: boolean
  readonly #recorder: Recorder
  readonly #line: Line & { headers: Record<string, string> }

  constructor(gateway: Observed, given: unknown) {
    const { data: attempt, error } = attemptSchema.safeParse(given)
    if (error) throw new Refusal('invalid_request', z.prettifyError(error))
    const { server, gate } = endpointOf(gateway, attempt.server)
    const args = parseMessage(Buffer.from(attempt.arguments), gateway.live.state.config.limits.max_json_depth)
    if (!isObject(args)) throw new Refusal('invalid_request', 'The arguments must be a JSON object.')
    const headers = received(attempt.headers ?? {}, server.catalog)
    server.catalog.checkCaller(headers)
    this.#tool = toolView(server.catalog, attempt.tool)
    this.#args = args
    this.#isConfirmed = attempt.isConfirmed ?? false
    this.#recorder = new Recorder(server.catalog)
    const { inFlight } = gateway.http
    this.#line = {
      server,
      caller: gate.operator,
      inFlight,
      sender: 'console',
      headers,
      observer: this.#recorder,
      revision: LEGACY[0],
      listen: () => {},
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

  preview(): Transcript {
    if (!this.#tool.route) return this.#transcript()
    const { server, caller, headers } = this.#line
    const context = { permit: caller, headers, cancellation: new Cancellation() }
    try {
      this.#recorder.request(server.catalog.preview(this.#tool.name, this.#args, context))
      return this.#transcript()
    } catch (error) {
      if (!(error instanceof FerruleError)) throw error
      return this.#transcript({ problem: error.message })
    }
  }

  /** A write that is not confirmed is only previewed. */
  async call(): Promise<Transcript> {
    if (!this.#tool.isReadOnly && !this.#isConfirmed) {
      const preview = this.preview()
      return { ...preview, needsConfirmation: preview.problem === undefined }
    }
    const startedAt = performance.now()
    const reply = await respond(this.#message, this.#line)
    const milliseconds = performance.now() - startedAt
    if (reply.kind !== 'response') throw new Refusal('unavailable', 'The call was cancelled.')
    const exact = splicedToBytes(reply.json).toString()
    const message = this.#recorder.mask(exact)
    return this.#transcript({ answer: { message, milliseconds, hadSecret: message !== exact } })
  }
}
