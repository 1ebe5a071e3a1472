// The state of the whole gateway, which the page asks for every few seconds.
import { isDeepStrictEqual } from 'node:util'
import { VERSION } from '../base/package.ts'
import type { Config } from '../config/config.ts'
import { Refusal } from '../core/refusal.ts'
import type { Source } from '../core/source.ts'
import { ownValue } from '../json/value.ts'
import type { Endpoint } from '../transport/snapshot.ts'
import { callerHeadersOf } from './inventory.ts'
import type { Observed } from './observed.ts'
import type { Traffic } from './traffic.ts'
import type { ApiView, Overview, ServerView, WayIn } from './views.ts'

function waysInto({ gate, server }: Endpoint, { consumers = {}, oauth, sign_in }: Config): WayIn[] {
  const hasKeys = Object.values(consumers).some(
    ({ keys, subscriptions }) => keys.length > 0 && ownValue(subscriptions, server.name),
  )
  const ways: Record<WayIn, unknown> = { open: gate.isPublic || !gate.hasAccessControl, sign_in, oauth, key: hasKeys }
  return (Object.keys(ways) as WayIn[]).filter((way) => ways[way])
}

function serverView(endpoint: Endpoint, { reloader: { snapshot }, url }: Observed): ServerView {
  const { path, server } = endpoint
  const { name, catalog } = server
  return {
    name,
    title: catalog.apis.map(({ source }) => source.title).join(', '),
    path,
    url: url && (snapshot.config.listen.public_url ?? url) + path,
    toolCount: catalog.tools.size,
    isSearched: catalog.isSearched,
    waysIn: waysInto(endpoint, snapshot.servers.get(name)?.config ?? snapshot.config),
    hasResources: catalog.providers.some(({ resources, prompts }) => resources || prompts),
    callerHeaders: callerHeadersOf(catalog),
  }
}

function sourceFacts({ title, tools, features }: Source): Partial<ApiView> {
  const { resources = [], resourceTemplates = [], prompts = [] } = features?.lists ?? {}
  const mcp = features && {
    protocol: features.protocol,
    sessions: features.sessions,
    resourceCount: resources.length + resourceTemplates.length,
    promptCount: prompts.length,
  }
  return { title, toolCount: tools.length, mcp }
}

export function overviewOf(gateway: Observed, startedAt: number, traffic: Traffic): Overview {
  const { snapshot, status, reloadedAt } = gateway.reloader
  const endpoints = [...snapshot.endpoints.values()]
  const served = new Map(
    endpoints.flatMap(({ server }) => server.catalog.apis.map(({ name, source }) => [name, source])),
  )
  const { apis, problems, opened, held, waiting, needsRestart } = status
  const ofApis = new Set(apis.flatMap((api) => api.problems))
  return {
    version: VERSION,
    startedAt,
    reloadedAt: reloadedAt?.getTime(),
    isStopping: gateway.http.mcp.isDraining,
    hasAudit: snapshot.config.audit !== undefined,
    edit: { problems: problems.filter((problem) => !ofApis.has(problem)), opened, held, waiting, needsRestart },
    apis: apis.map((api) => {
      const source = served.get(api.name)
      return { ...api, unreachableAt: traffic.unreachableAt.get(api.name), ...(source && sourceFacts(source)) }
    }),
    servers: endpoints.map((endpoint) => serverView(endpoint, gateway)),
  }
}

/** Applies a held edit, if it is still the one that the page showed. */
export async function releaseEdit({ reloader }: Observed, shown: unknown): Promise<object> {
  if (!isDeepStrictEqual(shown, reloader.status.held)) {
    throw new Refusal('invalid_request', 'The config has changed again, so nothing was applied. Look at it once more.')
  }
  await reloader.reload()
  return {}
}
