import { headerOf } from '../base/http.ts'
import { objectOf } from '../base/json.ts'
import { Refusal } from '../base/refusal.ts'
import { clip } from '../base/text.ts'
import { type Wire, wire, wireArray } from '../base/wire.ts'
import { isModernRequest } from './era.ts'
import type { Line } from './line.ts'
import { type Request, readId, readMessage } from './message.ts'
import { withoutRoom } from './no-room.ts'
import { errorResponse, membersOf, resultResponse, SERVER_INFO } from './response.ts'
import { allowsBatches, LEGACY, SUPPORTED } from './revisions.ts'
import { asRefusal } from './telemetry.ts'
import { callTool } from './tools-call.ts'

/** What a transport is to do about a message. */
export type Reply =
  | { kind: 'response'; json: Wire; refusal?: Refusal }
  | { kind: 'accepted' }
  | { kind: 'cancelled' }
  | { kind: 'listen'; request: Request }

const MAX_BATCH = 100
const CAPABILITIES = { tools: { listChanged: true } }
/** A reload can change the list at any time, and what a caller sees depends on its credentials. */
const CACHING = { ttlMs: 5000, cacheScope: 'private' }

export function refused(id: Wire | undefined, refusal: Refusal): Reply {
  return { kind: 'response', json: errorResponse(id, refusal), refusal }
}

/** The members of a result, for each method but `tools/call`. */
async function describe({ method, params }: Request, { server, caller }: Line, isModern: boolean): Promise<Wire> {
  const { instructions } = server.catalog
  if (method === 'tools/list') {
    if (params.cursor) throw new Refusal('invalid_params', 'The list has one page, so no cursor is valid.')
    const tools = wire`"tools":${await server.catalog.list(caller)}`
    return isModern ? wire`${tools},${membersOf(CACHING)}` : tools
  }
  if (method === 'server/discover' && isModern) {
    return membersOf({ supportedVersions: SUPPORTED, capabilities: CAPABILITIES, instructions, ...CACHING })
  }
  if (method === 'initialize' && !isModern) {
    const protocolVersion = LEGACY.find((revision) => revision === params.protocolVersion) ?? LEGACY[0]
    return membersOf({ protocolVersion, capabilities: CAPABILITIES, serverInfo: SERVER_INFO, instructions })
  }
  if (method === 'ping' && !isModern) return membersOf({})
  const message = `Unknown method ${JSON.stringify(clip(method, 80))}. This server has tools alone.`
  throw new Refusal(isModern ? 'unknown_method' : 'unknown_legacy_method', message)
}

async function respondToOne(value: unknown, line: Line, isBatched = false): Promise<Reply> {
  const id = readId(objectOf(value).id)
  try {
    const message = readMessage(value, id)
    if (!message || !('id' in message)) {
      if (message?.method === 'notifications/cancelled')
        line.inFlight.cancel(readId(message.params.requestId), line.sender)
      return { kind: 'accepted' }
    }
    const isModern = isModernRequest(message, line.headers)
    if (isModern && isBatched) throw new Refusal('invalid_request', 'This revision has no batches.')
    if (isModern && message.method === 'subscriptions/listen') return { kind: 'listen', request: message }
    const members = await (message.method === 'tools/call' ? callTool : describe)(message, line, isModern)
    if (members === undefined) return { kind: 'cancelled' }
    const held = line.unread?.take(members.length) === false ? withoutRoom(message.method) : members
    return { kind: 'response', json: resultResponse(message.id, held, isModern) }
  } catch (error) {
    return refused(id, asRefusal(error, line.server.telemetry))
  }
}

async function respondToBatch(values: unknown[], line: Line): Promise<Reply> {
  if (!allowsBatches(line.headers && headerOf(line.headers, 'mcp-protocol-version'))) {
    return refused(
      undefined,
      new Refusal('invalid_request', 'This revision has no batches. Send one message at a time.'),
    )
  }
  if (values.length === 0 || values.length > MAX_BATCH) {
    return refused(undefined, new Refusal('invalid_request', `A batch holds from 1 to ${MAX_BATCH} messages.`))
  }
  const replies = await Promise.all(values.map((value) => respondToOne(value, line, true)))
  const responses = replies.flatMap((reply) => (reply.kind === 'response' ? [reply.json] : []))
  if (responses.length > 0) return { kind: 'response', json: wireArray(responses) }
  return replies.find(({ kind }) => kind === 'cancelled') ?? { kind: 'accepted' }
}

/** Answers one parsed message or batch. It never rejects. */
export function respond(value: unknown, line: Line): Promise<Reply> {
  return Array.isArray(value) ? respondToBatch(value, line) : respondToOne(value, line)
}
