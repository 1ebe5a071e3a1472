import { Refusal } from '../core/refusal.ts'
import { joined, type Spliced, sizeOf } from '../json/splice.ts'
import { objectOf } from '../json/value.ts'
import { type Wire, wireArray } from '../json/wire.ts'
import { describe } from './describe.ts'
import { assertSupported, revisionOf } from './era.ts'
import type { Line } from './line.ts'
import { type Notification, readId, readMessage } from './message.ts'
import { withoutRoom } from './no-room.ts'
import { errorResponse, resultResponse } from './response.ts'
import { hasBatches, MODERN } from './revisions.ts'
import { asRefusal } from './telemetry.ts'
import { callTool } from './tools-call.ts'

/** What a transport is to do about a message. */
export type Reply =
  | { kind: 'response'; json: Spliced; refusal?: Refusal }
  | { kind: 'accepted' }
  | { kind: 'cancelled' }
  | { kind: 'listening' }

const MAX_BATCH = 100

export function refused(id: Wire | undefined, refusal: Refusal, revision: string | undefined): Reply {
  return { kind: 'response', json: errorResponse(id, refusal, revision), refusal }
}

function heed(notification: Notification | undefined, line: Line): Reply {
  assertSupported(line.revision)
  if (notification?.method === 'notifications/initialized') line.onInitialized?.()
  if (notification?.method === 'notifications/cancelled') {
    line.inFlight.cancel(readId(notification.params.requestId), line.sender)
  }
  return { kind: 'accepted' }
}

/** All that a later message can depend on is done before the first `await`, so messages take effect in their order. */
async function respondToOne(value: unknown, line: Line, isBatched = false): Promise<Reply> {
  const id = readId(objectOf(value).id)
  try {
    const message = readMessage(value, id)
    if (!message || !('id' in message)) return heed(message, line)
    const revision = revisionOf(message, line)
    const isModern = revision === MODERN
    if (isBatched && (isModern || message.method === 'initialize')) {
      throw new Refusal('invalid_request', 'This request cannot be part of a batch. Send it alone.')
    }
    if (isModern && message.method === 'subscriptions/listen') {
      line.listen(message)
      return { kind: 'listening' }
    }
    const members = await (message.method === 'tools/call' ? callTool : describe)(message, line, revision)
    if (members === undefined) return { kind: 'cancelled' }
    const held = line.holding?.reply.take(sizeOf(members)) === false ? withoutRoom(message.method) : members
    return { kind: 'response', json: resultResponse(message.id, held, isModern) }
  } catch (error) {
    return refused(id, asRefusal(error, line.server.telemetry), line.revision)
  }
}

async function respondToBatch(values: unknown[], line: Line): Promise<Reply> {
  assertSupported(line.revision)
  if (!hasBatches(line.revision)) {
    throw new Refusal('invalid_request', 'This revision has no batches. Send one message at a time.')
  }
  if (values.length === 0 || values.length > MAX_BATCH) {
    throw new Refusal('invalid_request', `A batch holds from 1 to ${MAX_BATCH} messages.`)
  }
  const replies = await Promise.all(values.map((value) => respondToOne(value, line, true)))
  const responses = replies.flatMap((reply) => (reply.kind === 'response' ? [joined(reply.json)] : []))
  if (responses.length > 0) return { kind: 'response', json: wireArray(responses) }
  return replies.find(({ kind }) => kind === 'cancelled') ?? { kind: 'accepted' }
}

/** Answers one parsed message or batch. It rejects with a `Refusal` where a batch is refused as a whole. */
export function respond(value: unknown, line: Line): Promise<Reply> {
  return Array.isArray(value) ? respondToBatch(value, line) : respondToOne(value, line)
}
