import { clip } from '../base/text.ts'
import type { InputRequired } from '../core/input.ts'
import { Refusal } from '../core/refusal.ts'
import { catalogOf, clientKeyOf, type RequestContext, requesterOf } from './context.ts'
import type { CheckedRequest } from './message.ts'
import type { Answer } from './methods.ts'
import { ask, gather, listAnswer, type ProviderResult, passOn, refusingFailure } from './providers.ts'
import { membersOf } from './response.ts'
import { MODERN } from './revisions.ts'

/** The codes for a resource that is not there: in the revisions with a handshake, and in the stateless one. */
const NOT_FOUND = { legacy: -32002, modern: -32602 }

function uriOf({ params: { uri } }: CheckedRequest): string {
  if (typeof uri !== 'string') throw new Refusal('invalid_params', '"uri" must be the URI of a resource.')
  return uri
}

function notFound(
  { revision }: CheckedRequest,
  uri: string,
  message = `Unknown resource ${JSON.stringify(clip(uri, 200))}.`,
): Refusal {
  return new Refusal('upstream_error', message, {
    code: NOT_FOUND[revision === MODERN ? 'modern' : 'legacy'],
    data: { uri },
  })
}

export function resourcesList(
  name: 'resources' | 'resourceTemplates',
): (request: CheckedRequest, context: RequestContext) => Promise<Answer> {
  return (request, context) =>
    listAnswer(name, request, context, async ({ uris }) => {
      const entries = await gather(name, uris.providers, context)
      return entries.map(([provider, entry]) => uris.rewrite(provider.name, entry))
    })
}

/** A URI that no source has listed, such as a link in a result, is tried at each that may have it. */
export function resourcesRead(request: CheckedRequest, context: RequestContext): Promise<Answer> {
  const exposed = uriOf(request)
  return passOn(request, context, async ({ uris }, call): Promise<ProviderResult | InputRequired> => {
    // Answers go to no source but the one that asked.
    const asker = call.client?.answers?.asker
    const candidates = uris
      .resolve(exposed)
      .filter(({ provider }) => !asker?.startsWith('upstream ') || asker === `upstream ${provider.name}`)
    let failure: Refusal | undefined
    for (const { provider, uri } of candidates) {
      try {
        return await ask(provider, 'resources/read', { uri }, call)
      } catch (error) {
        if (!(error instanceof Refusal) || error.kind !== 'upstream_error') throw error
        const isMissing = Object.values(NOT_FOUND).includes(error.details.code ?? 0)
        if (!isMissing) failure = error
        else failure ??= notFound(request, exposed, error.message)
      }
    }
    throw failure ?? notFound(request, exposed)
  })
}

export async function resourcesSubscribe(request: CheckedRequest, context: RequestContext): Promise<Answer> {
  const uri = uriOf(request)
  const catalog = await catalogOf(context)
  const feed = context.feeds?.of(clientKeyOf(context))
  if (!feed || !(await refusingFailure(feed.subscribe(uri, { catalog, ...requesterOf(context) }))))
    throw notFound(request, uri)
  return { members: membersOf({}) }
}

export function resourcesUnsubscribe(request: CheckedRequest, context: RequestContext): Answer {
  context.feeds?.find(clientKeyOf(context))?.unsubscribe(uriOf(request))
  return { members: membersOf({}) }
}
