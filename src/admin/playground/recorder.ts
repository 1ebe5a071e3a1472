import { isUtf8 } from 'node:buffer'
import type { HttpReply, ReceivedHeaders } from '../../base/http.ts'
import { clip } from '../../base/text.ts'
import type { Catalog } from '../../core/catalog.ts'
import { Refusal } from '../../core/refusal.ts'
import type { ToolResult } from '../../core/result.ts'
import type { HttpObserver, Preview } from '../../core/tool.ts'
import { MASK } from '../../credentials/mask.ts'
import { splicedToBytes } from '../../json/splice.ts'
import { type JsonObject, printJson } from '../../json/value.ts'
import type { Exchange, HttpView, InnerCall } from '../views.ts'
import { toCurl } from './curl.ts'

const LONGEST_INNER_REPLY = 50_000

function failureIn(outcome: ToolResult | Refusal | undefined): string {
  if (!outcome || outcome instanceof Refusal) return outcome?.message ?? 'The gateway failed.'
  return JSON.parse(splicedToBytes(outcome.content).toString())[0]?.text ?? ''
}

/** Writes down a call's requests and replies as the page shows them. */
export class Recorder implements HttpObserver {
  readonly exchanges: Exchange[] = []
  readonly innerCalls: InnerCall[] = []
  readonly #catalog: Catalog
  readonly #tokens: string[]

  constructor(catalog: Catalog, tokens: string[] = []) {
    this.#tokens = tokens
    this.#catalog = catalog
  }

  /** In a successful answer the gateway leaves whatever may be ordinary data, but a screen may be shared. */
  mask(text: string): string {
    return this.#catalog.apis.reduce((masked, { source }) => source.mask(masked, this.#tokens), text)
  }

  #view(received: ReceivedHeaders, body: Buffer = Buffer.of()): HttpView {
    const headers = Object.entries(received).flatMap(([name, values = []]) =>
      [values].flat().map((value): [string, string] => {
        return [name, name === 'set-cookie' ? value.replace(/=[^;]*/, `=${MASK}`) : value]
      }),
    )
    return { headers, size: body.length, text: isUtf8(body) ? this.mask(body.toString()) : undefined }
  }

  request(request: Preview): void {
    const { method, url, headers, body } = request
    this.exchanges.push({ request: { method, url, curl: toCurl(request), ...this.#view(headers, body) } })
  }

  reply({ status, statusText, headers, body }: HttpReply, token: string | undefined): void {
    if (token) this.#tokens.push(token)
    const exchange = this.exchanges.at(-1) as Exchange
    exchange.reply = { status, statusText, ...this.#view(headers, body) }
  }

  innerCall(tool: string, args: JsonObject): ReturnType<NonNullable<HttpObserver['innerCall']>> {
    const startedAt = performance.now()
    const recorder = new Recorder(this.#catalog, this.#tokens)
    const call: InnerCall = { tool, arguments: this.mask(printJson(args)), exchanges: recorder.exchanges }
    this.innerCalls.push(call)
    const end = (outcome: ToolResult | Refusal | undefined): void => {
      const isError = !outcome || outcome instanceof Refusal || outcome.isError
      const message = isError && !call.exchanges.at(-1)?.reply ? this.mask(failureIn(outcome)) : undefined
      call.end = { isError, milliseconds: performance.now() - startedAt, message }
      // A script may make hundreds of calls, each with megabytes of answer.
      for (const { reply } of call.exchanges) if (reply?.text) reply.text = clip(reply.text, LONGEST_INNER_REPLY)
    }
    return Object.assign(recorder, { end })
  }
}
