// Finds out which transport and revision a server speaks, and opens a session in them.
import { clip } from '../../../base/text.ts'
import { type Member, objectOfMembers, parseWire } from '../../../json/members.ts'
import { arrayOf, type JsonObject } from '../../../json/value.ts'
import { isLegacy, LEGACY, MODERN } from '../../../mcp/revisions.ts'
import { UpstreamFailure, unsent } from './failure.ts'
import type { Response } from './request.ts'
import { CAPABILITIES, CLIENT_INFO, type Session } from './session.ts'
import type { Headers, Transport } from './transport.ts'

export interface SessionRequest {
  isChild: boolean
  /** Starts a session that has said nothing yet. */
  start(kind: Transport['kind']): Session
  headers: Headers
  timeout: number
}

/** The statuses by which a server says that it takes no POST at this URL. */
const NO_POST = [400, 404, 405]

export function parseResult(members: readonly Member[]): JsonObject {
  return parseWire(objectOfMembers(members)) as JsonObject
}

/** The result, parsed. An error becomes a failure that quotes it. */
export function resultOf(method: string, { result, error }: Response): JsonObject {
  if (result) return parseResult(result)
  throw unsent(`refused ${method} (${clip(String(error.code), 20)}: ${clip(String(error.message), 300)})`)
}

/** Returns whether the server speaks the stateless revision. Older servers refuse the request, each in its own way. */
async function discover(session: Session, { headers, timeout }: SessionRequest): Promise<boolean> {
  session.revision = MODERN
  try {
    const { result = [] } = await session.request({ method: 'server/discover', params: {} }, headers, timeout).response
    session.about = parseResult(result)
    if (arrayOf(session.about.supportedVersions).includes(MODERN)) return true
  } catch (error) {
    if (!(error instanceof UpstreamFailure)) throw error
    const { status, wasSent, reason } = error.details
    const hasHungUp = wasSent && reason === undefined && !session.failure
    if (status === undefined && !hasHungUp) throw error
  }
  session.revision = undefined
  return false
}

function initialize(session: Session, { headers, timeout }: SessionRequest): Promise<Response> {
  const params = { protocolVersion: LEGACY[0], capabilities: CAPABILITIES, clientInfo: CLIENT_INFO }
  return session.request({ method: 'initialize', params }, headers, timeout).response
}

async function finishHandshake(session: Session, response: Response): Promise<void> {
  session.about = resultOf('initialize', response)
  const revision = String(session.about.protocolVersion)
  if (!isLegacy(revision) && revision !== '2024-10-07')
    throw unsent(`speaks an unknown revision, ${clip(revision, 40)}`)
  session.revision = revision
  await session.notify('notifications/initialized')
  await session.listen()
}

/** A child is greeted in the old way first, since some exit at any other first message, and others ignore it. */
async function greet(session: Session, opening: SessionRequest): Promise<void> {
  if (session.transport.kind === 'http' && (await discover(session, opening))) return
  const response = await initialize(session, opening)
  if (response.error && opening.isChild && (await discover(session, opening))) return
  await finishHandshake(session, response)
}

async function openOver(kind: Transport['kind'], opening: SessionRequest): Promise<Session> {
  const session = opening.start(kind)
  try {
    await greet(session, opening)
    if (session.failure) throw session.failure
    return session
  } catch (error) {
    void session.close()
    throw error
  }
}

export async function openSession(opening: SessionRequest): Promise<Session> {
  try {
    return await openOver(opening.isChild ? 'stdio' : 'http', opening)
  } catch (error) {
    if (!(error instanceof UpstreamFailure) || !NO_POST.includes(error.details.status ?? 0)) throw error
    return openOver('sse', opening).catch((second) => {
      throw NO_POST.includes(second.details?.status) ? error : second
    })
  }
}
