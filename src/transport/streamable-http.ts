import type { IncomingMessage, ServerResponse } from 'node:http'
import { headerOf } from '../base/http.ts'
import { endOfTurn } from '../base/pace.ts'
import type { Caller } from '../core/caller.ts'
import { waitForTimeSlice } from '../core/caller.ts'
import { MemoryPool, NO_ROOM_FOR_REQUEST } from '../core/memory.ts'
import { Refusal } from '../core/refusal.ts'
import { asRefusal, countIfMalformed } from '../core/telemetry.ts'
import { PARSING_STEP } from '../json/large.ts'
import { MAX_NOTIFICATION_BACKLOG } from '../mcp/context.ts'
import { InFlight } from '../mcp/in-flight.ts'
import type { Listeners, Stream } from '../mcp/listeners.ts'
import { parseLargeMessage, parseMessage, type Request } from '../mcp/message.ts'
import { readEdges, type UnreadMessage } from '../mcp/message-buffer.ts'
import type { Questions } from '../mcp/questions.ts'
import { type Reply, refused, refuseUnread, respond } from '../mcp/respond.ts'
import { isLegacy } from '../mcp/revisions.ts'
import { admit } from './admission.ts'
import type { HttpRoute } from './http.ts'
import { readBody } from './http-body.ts'
import { HttpContext } from './http-context.ts'
import { acceptsEvents, openEvents, releaseOnceRead, sendReply } from './http-reply.ts'
import { answerPreflight, checkOrigin } from './origin.ts'
import { challengeOf } from './resource-metadata.ts'
import type { Endpoint, Snapshot } from './snapshot.ts'

export function statedRevision({ headers }: IncomingMessage): string | undefined {
  return headerOf(headers, 'mcp-protocol-version')
}

/** Before the stateless revision, a client asks for its stream with a GET. Some state no revision on it. */
function asksForLegacyStream(request: IncomingMessage): boolean {
  if (request.method !== 'GET' || !acceptsEvents(request)) return false
  const revision = statedRevision(request)
  return revision === undefined || isLegacy(revision)
}

function endpointAt(path: string, { endpoints }: Snapshot): Endpoint {
  const endpoint = endpoints.get(path)
  if (!endpoint) throw new Refusal('not_found', 'The server is gone.')
  return endpoint
}

/** Someone who has not said who they are is asked to, rather than forbidden. */
function askingToSignIn(refusal: Refusal, caller: Caller | undefined, { gate }: Endpoint): Refusal {
  const isUnknown = refusal.kind === 'insufficient_scope' && caller?.identity.kind === 'anonymous'
  return isUnknown && gate.hasAccessControl ? new Refusal('unauthenticated', refusal.message, refusal.details) : refusal
}

/** MCP's Streamable HTTP, with no stored sessions. */
export class StreamableHttp {
  /** While this is set, `/readyz` says not ready and no connection is kept alive. */
  isDraining = false
  /** While this is set, replies wait for it. */
  pause: Promise<void> | undefined
  readonly inFlight = new InFlight()
  readonly questions: Questions
  readonly listeners: Listeners
  readonly #snapshot: () => Snapshot
  readonly #memory: MemoryPool

  constructor(snapshot: () => Snapshot, listeners: Listeners, questions: Questions) {
    this.questions = questions
    this.#snapshot = snapshot
    this.listeners = listeners
    this.#memory = new MemoryPool(() => snapshot().limits)
  }

  readonly route: HttpRoute = (path, snapshot) => {
    const endpoint = snapshot.endpoints.get(path)
    return endpoint && ((request, response) => this.#serve(request, response, snapshot, endpoint))
  }

  async #serve(request: IncomingMessage, response: ServerResponse, first: Snapshot, asked: Endpoint): Promise<void> {
    let [snapshot, endpoint] = [first, asked]
    let caller: Caller | undefined
    let reply: Reply
    const revision = statedRevision(request)
    const memory = this.#memory.reserve()
    try {
      checkOrigin(request, response, snapshot.listen)
      if (request.method === 'OPTIONS') return answerPreflight(request, response)
      const admitting = admit(request, snapshot, endpoint)
      caller = admitting instanceof Promise ? await admitting : admitting
      if (asksForLegacyStream(request))
        return new HttpContext(this, endpoint, caller, memory, response, revision).listen()
      if (request.method !== 'POST') throw new Refusal('method_not_allowed', 'Send MCP messages with POST.')
      const body = await readBody(request, snapshot.limits.max_request_size, memory.request, isLegacy(revision))
      if (!body) return
      await (memory.isCounted ? waitForTimeSlice({ caller, memory }) : endOfTurn())
      // A body may be slow to arrive, and must not keep rights that a reload took away meanwhile.
      while (snapshot !== this.#snapshot()) {
        snapshot = this.#snapshot()
        endpoint = endpointAt(endpoint.path, snapshot)
        caller = await admit(request, snapshot, endpoint)
      }
      snapshot.users.enter()
      try {
        reply = await answer(body, new HttpContext(this, endpoint, caller, memory, response, revision), snapshot)
      } finally {
        snapshot.users.leave()
      }
    } catch (error) {
      const refusal = asRefusal(error, snapshot.telemetry)
      countIfMalformed(refusal, snapshot.telemetry, endpoint.server.name, caller)
      reply = refused(undefined, refusal, revision)
    } finally {
      if (memory.isCounted) releaseOnceRead(response, memory, snapshot.limits.request_timeout)
    }
    if (reply.kind === 'response' && reply.refusal && !response.headersSent) {
      reply.refusal = askingToSignIn(reply.refusal, caller, endpoint)
      const challenge = challengeOf(reply.refusal, request, snapshot, endpoint)
      if (challenge) response.setHeader('www-authenticate', challenge)
    }
    await (this.pause ?? endOfTurn())
    if (this.isDraining) response.shouldKeepAlive = false
    sendReply(response, reply)
  }

  /** Admits a request anew, and keeps the snapshot that admitted it open during the step. */
  async readmit<T>(
    request: IncomingMessage,
    path: string,
    step: (endpoint: Endpoint, caller: Caller) => Promise<T>,
  ): Promise<T> {
    const snapshot = this.#snapshot()
    const endpoint = endpointAt(path, snapshot)
    snapshot.users.enter()
    try {
      return await step(endpoint, await admit(request, snapshot, endpoint))
    } finally {
      snapshot.users.leave()
    }
  }

  /** Turns a response into a stream of list changes. The caller is admitted anew at each reload. */
  openStream(response: ServerResponse, path: string, client: string, request?: Request): void {
    if (this.isDraining) throw new Refusal('unavailable', 'The gateway is shutting down.', { retryAfterSeconds: 5 })
    this.listeners.assertHasRoom(this.#snapshot().limits.max_streams)
    if (response.req.socket.destroyed) return
    const { req } = response
    const withViewer: Stream['withViewer'] = (step) =>
      this.readmit(req, path, ({ server }, caller) => step({ catalog: server.catalog, caller, headers: req.headers }))
    const isBehind = (): boolean => response.writableLength > MAX_NOTIFICATION_BACKLOG
    response.on('close', this.listeners.add({ ...openEvents(response), client, withViewer, isBehind }, request))
  }
}

function answer(body: Buffer | UnreadMessage, context: HttpContext, { limits }: Snapshot): Reply | Promise<Reply> {
  if (!Buffer.isBuffer(body)) return refuseUnread(body, NO_ROOM_FOR_REQUEST, context)
  if (!context.memory.takeParsed(body)) return refuseUnread(readEdges(body), NO_ROOM_FOR_REQUEST, context)
  if (body.length < 2 * PARSING_STEP) return respond(parseMessage(body, limits.max_json_depth), context, body)
  const parsing = parseLargeMessage(body, limits.max_json_depth, () => waitForTimeSlice(context))
  return parsing.then((message) => respond(message, context))
}
