import { isUtf8 } from 'node:buffer'
import type { HttpReply, ReceivedHeaders } from '../base/http.ts'
import type { Catalog } from '../core/catalog.ts'
import type { HttpObserver, Preview } from '../core/tool.ts'
import { MASK } from '../credentials/mask.ts'
import { toCurl } from './curl.ts'
import type { Exchange, HttpView } from './views.ts'

/** Writes down a call's requests and replies as the page shows them. */
export class Recorder implements HttpObserver {
  readonly exchanges: Exchange[] = []
  readonly #catalog: Catalog
  readonly #tokens: string[] = []

  constructor(catalog: Catalog) {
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
}
