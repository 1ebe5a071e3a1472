import { FerruleError } from '../../../base/error.ts'
import type { HttpReply, HttpRequest } from '../../../base/http.ts'
import { plural } from '../../../base/text.ts'
import { MemoryShare, NO_ROOM_FOR_REQUEST } from '../../../core/memory.ts'
import { Refusal } from '../../../core/refusal.ts'
import type { CallContext, Preview } from '../../../core/tool.ts'
import { CredentialValues, personalOf } from '../../../credentials/credential.ts'
import { MASK, type Masker } from '../../../credentials/mask.ts'
import { address, authorize } from '../../../http-client/address.ts'
import { exchange, type Outgoing } from '../../../http-client/exchange.ts'
import { ExchangeFailure } from '../../../http-client/failure.ts'
import { MAX_REDIRECTS, redirected } from '../../../http-client/redirect.ts'
import type { Backend, Channel } from './backend.ts'

function addressed(backend: Backend, channel: Channel, request: HttpRequest, call: CallContext): Outgoing {
  return address(request, channel.findTarget(call.headers), backend.headers, call)
}

function show(masker: Masker, { supplied }: Channel, outgoing: Outgoing, secrets: readonly string[]): Preview {
  const shown = masker.request(outgoing, supplied.header, supplied.cookie)
  return { ...shown, url: masker.text(shown.url, secrets) }
}

/** The request as it would be sent. No token is fetched for it. */
export function preview(backend: Backend, channel: Channel, request: HttpRequest, call: CallContext): Preview {
  const { credentials, masker } = backend.authorizationFor(call.caller, channel)
  const { values } = new CredentialValues(credentials, [], MASK)
  return show(masker, channel, authorize(addressed(backend, channel, request, call), credentials, values), [])
}

export async function assertConnected(backend: Backend, channel: Channel, call: CallContext): Promise<void> {
  for (const credential of personalOf(backend.authorizationFor(call.caller, channel).credentials))
    await credential.get(call)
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
  const { credentials, fixed, masker } = backend.authorizationFor(call.caller, channel)
  let outgoing = addressed(backend, channel, request, call)
  // Nor must a person who is connecting their account.
  const fetching = fixed ?? CredentialValues.of(credentials, call)
  let shown = fetching instanceof Promise ? await fetching : fetching
  const bounds = {
    deadline: performance.now() + timeout,
    maxSize,
    share: new MemoryShare(backend.answers),
    cancellation: call.cancellation,
    keepsEvents: true,
    onEvents:
      call.progress && ((count: number): void => call.progress?.({ progress: count, message: plural(count, 'event') })),
  }
  let [mayReconnect, isFirstTry, redirects] = [isRepeatable, true, 0]
  if (call.memory?.request.take(request.path.length + (request.body?.length ?? 0)) === false) {
    throw NO_ROOM_FOR_REQUEST
  }
  for (;;) {
    const authorized = authorize(outgoing, credentials, shown.values)
    const endRequest = call.span?.traceRequest(authorized)
    call.observer?.request(show(masker, channel, authorized, shown.secrets))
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
    const masked = masker.reply(reply, shown.secrets)
    if (!isRepeatable && outgoing.method !== request.method) masked.followsWrite = true
    call.observer?.reply(masked, shown.secrets[0])
    // After a write's redirect, a 401 does not say that the write was refused.
    if (reply.status === 401 && !fixed && !masked.followsWrite) {
      const renewed = await shown.renew(call, isRepeatable, isFirstTry)
      if (!renewed) return masked
      shown = renewed
      isFirstTry = false
      continue
    }
    const next = redirects < MAX_REDIRECTS ? redirected(outgoing, reply) : undefined
    if (!next) return masked
    outgoing = next
    redirects += 1
  }
}
