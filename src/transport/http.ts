import type { IncomingMessage, ServerResponse } from 'node:http'
import { Refusal } from '../core/refusal.ts'
import { countIfMalformed } from '../core/telemetry.ts'
import { toWire } from '../json/wire.ts'
import type { Listeners } from '../mcp/listeners.ts'
import type { Questions } from '../mcp/questions.ts'
import { errorResponse } from '../mcp/response.ts'
import { waitForPipeline } from './connections.ts'
import { sendFailure, sendJson } from './http-reply.ts'
import { metadataRoute } from './resource-metadata.ts'
import type { Snapshot } from './snapshot.ts'
import { StreamableHttp, statedRevision } from './streamable-http.ts'

export type Handler = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>

/** Gives the handler for a path, which has no query or closing slash, or nothing if the path is another route's. */
export type HttpRoute = (path: string, snapshot: Snapshot) => Handler | undefined

/** Clients and browsers try these by themselves, and expect a 404. */
const PROBED_PATH = /\/\.well-known\/|^\/favicon\.ico$/

function notFound({ endpoints }: Snapshot): Refusal {
  const where = endpoints.has('/mcp') ? '/mcp' : '/<server>/mcp'
  return new Refusal('not_found', `Nothing is served here. MCP is at ${where}.`)
}

const KEY_NEEDED = toWire({
  error: 'invalid_request',
  error_description: "A key is needed: this gateway has no sign-in. Send a valid key as 'Authorization: Bearer <key>'.",
})

/** After a 401 that names no issuer, clients try to register for OAuth at `/register`, and show only that answer. */
function isRegistrationWithoutIssuer(path: string, { endpoints }: Snapshot): boolean {
  return path === '/register' && [...endpoints.values()].some(({ gate }) => gate.hasAccessControl && !gate.issuer)
}

/** The main port's requests: a table of routes inside one error boundary. */
export class HttpTransport {
  readonly mcp: StreamableHttp
  readonly #snapshot: () => Snapshot
  readonly #routes: readonly HttpRoute[]

  constructor(snapshot: () => Snapshot, listeners: Listeners, questions: Questions) {
    this.mcp = new StreamableHttp(snapshot, listeners, questions)
    this.#snapshot = snapshot
    this.#routes = [this.mcp.route, this.#probeRoute, metadataRoute, (path, { signIn }) => signIn?.route(path)]
  }

  /** A request for a path that is not the gateway's goes to `next`, if there is one. */
  readonly handle = (request: IncomingMessage, response: ServerResponse, next?: () => void): void => {
    this.#dispatch(request, response, next).catch((error) =>
      sendFailure(response, error, this.#snapshot().telemetry, (refusal) =>
        errorResponse(undefined, refusal, statedRevision(request)),
      ),
    )
  }

  async #dispatch(request: IncomingMessage, response: ServerResponse, next?: () => void): Promise<void> {
    if (!response.socket) await waitForPipeline(response)
    if (this.mcp.isDraining) response.shouldKeepAlive = false
    const snapshot = this.#snapshot()
    const url = request.url ?? ''
    const path = snapshot.endpoints.has(url) ? url : url.replace(/\/?(\?.*)?$/, '')
    for (const route of this.#routes) {
      const handler = route(path, snapshot)
      if (handler) return await handler(request, response)
    }
    if (next) next()
    else if (isRegistrationWithoutIssuer(path, snapshot)) sendJson(response, 404, KEY_NEEDED)
    else {
      const refusal = notFound(snapshot)
      if (!PROBED_PATH.test(path)) countIfMalformed(refusal, snapshot.telemetry)
      throw refusal
    }
  }

  readonly #probeRoute: HttpRoute = (path) => {
    if (path !== '/healthz' && path !== '/readyz') return undefined
    const isWell = path === '/healthz' || !this.mcp.isDraining
    return (_, response) => sendJson(response, isWell ? 200 : 503, toWire({ status: isWell ? 'ok' : 'draining' }))
  }
}
