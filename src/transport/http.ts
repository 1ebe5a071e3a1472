import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Caller } from '../access/caller.ts'
import type { Holding } from '../core/memory.ts'
import { Refusal } from '../core/refusal.ts'
import type { Wire } from '../json/wire.ts'
import { InFlight } from '../mcp/in-flight.ts'
import type { Listeners } from '../mcp/listeners.ts'
import { parseMessage, type Request } from '../mcp/message.ts'
import { type Reply, refused, respond } from '../mcp/respond.ts'
import { LEGACY } from '../mcp/revisions.ts'
import { asRefusal } from '../mcp/telemetry.ts'
import { admit } from './admission.ts'
import { holdings } from './holdings.ts'
import { readBody } from './http-body.ts'
import { type Exchanges, HttpLine, statedRevision } from './http-line.ts'
import { openEvents, releaseOnceRead, sendReply } from './http-reply.ts'
import { answerPreflight, checkOrigin } from './origin.ts'
import { waitForTurn } from './pipelining.ts'
import { challengeOf } from './protected-resource.ts'
import { serveMetadata, serveProbe } from './side-paths.ts'
import type { Endpoint, Site } from './site.ts'
import { endOfTurn } from './turn.ts'

/** Before the stateless revision, a client that has shaken hands asks for its stream with a GET. */
function asksForLegacyStream(request: IncomingMessage): boolean {
  if (request.method !== 'GET' || !request.headers.accept?.includes('text/event-stream')) return false
  return LEGACY.includes(statedRevision(request) ?? '')
}

function notFound({ endpoints }: Site): Refusal {
  const where = endpoints.has('/mcp') ? '/mcp' : '/<server>/mcp'
  return new Refusal('not_found', `Nothing is served here. MCP is at ${where}.`)
}

/** Streamable HTTP without sessions. */
export class HttpTransport implements Exchanges {
  /** While this is set, `/readyz` says not ready and no connection is kept alive. */
  isDraining = false
  readonly inFlight = new InFlight()
  readonly #site: () => Site
  readonly #listeners: Listeners
  readonly #hold: () => Holding

  constructor(site: () => Site, listeners: Listeners) {
    this.#site = site
    this.#listeners = listeners
    this.#hold = holdings(site)
  }

  /** A request for a path that is not the gateway's goes to `next`, if there is one. */
  readonly handle = (request: IncomingMessage, response: ServerResponse, next?: () => void): void => {
    this.#route(request, response, next).catch((error) => {
      const refusal = asRefusal(error, this.#site().telemetry)
      if (response.headersSent) response.destroy()
      else this.#send(refused(undefined, refusal, statedRevision(request)), response)
    })
  }

  async #route(request: IncomingMessage, response: ServerResponse, next?: () => void): Promise<void> {
    if (!response.socket) await waitForTurn(response)
    const site = this.#site()
    const url = request.url ?? ''
    const endpoint = site.endpoints.get(url)
    if (endpoint) return this.#serve(request, response, site, endpoint)
    const path = url.replace(/\/?(\?.*)?$/, '')
    const loosely = site.endpoints.get(path)
    if (loosely) return this.#serve(request, response, site, loosely)
    if (serveProbe(path, response, this.isDraining) || serveMetadata(path, request, response, site)) return
    if (!next) throw notFound(site)
    next()
  }

  async #serve(request: IncomingMessage, response: ServerResponse, site: Site, endpoint: Endpoint): Promise<void> {
    let reply: Reply
    let caller: Caller | undefined
    const holding = this.#hold()
    try {
      checkOrigin(request, response, site.listen)
      if (request.method === 'OPTIONS') return answerPreflight(request, response)
      const admitting = admit(request, site, endpoint)
      caller = admitting instanceof Promise ? await admitting : admitting
      if (asksForLegacyStream(request)) return this.openStream(response, endpoint.path)
      if (request.method !== 'POST') throw new Refusal('method_not_allowed', 'Send MCP messages with POST.')
      const body = await readBody(request, site.limits.max_request_size, holding.request)
      if (!body) return
      await endOfTurn()
      const line = new HttpLine(this, endpoint, caller, holding, response)
      reply = await respond(parseMessage(body, site.limits.max_json_depth), line)
    } catch (error) {
      reply = refused(undefined, asRefusal(error, site.telemetry), statedRevision(request))
    } finally {
      if (holding.isCounted) releaseOnceRead(response, holding, site.limits.request_timeout)
    }
    if (reply.kind === 'response' && reply.refusal) {
      // Someone who has not said who they are is asked to, rather than forbidden.
      const isUnknown =
        reply.refusal.kind === 'insufficient_scope' &&
        caller?.identity.kind === 'anonymous' &&
        endpoint.gate.hasAccessControl
      if (isUnknown) reply.refusal = new Refusal('unauthenticated', reply.refusal.message, reply.refusal.details)
      const challenge = challengeOf(reply.refusal, request, site, endpoint)
      if (challenge) response.setHeader('www-authenticate', challenge)
    }
    await endOfTurn()
    this.#send(reply, response)
  }

  #send(reply: Reply, response: ServerResponse): void {
    if (this.isDraining) response.shouldKeepAlive = false
    sendReply(response, reply)
  }

  /** Turns a response into a stream of list changes. The caller is admitted anew at each reload. */
  openStream(response: ServerResponse, path: string, request?: Request): void {
    if (this.isDraining) throw new Refusal('unavailable', 'The gateway is shutting down.', { retryAfterSeconds: 5 })
    this.#listeners.assertHasRoom(this.#site().limits.max_streams)
    if (response.req.socket.destroyed) return
    const currentList = async (): Promise<Wire> => {
      const site = this.#site()
      const endpoint = site.endpoints.get(path)
      if (!endpoint) throw new Refusal('not_found', 'The server is gone.')
      return endpoint.server.catalog.list(await admit(response.req, site, endpoint))
    }
    response.on('close', this.#listeners.add({ ...openEvents(response), currentList }, request))
  }
}
