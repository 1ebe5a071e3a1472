// Prompts, and the completion of their arguments and of templates' variables.
import { clip } from '../base/text.ts'
import type { Catalog } from '../core/catalog.ts'
import type { Provider, Requester } from '../core/features.ts'
import { Refusal } from '../core/refusal.ts'
import { type JsonObject, objectOf } from '../json/value.ts'
import { catalogOf, type RequestContext, requesterOf } from './context.ts'
import type { CheckedRequest } from './message.ts'
import type { Answer } from './methods.ts'
import { ask, gather, listAnswer, passOn } from './providers.ts'
import { membersOf } from './response.ts'

type Entry = [Provider, JsonObject]

function providersOf({ providers }: Catalog): Provider[] {
  return providers.filter(({ prompts }) => prompts)
}

/** By the names that clients see. Where sources share a name, each gets its API's name in front, as tools do. */
function byName(entries: Entry[]): Map<string, Entry> {
  const wanted = ([{ prefix }, { name }]: Entry): string => prefix + name
  const counts = new Map<string, number>()
  for (const entry of entries) counts.set(wanted(entry), (counts.get(wanted(entry)) ?? 0) + 1)
  return new Map(
    entries.map((entry) => [
      counts.get(wanted(entry)) === 1 ? wanted(entry) : `${entry[0].name}_${wanted(entry)}`,
      entry,
    ]),
  )
}

/** The gateway's own lists spare a request to each source, but a session may have prompts of its own. */
async function findPrompt(
  name: unknown,
  catalog: Catalog,
  call: Requester,
): Promise<{ provider: Provider; name: unknown }> {
  if (typeof name !== 'string') throw new Refusal('invalid_params', '"name" must be the name of a prompt.')
  const providers = providersOf(catalog)
  const known = providers.flatMap((provider) =>
    (provider.features.lists.prompts ?? []).map((prompt): Entry => [provider, prompt]),
  )
  const found = byName(known).get(name) ?? byName(await gather('prompts', providers, call)).get(name)
  if (!found) throw new Refusal('invalid_params', `Unknown prompt ${JSON.stringify(clip(name, 80))}.`)
  return { provider: found[0], name: found[1].name }
}

export function promptsList(request: CheckedRequest, context: RequestContext): Promise<Answer> {
  return listAnswer('prompts', request, context, async (catalog) => {
    const entries = byName(await gather('prompts', providersOf(catalog), context))
    return Array.from(entries, ([name, [, prompt]]) => ({ ...prompt, name }))
  })
}

export function promptsGet(request: CheckedRequest, context: RequestContext): Promise<Answer> {
  const { params } = request
  return passOn(request, context, async (catalog, call) => {
    const { provider, name } = await findPrompt(params.name, catalog, call)
    return ask(provider, 'prompts/get', { name, arguments: params.arguments }, call)
  })
}

async function findReference(
  ref: JsonObject,
  context: RequestContext,
): Promise<{ provider: Provider; ref: JsonObject }> {
  const catalog = await catalogOf(context)
  if (ref.type === 'ref/prompt') {
    const { provider, name } = await findPrompt(ref.name, catalog, requesterOf(context))
    return { provider, ref: { ...ref, name } }
  }
  const [found] = ref.type === 'ref/resource' && typeof ref.uri === 'string' ? catalog.uris.resolve(ref.uri) : []
  if (!found) throw new Refusal('invalid_params', '"ref" must name a prompt or a resource template of this server.')
  return { provider: found.provider, ref: { ...ref, uri: found.uri } }
}

export async function completionComplete(request: CheckedRequest, context: RequestContext): Promise<Answer> {
  const { params } = request
  const { provider, ref } = await findReference(objectOf(params.ref), context)
  if (!provider.features.capabilities.completions) return { members: membersOf({ completion: { values: [] } }) }
  const forwarded = { ref, argument: params.argument, context: params.context }
  return passOn(request, context, (_, call) => ask(provider, 'completion/complete', forwarded, call))
}
