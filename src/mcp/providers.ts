// What resources, prompts and completion share: a request that one of the server's MCP sources answers.
import { FerruleError } from '../base/error.ts'
import type { Catalog } from '../core/catalog.ts'
import { callFeature } from '../core/feature-call.ts'
import { type ListName, metaToPass, type Provider } from '../core/features.ts'
import { InputRequired } from '../core/input.ts'
import { NO_ROOM_FOR_REPLY } from '../core/memory.ts'
import { Refusal } from '../core/refusal.ts'
import type { CallContext } from '../core/tool.ts'
import { type Member, memberOf } from '../json/members.ts'
import { type Spliced, sizeOf, splice } from '../json/splice.ts'
import type { JsonObject } from '../json/value.ts'
import { toWire, type Wire, wire } from '../json/wire.ts'
import { catalogOf, type RequestContext, requesterOf } from './context.ts'
import type { CheckedRequest } from './message.ts'
import type { Answer } from './methods.ts'
import { CACHING, membersOf } from './response.ts'
import { MODERN } from './revisions.ts'
import { runCall } from './run-call.ts'

export interface ProviderResult {
  provider: Provider
  members: readonly Member[]
}

/** They describe the hop between the gateway and its source. */
const HOP_KEYS = ['resultType', 'ttlMs', 'cacheScope', '_meta']

function asRefusal(error: unknown): unknown {
  if (error instanceof InputRequired) return new Refusal('upstream_error', error.text)
  return error instanceof FerruleError ? new Refusal('upstream_error', error.message) : error
}

/** Runs a step that reaches a source. Unlike a tool's, its failure has no result to go in. */
export function refusingFailure<T>(step: Promise<T>): Promise<T> {
  return step.catch((error) => Promise.reject(asRefusal(error)))
}

export async function ask(
  provider: Provider,
  method: string,
  params: JsonObject,
  call: CallContext,
): Promise<ProviderResult | InputRequired> {
  const members = await refusingFailure(callFeature(provider, method, params, call))
  return members instanceof InputRequired ? members : { provider, members }
}

function counted(members: Spliced, { memory }: RequestContext): Spliced {
  if (memory?.reply.take(sizeOf(members)) === false) throw NO_ROOM_FOR_REPLY
  return members
}

/** Answers with a source's result as it came, but for any URIs that must change. */
export function passOn(
  request: CheckedRequest,
  context: RequestContext,
  run: (catalog: Catalog, call: CallContext) => Promise<ProviderResult | InputRequired>,
): Promise<Answer> {
  let catalog: Catalog
  const attempt = async (call: CallContext): Promise<ProviderResult | InputRequired> => {
    catalog = await call.server.catalog.of(call)
    return run(catalog, call)
  }
  return runCall(request, context, attempt, (result) => {
    if (result instanceof InputRequired) throw new Refusal('upstream_error', result.text)
    const { provider, members } = result
    const kept = members
      .filter(({ key }) => !HOP_KEYS.includes(key))
      .map(({ key, value }) => wire`${toWire(key)}:${catalog.uris.rewriteWire(provider.name, value)}`)
    if (request.method === 'resources/read' && request.revision === MODERN) {
      const ttlMs = Number(memberOf(members, 'ttlMs')?.value)
      kept.push(membersOf({ ...CACHING, ttlMs: Number.isSafeInteger(ttlMs) && ttlMs > 0 ? ttlMs : 0 }))
    }
    if (kept.length === 0) throw new Refusal('upstream_error', 'The MCP server gave an empty result.')
    const meta = memberOf(members, '_meta')
    return { members: counted(kept.join(',') as Wire, context), meta: meta && metaToPass(meta.value) }
  })
}

/** Each source's entries. A source that fails costs only its own, unless no other has answered. */
export async function gather(
  name: ListName,
  providers: readonly Provider[],
  context: Pick<RequestContext, 'caller' | 'headers'>,
): Promise<[Provider, JsonObject][]> {
  const call = requesterOf(context)
  const lists = await Promise.allSettled(providers.map(({ features }) => features.list(name, call)))
  const [first] = lists
  if (first?.status === 'rejected' && lists.every(({ status }) => status === 'rejected')) throw asRefusal(first.reason)
  return providers.flatMap((provider, index) => {
    const list = lists[index]
    return list?.status === 'fulfilled' ? list.value.map((entry): [Provider, JsonObject] => [provider, entry]) : []
  })
}

export async function listAnswer(
  name: ListName,
  { params, revision }: CheckedRequest,
  context: RequestContext,
  read: (catalog: Catalog) => Promise<unknown[]>,
): Promise<Answer> {
  if (params.cursor) throw new Refusal('invalid_params', 'The list has one page, so no cursor is valid.')
  const list = membersOf({ [name]: await read(await catalogOf(context)) })
  return { members: counted(revision === MODERN ? splice`${list},${membersOf(CACHING)}` : list, context) }
}
