import { Share } from '../../../base/budget.ts'
import type { Cancellation } from '../../../base/cancellation.ts'
import { FerruleError } from '../../../base/error.ts'
import type { HttpReply, HttpRequest, ReceivedHeaders } from '../../../base/http.ts'
import { type Holding, NO_ROOM_FOR_REQUEST } from '../../../core/memory.ts'
import { Refusal } from '../../../core/refusal.ts'
import { MASK, type ShownRequest } from '../../../credentials/mask.ts'
import { address, authorize } from '../../../http-client/address.ts'
import { exchange, type Outgoing } from '../../../http-client/exchange.ts'
import { ExchangeFailure } from '../../../http-client/failure.ts'
import { MAX_REDIRECTS, redirected } from '../../../http-client/redirect.ts'
import type { Backend, Channel } from './backend.ts'

/** Sees each request and reply of a call, redirects and retries included, with the gateway's secrets masked. */
export interface HttpObserver {
  request(request: ShownRequest): void
  /** `token` is the one that was fetched for the request, which a successful answer may still hold. */
  reply(reply: HttpReply, token: string | undefined): void
}

/** Takes the reply's status, or the kind of failure. */
export type EndRequest = (outcome: number | string) => void

/** What sending knows of the call. The caller's headers go out only where the config names them. */
export interface Sending {
  headers: ReceivedHeaders
  cancellation: Cancellation
  /** The caller's OAuth token. It goes to a token endpoint in exchange for another, and never to a backend. */
  callerToken?: string
  holding?: Holding
  /** Present while tracing is on. It adds the trace's headers to a request that is about to go out. */
  traceRequest?: (outgoing: Outgoing) => EndRequest
  observer?: HttpObserver
}

const NONE: readonly string[] = []

function addressed(backend: Backend, channel: Channel, request: HttpRequest, sending: Sending): Outgoing {
  return address(request, channel.findTarget(sending.headers), backend.headers, sending.headers)
}

function credentialValues({ credentials }: Channel, token: string | undefined): readonly string[] {
  if (credentials.length === 0) return NONE
  return credentials.map(({ value }) => (typeof value === 'string' ? value : `Bearer ${token}`))
}

function show(backend: Backend, { supplied }: Channel, outgoing: Outgoing): ShownRequest {
  return backend.masker.request(outgoing, supplied.header, supplied.cookie)
}

/** The request as it would be sent. No token is fetched for it. */
export function preview(backend: Backend, channel: Channel, request: HttpRequest, sending: Sending): ShownRequest {
  const outgoing = addressed(backend, channel, request, sending)
  return show(backend, channel, authorize(outgoing, channel.credentials, credentialValues(channel, MASK)))
}

function explain(
  failure: ExchangeFailure,
  { options }: Backend,
  wasSent: boolean,
  isRepeatable: boolean,
): Error | Refusal {
  if (failure.progress.code === 'UND_ERR_MAX_ORIGINS_REACHED') {
    return new Refusal('unavailable', 'This API has connections to too many hosts (max_origins).', {
      retryAfterSeconds: 5,
    })
  }
  const what = failure.describe({
    timeout: options.timeout,
    maxSize: options.max_response_size,
    sizeSetting: 'max_response_size',
  })
  if (failure.kind === 'no_room' && isRepeatable) {
    return new Refusal('unavailable', `The backend ${what}.`, { retryAfterSeconds: 1 })
  }
  const advice = !wasSent
    ? ' Nothing was sent.'
    : isRepeatable
      ? ''
      : ' The request may have been carried out; check before you repeat it.'
  return new FerruleError('backend_failed', `The backend ${what}.${advice}`, { cause: failure })
}

/**
 * Sends a request and follows its redirects. Only a repeatable one is ever sent again: once on a connection that turned
 * out to be closed, and once with a new token after a 401.
 */
export async function send(
  backend: Backend,
  channel: Channel,
  request: HttpRequest,
  isRepeatable: boolean,
  sending: Sending,
): Promise<HttpReply> {
  const { timeout, max_response_size: maxSize } = backend.options
  // The first call loads the HTTP client, which must not use up the backend's time.
  const { dispatcher } = backend
  const bounds = {
    deadline: performance.now() + timeout,
    maxSize,
    share: new Share(backend.answers),
    cancellation: sending.cancellation,
  }
  const tokens = channel.credentials.map(({ value }) => value).find((value) => typeof value !== 'string')
  let outgoing = addressed(backend, channel, request, sending)
  let [mayReconnect, mayRenew, redirects] = [isRepeatable, isRepeatable, 0]
  backend.assertHasRoom()
  if (sending.holding?.request.take(request.path.length + (request.body?.length ?? 0)) === false) {
    throw NO_ROOM_FOR_REQUEST
  }
  backend.callsInFlight += 1
  try {
    let token = tokens && (await tokens.get(sending.callerToken))
    for (;;) {
      const authorized = authorize(outgoing, channel.credentials, credentialValues(channel, token))
      const endRequest = sending.traceRequest?.(authorized)
      sending.observer?.request(show(backend, channel, authorized))
      let reply: HttpReply
      try {
        reply = await exchange(dispatcher, authorized, bounds)
        endRequest?.(reply.status)
      } catch (failure) {
        if (!(failure instanceof ExchangeFailure)) throw failure
        endRequest?.(failure.progress.code ?? failure.kind)
        if (!mayReconnect || !failure.isStaleConnection) {
          throw explain(failure, backend, failure.progress.wasSent || redirects > 0, isRepeatable)
        }
        mayReconnect = false
        continue
      }
      const masked = backend.masker.reply(reply, token ? [token] : NONE)
      if (!isRepeatable && outgoing.method !== request.method) masked.followsWrite = true
      sending.observer?.reply(masked, token)
      if (reply.status === 401 && tokens && token) {
        tokens.discard(sending.callerToken, token)
        if (!mayRenew) return masked
        mayRenew = false
        token = await tokens.get(sending.callerToken)
        continue
      }
      const next = redirects < MAX_REDIRECTS ? redirected(outgoing, reply) : undefined
      if (!next) return masked
      outgoing = next
      redirects += 1
    }
  } finally {
    backend.callsInFlight -= 1
  }
}
