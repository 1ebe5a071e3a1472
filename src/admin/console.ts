import { randomBytes } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { MemoryBudget, MemoryShare } from '../core/memory.ts'
import { Refusal } from '../core/refusal.ts'
import { toWire } from '../json/wire.ts'
import { parseMessage } from '../mcp/message.ts'
import { readBody } from '../transport/http-body.ts'
import { sendJson } from '../transport/http-reply.ts'
import { approvalRows, decide, heldRequest } from './approvals.ts'
import { type Asset, readAssets } from './assets.ts'
import { releaseEdit } from './edit.ts'
import { endpointOf, type GatewayParts, operatorEndpointOf } from './gateway-parts.ts'
import { checkConsoleToken } from './guard.ts'
import { toolView } from './inventory.ts'
import { overviewOf } from './overview.ts'
import { PlaygroundCall } from './playground/call.ts'
import { KeptCalls } from './playground/kept-calls.ts'
import { askForResources } from './playground/resources.ts'
import { reportOn } from './report.ts'
import { searchTools } from './search.ts'
import { searchAudit } from './traffic/history.ts'
import { Traffic } from './traffic/traffic.ts'

/** The page, which holds no data and is given to anyone, and its API, which needs the token. */
export class WebConsole {
  readonly token = randomBytes(24).toString('base64url')
  readonly traffic = new Traffic()
  readonly #calls = new KeptCalls()
  readonly #startedAt = Date.now()
  readonly #gateway: GatewayParts
  readonly #assets: ReadonlyMap<string, Asset>

  private constructor(gateway: GatewayParts, assets: ReadonlyMap<string, Asset>) {
    this.#gateway = gateway
    this.#assets = assets
  }

  static async open(gateway: GatewayParts): Promise<WebConsole> {
    return new WebConsole(gateway, await readAssets())
  }

  async serve(url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const asset = this.#assets.get(url.pathname)
    if (asset) return void response.writeHead(200, { 'content-type': asset.type }).end(asset.bytes)
    checkConsoleToken(request, this.token)
    sendJson(response, 200, toWire(await this.#answer(url, request)))
  }

  async #answer({ pathname, searchParams }: URL, request: IncomingMessage): Promise<object> {
    const gateway = this.#gateway
    const query = Object.fromEntries(searchParams)
    const { server = '', name = '', id = '', search = '' } = query
    switch (`${request.method} ${pathname}`) {
      case 'GET /api/overview':
        return overviewOf(gateway, this.#startedAt, this.traffic)
      case 'POST /api/release':
        return releaseEdit(gateway.reloader, await this.#bodyOf(request))
      case 'GET /api/traffic':
        return this.traffic.view(query)
      case 'GET /api/history':
        return searchAudit(gateway, query, () => request.socket.destroyed)
      case 'GET /api/tools':
        return searchTools(gateway, server, search)
      case 'GET /api/tool':
        return toolView((await operatorEndpointOf(gateway, server)).server.catalog, name)
      case 'GET /api/report':
        return reportOn(endpointOf(gateway, server))
      case 'POST /api/preview':
        return this.#calls.start(await PlaygroundCall.open(gateway, await this.#bodyOf(request)), 'preview')
      case 'POST /api/call':
        return this.#calls.start(await PlaygroundCall.open(gateway, await this.#bodyOf(request)), 'call')
      case 'GET /api/call':
        return this.#calls.transcriptOf(id)
      case 'POST /api/cancel':
        return this.#calls.cancel(id)
      case 'POST /api/resources':
        return askForResources(gateway, await this.#bodyOf(request))
      case 'GET /api/approvals':
        return { rows: await approvalRows(gateway) }
      case 'GET /api/approval':
        return heldRequest(gateway, id)
      case 'POST /api/decide':
        return decide(gateway, await this.#bodyOf(request))
      default:
        throw new Refusal('not_found', 'Nothing is served here.')
    }
  }

  async #bodyOf(request: IncomingMessage): Promise<unknown> {
    const { max_request_size, max_json_depth } = this.#gateway.reloader.snapshot.config.limits
    // Only the holder of the token gets this far, so nothing is charged to the agents' budget.
    const share = new MemoryShare(new MemoryBudget(() => max_request_size))
    const body = await readBody(request, max_request_size, share, false)
    if (!Buffer.isBuffer(body)) throw new Refusal('invalid_request', 'The request was cut short.')
    return parseMessage(body, max_json_depth)
  }
}
