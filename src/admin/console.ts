import { randomBytes } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { Budget, Share } from '../base/budget.ts'
import { Refusal } from '../core/refusal.ts'
import { toWire } from '../json/wire.ts'
import { parseMessage } from '../mcp/message.ts'
import { readBody } from '../transport/http-body.ts'
import { sendJson } from '../transport/http-reply.ts'
import type { Endpoint } from '../transport/snapshot.ts'
import { type Asset, readAssets } from './assets.ts'
import { checkConsoleToken } from './guard.ts'
import { overviewOf, toolRows, toolView } from './inventory.ts'
import { endpointOf, type Observed } from './observed.ts'
import { PlaygroundCall } from './playground.ts'
import { reportOn } from './report.ts'
import { Traffic } from './traffic.ts'

/** The page, which holds no data and is given to anyone, and its API, which needs the token. */
export class WebConsole {
  readonly token = randomBytes(24).toString('base64url')
  readonly traffic = new Traffic()
  readonly #startedAt = Date.now()
  readonly #gateway: Observed
  readonly #assets: ReadonlyMap<string, Asset>

  private constructor(gateway: Observed, assets: ReadonlyMap<string, Asset>) {
    this.#gateway = gateway
    this.#assets = assets
  }

  static async open(gateway: Observed): Promise<WebConsole> {
    return new WebConsole(gateway, await readAssets())
  }

  async serve(url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const asset = this.#assets.get(url.pathname)
    if (asset) return void response.writeHead(200, { 'content-type': asset.type }).end(asset.bytes)
    checkConsoleToken(request, this.token)
    sendJson(response, 200, toWire(await this.#answer(url, request)))
  }

  async #answer({ pathname, searchParams }: URL, request: IncomingMessage): Promise<object> {
    const endpoint = (): Endpoint => endpointOf(this.#gateway, searchParams.get('server') ?? '')
    switch (`${request.method} ${pathname}`) {
      case 'GET /api/overview':
        return overviewOf(this.#gateway, this.#startedAt)
      case 'GET /api/traffic':
        return this.traffic.view()
      case 'GET /api/tools':
        return toolRows(endpoint().server.catalog)
      case 'GET /api/tool':
        return toolView(endpoint().server.catalog, searchParams.get('name') ?? '')
      case 'GET /api/report':
        return reportOn(endpoint())
      case 'POST /api/preview':
        return (await this.#playgroundCall(request)).preview()
      case 'POST /api/call':
        return (await this.#playgroundCall(request)).call()
      default:
        throw new Refusal('not_found', 'Nothing is served here.')
    }
  }

  async #playgroundCall(request: IncomingMessage): Promise<PlaygroundCall> {
    const { max_request_size, max_json_depth } = this.#gateway.reloader.snapshot.config.limits
    // Only the holder of the token gets this far, so nothing is charged to the agents' budget.
    const share = new Share(new Budget(() => max_request_size))
    const body = await readBody(request, max_request_size, share, false)
    if (!Buffer.isBuffer(body)) throw new Refusal('invalid_request', 'The request was cut short.')
    return new PlaygroundCall(this.#gateway, parseMessage(body, max_json_depth))
  }
}
