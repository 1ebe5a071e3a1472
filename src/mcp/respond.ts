import { Refusal } from '../core/refusal.ts'
import { asRefusal, countIfMalformed } from '../core/telemetry.ts'
import { ParsedText } from '../json/repeated-keys.ts'
import { type Spliced, spliceArray } from '../json/splice.ts'
import { type JsonObject, objectOf } from '../json/value.ts'
import type { Wire } from '../json/wire.ts'
import type { RequestContext } from './context.ts'
import { assertSupported, revisionOf } from './era.ts'
import { type Notification, readId, readMessage } from './message.ts'
import type { UnreadMessage } from './message-buffer.ts'
import { handlerOf } from './methods.ts'
import { errorResponse, resultResponse } from './response.ts'
import { hasBatches, MODERN } from './revisions.ts'
import { resultFor } from './tools-call.ts'

/** What a transport is to do about a message. */
export type Reply =
  { kind: 'response'; json: Spliced; refusal?: Refusal } | { kind: 'accepted' | 'cancelled' | 'listening' }

const MAX_BATCH = 100

export function refused(id: Wire | undefined, refusal: Refusal, revision: string | undefined): Reply {
  return { kind: 'response', json: errorResponse(id, refusal, revision), refusal }
}

/** The reply to a message that is refused without being parsed. */
export function refuseUnread({ id, isCall }: UnreadMessage, refusal: Refusal, context: RequestContext): Reply {
  const answer = id && isCall ? resultFor(refusal, context) : undefined
  if (id && answer && 'members' in answer) return { kind: 'response', json: resultResponse(id, answer, false) }
  return refused(id, refusal, context.revision)
}

function handleNotification(notification: Notification, context: RequestContext): Reply {
  assertSupported(context.revision)
  if (notification.method === 'notifications/initialized') context.onInitialized?.()
  if (notification.method === 'notifications/cancelled') {
    context.inFlight.cancel(readId(notification.params.requestId), context.sender)
  }
  return { kind: 'accepted' }
}

async function handleResponse(response: JsonObject, context: RequestContext): Promise<Reply> {
  assertSupported(context.revision)
  await context.questions.answer(response, context.caller)
  return { kind: 'accepted' }
}

/** All that a later message can depend on is done before the first `await`, so messages take effect in their order. */
async function respondToOne(value: unknown, context: RequestContext, isBatched = false): Promise<Reply> {
  const id = readId(objectOf(value).id)
  let isTakenUp = false
  try {
    const message = readMessage(value, id)
    if (!message) return await handleResponse(objectOf(value), context)
    if (!('id' in message)) return handleNotification(message, context)
    const { method, params } = message
    const request = { id: message.id, method, params, revision: revisionOf(message, context), isBatched }
    const isModern = request.revision === MODERN
    if (isBatched && (isModern || method === 'initialize')) {
      throw new Refusal('invalid_request', 'This request cannot be part of a batch. Send it alone.')
    }
    const answering = handlerOf(request, context)(request, context)
    isTakenUp = true
    const answer = await answering
    return 'members' in answer ? { kind: 'response', json: resultResponse(request.id, answer, isModern) } : answer
  } catch (error) {
    const { server, caller, revision } = context
    const refusal = asRefusal(error, server.telemetry)
    if (!isTakenUp) countIfMalformed(refusal, server.telemetry, server.name, caller)
    return refused(id, refusal, revision)
  }
}

async function respondToBatch(values: unknown[], context: RequestContext): Promise<Reply> {
  assertSupported(context.revision)
  if (!hasBatches(context.revision)) {
    throw new Refusal('invalid_request', 'This revision has no batches. Send one message at a time.')
  }
  if (values.length === 0 || values.length > MAX_BATCH) {
    throw new Refusal('invalid_request', `A batch holds from 1 to ${MAX_BATCH} messages.`)
  }
  const replies = await Promise.all(values.map((value) => respondToOne(value, context, true)))
  const responses = replies.flatMap((reply) => (reply.kind === 'response' ? [reply.json] : []))
  if (responses.length > 0) return { kind: 'response', json: spliceArray(responses) }
  return replies.find(({ kind }) => kind === 'cancelled') ?? { kind: 'accepted' }
}

/** Answers one parsed message or batch. It rejects with a `Refusal` where a batch is refused as a whole. */
export function respond(value: unknown, context: RequestContext, json?: Buffer): Promise<Reply> {
  context.message = json && new ParsedText(json, value)
  return Array.isArray(value) ? respondToBatch(value, context) : respondToOne(value, context)
}
