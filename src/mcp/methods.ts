import { clip } from '../base/text.ts'
import { NO_ROOM_FOR_REPLY } from '../core/memory.ts'
import { Refusal } from '../core/refusal.ts'
import { type Spliced, splice } from '../json/splice.ts'
import { objectOf } from '../json/value.ts'
import type { RequestContext } from './context.ts'
import type { CheckedRequest } from './message.ts'
import { membersOf, SERVER_INFO } from './response.ts'
import { MODERN, SUPPORTED } from './revisions.ts'
import { toolsCall } from './tools-call.ts'

/** The members of a result without their braces, or why there is no result. */
export type Answer = { members: Spliced; resultType?: 'input_required' } | { kind: 'cancelled' | 'listening' }

type Handler = (request: CheckedRequest, context: RequestContext) => Answer | Promise<Answer>

const capabilities = { tools: { listChanged: true } }
/** A reload can change the list at any time, and what a caller sees depends on its credentials. */
const CACHING = { ttlMs: 5000, cacheScope: 'private' }

function initialize({ revision, params }: CheckedRequest, context: RequestContext): Answer {
  const { instructions } = context.server.catalog
  context.onInitialize?.(revision, objectOf(params.capabilities))
  return { members: membersOf({ protocolVersion: revision, capabilities, serverInfo: SERVER_INFO, instructions }) }
}

function discover(_: CheckedRequest, { server }: RequestContext): Answer {
  const { instructions } = server.catalog
  return { members: membersOf({ supportedVersions: SUPPORTED, capabilities, instructions, ...CACHING }) }
}

async function toolsList({ params, revision }: CheckedRequest, context: RequestContext): Promise<Answer> {
  if (params.cursor) throw new Refusal('invalid_params', 'The list has one page, so no cursor is valid.')
  const tools = await context.server.catalog.list(context.caller)
  if (context.memory?.reply.take(tools.length) === false) throw NO_ROOM_FOR_REPLY
  return { members: revision === MODERN ? splice`"tools":${tools},${membersOf(CACHING)}` : splice`"tools":${tools}` }
}

function listen(request: CheckedRequest, context: RequestContext): Answer {
  context.listen(request)
  return { kind: 'listening' }
}

const COMMON = { 'tools/list': toolsList, 'tools/call': toolsCall }

/** The methods of the revisions with a handshake, and of the stateless one. */
const METHODS = {
  legacy: new Map<string, Handler>(
    Object.entries({ ...COMMON, initialize, ping: (): Answer => ({ members: membersOf({}) }) }),
  ),
  modern: new Map<string, Handler>(
    Object.entries({ ...COMMON, 'server/discover': discover, 'subscriptions/listen': listen }),
  ),
}

export function handlerOf({ method, revision }: CheckedRequest): Handler {
  const isModern = revision === MODERN
  const handler = (isModern ? METHODS.modern : METHODS.legacy).get(method)
  if (handler) return handler
  const message = `Unknown method ${JSON.stringify(clip(method, 80))}. This server has tools alone.`
  throw new Refusal(isModern ? 'unknown_method' : 'unknown_legacy_method', message)
}
