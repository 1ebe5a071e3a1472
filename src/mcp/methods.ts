import { clip } from '../base/text.ts'
import type { Catalog } from '../core/catalog.ts'
import { LOG_LEVELS, type Provider } from '../core/features.ts'
import { NO_ROOM_FOR_REPLY } from '../core/memory.ts'
import { Refusal } from '../core/refusal.ts'
import { splice } from '../json/splice.ts'
import { type JsonObject, objectOf } from '../json/value.ts'
import { catalogOf, clientKeyOf, type RequestContext } from './context.ts'
import type { CheckedRequest } from './message.ts'
import { completionComplete, promptsGet, promptsList } from './prompts.ts'
import { resourcesList, resourcesRead, resourcesSubscribe, resourcesUnsubscribe } from './resources.ts'
import { CACHING, membersOf, type Result, SERVER_INFO } from './response.ts'
import { MODERN, SUPPORTED } from './revisions.ts'
import { toolsCall } from './tools-call.ts'

/** A result, or why there is none. */
export type Answer = Result | { kind: 'cancelled' | 'listening' }

type Handler = (request: CheckedRequest, context: RequestContext) => Answer | Promise<Answer>

/** A source that is not loaded yet may turn out to have anything, and a client asks only once. */
function capabilitiesOf({ providers, awaitsMcpSource: any }: Catalog): JsonObject {
  const offers = (test: (provider: Provider) => unknown): boolean => any || providers.some(test)
  const subscribe = offers(
    ({ resources, features }) => resources && objectOf(features.capabilities.resources).subscribe,
  )
  return {
    tools: { listChanged: true },
    resources: offers(({ resources }) => resources) ? { listChanged: true, subscribe } : undefined,
    prompts: offers(({ prompts }) => prompts) ? { listChanged: true } : undefined,
    completions: offers(
      ({ resources, prompts, features }) => (resources || prompts) && features.capabilities.completions,
    )
      ? {}
      : undefined,
    logging: offers(({ features }) => features.capabilities.logging) ? {} : undefined,
  }
}

function initialize({ revision, params }: CheckedRequest, context: RequestContext): Answer {
  const { catalog } = context.server
  const [{ instructions }, capabilities] = [catalog, capabilitiesOf(catalog)]
  context.onInitialize?.(revision, objectOf(params.capabilities))
  return { members: membersOf({ protocolVersion: revision, capabilities, serverInfo: SERVER_INFO, instructions }) }
}

function discover(_: CheckedRequest, { server }: RequestContext): Answer {
  const [{ instructions }, capabilities] = [server.catalog, capabilitiesOf(server.catalog)]
  return { members: membersOf({ supportedVersions: SUPPORTED, capabilities, instructions, ...CACHING }) }
}

async function toolsList({ params, revision }: CheckedRequest, context: RequestContext): Promise<Answer> {
  if (params.cursor) throw new Refusal('invalid_params', 'The list has one page, so no cursor is valid.')
  const tools = await (await catalogOf(context)).list(context.caller, revision !== MODERN)
  if (context.memory?.reply.take(tools.length) === false) throw NO_ROOM_FOR_REPLY
  return { members: revision === MODERN ? splice`"tools":${tools},${membersOf(CACHING)}` : splice`"tools":${tools}` }
}

function listen(request: CheckedRequest, context: RequestContext): Answer {
  context.listen(request)
  return { kind: 'listening' }
}

function setLevel({ params: { level } }: CheckedRequest, context: RequestContext): Answer {
  const known = LOG_LEVELS.find((one) => one === level)
  if (!known) throw new Refusal('invalid_params', `"level" must be one of: ${LOG_LEVELS.join(', ')}.`)
  context.feeds?.logLevels.set(clientKeyOf(context), known)
  return { members: membersOf({}) }
}

const COMMON = {
  'tools/list': toolsList,
  'tools/call': toolsCall,
  'resources/list': resourcesList('resources'),
  'resources/templates/list': resourcesList('resourceTemplates'),
  'resources/read': resourcesRead,
  'prompts/list': promptsList,
  'prompts/get': promptsGet,
  'completion/complete': completionComplete,
}

/** The methods of the revisions with a handshake, and of the stateless one. */
const METHODS = {
  legacy: new Map<string, Handler>(
    Object.entries({
      ...COMMON,
      initialize,
      ping: (): Answer => ({ members: membersOf({}) }),
      'resources/subscribe': resourcesSubscribe,
      'resources/unsubscribe': resourcesUnsubscribe,
      'logging/setLevel': setLevel,
    }),
  ),
  modern: new Map<string, Handler>(
    Object.entries({ ...COMMON, 'server/discover': discover, 'subscriptions/listen': listen }),
  ),
}

/** The capability that a method needs, by the method's first word. */
const NEEDS = new Map(
  Object.entries({ resources: 'resources', prompts: 'prompts', completion: 'completions', logging: 'logging' }),
)

export function handlerOf({ method, revision }: CheckedRequest, { server }: RequestContext): Handler {
  const isModern = revision === MODERN
  const handler = (isModern ? METHODS.modern : METHODS.legacy).get(method)
  if (handler === toolsCall) return handler
  const capabilities = capabilitiesOf(server.catalog)
  const needed = NEEDS.get(method.split('/', 1)[0] as string)
  if (handler && (!needed || capabilities[needed])) return handler
  const offered = Object.keys(capabilities).filter((name) => capabilities[name])
  const message = `Unknown method ${JSON.stringify(clip(method, 80))}. This server has ${offered.join(', ')}${offered.length === 1 ? ' alone' : ''}.`
  throw new Refusal(isModern ? 'unknown_method' : 'unknown_legacy_method', message)
}
