import { Share } from '../../../base/budget.ts'
import { FerruleError } from '../../../base/error.ts'
import type { HttpReply, HttpRequest } from '../../../base/http.ts'
import { plural } from '../../../base/text.ts'
import { NO_ROOM_FOR_REQUEST } from '../../../core/memory.ts'
import { Refusal } from '../../../core/refusal.ts'
import type { CallContext, Preview } from '../../../core/tool.ts'
import { MASK } from '../../../credentials/mask.ts'
import { address, authorize } from '../../../http-client/address.ts'
import { exchange, type Outgoing } from '../../../http-client/exchange.ts'
import { ExchangeFailure } from '../../../http-client/failure.ts'
import { MAX_REDIRECTS, redirected } from '../../../http-client/redirect.ts'
import type { Backend, Channel } from './backend.ts'

const NONE: readonly string[] = []

function addressed(backend: Backend, channel: Channel, request: HttpRequest, call: CallContext): Outgoing {
  return address(request, channel.findTarget(call.headers), backend.headers, call.headers)
}

function credentialValues({ credentials }: Channel, token: string | undefined): readonly string[] {
  if (credentials.length === 0) return NONE
  return credentials.map(({ value }) => (typeof value === 'string' ? value : `Bearer ${token}`))
}

function show(backend: Backend, { supplied }: Channel, outgoing: Outgoing): Preview {
  return backend.masker.request(outgoing, supplied.header, supplied.cookie)
}

/** The request as it would be sent. No token is fetched for it. */
export function preview(backend: Backend, channel: Channel, request: HttpRequest, call: CallContext): Preview {
  const outgoing = addressed(backend, channel, request, call)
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
  call: CallContext,
): Promise<HttpReply> {
  const { timeout, max_response_size: maxSize } = backend.options
  // The first call loads the HTTP client, which must not use up the backend's time.
  const { dispatcher } = backend
  const bounds = {
    deadline: performance.now() + timeout,
    maxSize,
    share: new Share(backend.answers),
    cancellation: call.cancellation,
    keepsEvents: true,
    onEvents:
      call.progress && ((count: number): void => call.progress?.({ progress: count, message: plural(count, 'event') })),
  }
  const tokens = channel.credentials.map(({ value }) => value).find((value) => typeof value !== 'string')
  let outgoing = addressed(backend, channel, request, call)
  let [mayReconnect, mayRenew, redirects] = [isRepeatable, isRepeatable, 0]
  if (call.memory?.request.take(request.path.length + (request.body?.length ?? 0)) === false) {
    throw NO_ROOM_FOR_REQUEST
  }
  // It goes to a token endpoint in exchange for another, and never to a backend.
  const callerToken = call.caller.identity.token
  let token = tokens && (await tokens.get(callerToken))
  for (;;) {
    const authorized = authorize(outgoing, channel.credentials, credentialValues(channel, token))
    const endRequest = call.span?.traceRequest(authorized)
    call.observer?.request(show(backend, channel, authorized))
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
    call.observer?.reply(masked, token)
    if (reply.status === 401 && tokens && token) {
      tokens.discard(callerToken, token)
      if (!mayRenew) return masked
      mayRenew = false
      token = await tokens.get(callerToken)
      continue
    }
    const next = redirects < MAX_REDIRECTS ? redirected(outgoing, reply) : undefined
    if (!next) return masked
    outgoing = next
    redirects += 1
  }
}
