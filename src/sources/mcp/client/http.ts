// Streamable HTTP, in the revisions with sessions and in the stateless one.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Dispatcher } from 'undici'
import { headerOf } from '../../../base/http.ts'
import { USER_AGENT } from '../../../http-client/download.ts'
import { locationOf, MAX_REDIRECTS } from '../../../http-client/redirect.ts'
import { wireToBytes } from '../../../json/wire.ts'
import { type UpstreamFailure, unanswered } from './failure.ts'
import { Reply, type ReplyHandlers, refusalOf } from './reply.ts'
import type { Headers, MessageLimits, Outgoing, Pending, Receiver, Transport } from './transport.ts'

export interface HttpOptions extends MessageLimits {
  url: URL
  dispatcher: () => Dispatcher
}

/** How long a request that needs no answer is waited for, and a stream that stays open after its response. */
export const PATIENCE_MS = 2000
/** Some servers send the headers of their standing stream only with its first event. */
const STREAM_START_MS = 250
const RETRY_MS = { usual: 1000, least: 50, most: 30_000 }

const LOST_SESSION = /session|not initialized|protocol version/i
/** An unknown method, invalid arguments or an internal error. The server has taken up a request that gets one. */
const OWN_ERROR = /"code":\s*-3260[123]/
const NAMES_REQUEST = /"id":\s*\d/

function retryDelayOf({ retryMs = RETRY_MS.usual }: Reply): number {
  return Math.min(Math.max(retryMs, RETRY_MS.least), RETRY_MS.most)
}

/** What the two HTTP transports share: the requests to one server, which all end with the transport. */
export abstract class HttpRequests {
  protected readonly options: HttpOptions
  protected readonly receiver: Receiver
  protected sessionId: string | undefined
  protected isClosed = false
  /** Where messages are posted. */
  protected path: string

  constructor(options: HttpOptions, receiver: Receiver) {
    this.options = options
    this.receiver = receiver
    this.path = options.url.pathname + options.url.search
  }

  protected dispatch(
    method: string,
    given: Headers,
    body: Buffer | undefined,
    handlers: ReplyHandlers,
    pending?: Pending,
  ): Reply {
    const { url, dispatcher } = this.options
    const headers: Record<string, string> = { 'user-agent': USER_AGENT, ...given }
    headers.accept = method === 'GET' ? 'text/event-stream' : 'application/json, text/event-stream'
    if (body) headers['content-type'] = 'application/json'
    if (this.sessionId) headers['mcp-session-id'] = this.sessionId
    const reply = new Reply(this.options, this.receiver, handlers, pending)
    dispatcher().dispatch({ origin: url.origin, path: this.path, method, headers, body }, reply)
    return reply
  }

  /** Takes on the path that a redirect names, unless that would change the method or take credentials elsewhere. */
  protected follow(reply: Reply, redirects: number): boolean {
    if ((reply.status !== 307 && reply.status !== 308) || redirects >= MAX_REDIRECTS) return false
    const { origin } = this.options.url
    const next = locationOf(reply, origin + this.path)
    if (next?.origin !== origin) return false
    this.path = next.pathname + next.search
    return true
  }

  /** A request whose answer does not matter. */
  protected tell(method: string, headers: Headers, body?: Buffer): Promise<void> {
    return new Promise((resolve) => {
      this.dispatch(method, headers, body, { onEnd: () => resolve() }).abortAfter(PATIENCE_MS)
      setTimeout(resolve, PATIENCE_MS).unref()
    })
  }

  notify({ body, headers }: Outgoing): Promise<void> {
    return this.tell('POST', headers, wireToBytes(body))
  }
}

export class HttpTransport extends HttpRequests implements Transport {
  readonly kind = 'http'
  #standing: Reply | undefined

  get isStateful(): boolean {
    return this.sessionId !== undefined
  }

  request(message: Outgoing, pending: Pending, redirects = 0): void {
    const onEnd = (reply: Reply, failure?: UpstreamFailure): void => {
      if (!failure && this.follow(reply, redirects)) this.request(message, pending, redirects + 1)
      else this.#conclude(reply, failure, message.headers, pending)
    }
    const onStart = message.opensSession ? this.#takeSessionId : undefined
    this.#hold(this.dispatch('POST', message.headers, wireToBytes(message.body), { onStart, onEnd }, pending), pending)
  }

  readonly #takeSessionId = ({ headers, isSuccess }: Reply): void => {
    if (isSuccess) this.sessionId = headerOf(headers, 'mcp-session-id')
  }

  /** A stream that has brought its response is left to end, so that its connection can be used again. */
  #hold(reply: Reply, pending: Pending): void {
    pending.onSettled = (isAnswered) => {
      if (!isAnswered) reply.abort()
      else reply.abortAfter(PATIENCE_MS)
    }
  }

  /** The specification has 404 for a session that is gone. Many servers answer 400, and say why. */
  #isLost({ status, body }: Reply): boolean {
    if (status !== 400 && status !== 404) return false
    const text = body.toString('latin1')
    const hasSession = this.sessionId !== undefined
    if (status === 404) return hasSession && !(NAMES_REQUEST.test(text) && text.includes('-32601'))
    if (text.includes('-32022')) return true
    // Without a session, any 400 that names the request is that request's own error.
    const isOwnError = NAMES_REQUEST.test(text) && (!hasSession || OWN_ERROR.test(text))
    return !isOwnError && LOST_SESSION.test(text)
  }

  #conclude(reply: Reply, failure: UpstreamFailure | undefined, headers: Headers, pending: Pending): void {
    if (pending.isSettled) return
    if (!failure && this.#isLost(reply)) pending.fail(refusalOf(reply, 'reopen'))
    // The stateless revision sends its errors with a 400 or a 404.
    const mayHoldResponse = reply.isSuccess || reply.status === 400 || reply.status === 404
    if (!failure && !pending.isSettled && mayHoldResponse && reply.body.length > 0)
      this.receiver.receive(reply.body, pending)
    if (pending.isSettled) return
    if (reply.lastEventId && !reply.isCutOff) void this.#resume(reply, headers, pending)
    else pending.fail(failure ?? refusalOf(reply))
  }

  /** Since 2025-11-25 a server may close a request's stream, and give the rest to a GET that names the last event. */
  async #resume(ended: Reply, headers: Headers, pending: Pending): Promise<void> {
    await sleep(retryDelayOf(ended))
    if (pending.isSettled) return
    const onEnd = (reply: Reply, failure?: UpstreamFailure): void => {
      if (!reply.isStream) pending.fail(unanswered('broke off before its answer was whole'))
      reply.lastEventId ??= ended.lastEventId
      reply.retryMs ??= ended.retryMs
      this.#conclude(reply, failure, headers, pending)
    }
    const resuming = { ...headers, 'last-event-id': ended.lastEventId as string }
    this.#hold(this.dispatch('GET', resuming, undefined, { onEnd }, pending), pending)
  }

  listen(headers: () => Headers): Promise<void> {
    return new Promise((resolve) => {
      setTimeout(resolve, STREAM_START_MS).unref()
      this.#openStanding(headers, resolve)
    })
  }

  #openStanding(headers: () => Headers, onFirst?: () => void): void {
    if (this.isClosed) return
    const onStart = ({ isStream }: Reply): void =>
      onFirst ? onFirst() : isStream ? this.receiver.onStream() : undefined
    const onEnd = (reply: Reply, failure?: UpstreamFailure): void => {
      onFirst?.()
      // A server need not offer this stream, and some say so with a 404.
      if (onFirst && !reply.isStream && !failure) return
      if (reply.isStream || reply.status === 409) {
        setTimeout(() => this.#openStanding(headers), Math.max(retryDelayOf(reply), RETRY_MS.usual)).unref()
      } else if (failure || reply.status >= 500 || reply.status === 401) {
        this.receiver.onStream(failure ?? refusalOf(reply))
        setTimeout(() => this.#openStanding(headers), 2 * RETRY_MS.usual).unref()
      } else if (this.#isLost(reply)) this.receiver.end(unanswered('has forgotten the session'))
    }
    this.#standing = this.dispatch('GET', headers(), undefined, { onStart, onEnd })
  }

  async close(headers: Headers): Promise<void> {
    this.isClosed = true
    this.#standing?.abort()
    if (this.sessionId) await this.tell('DELETE', headers)
  }
}
