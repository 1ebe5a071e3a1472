// The state of the whole gateway, which the page asks for every few seconds.
import { VERSION } from '../base/package.ts'
import type { Config } from '../config/config.ts'
import type { Source } from '../core/source.ts'
import { ownValue } from '../json/value.ts'
import type { Endpoint } from '../transport/snapshot.ts'
import { editView } from './edit.ts'
import type { GatewayParts } from './gateway-parts.ts'
import { callerHeadersOf } from './inventory.ts'
import type { Traffic } from './traffic/traffic.ts'
import type { AccessMethod, ApiView, Overview, ServerView } from './views.ts'

function accessMethodsOf({ gate, server }: Endpoint, { consumers = {}, oauth, sign_in }: Config): AccessMethod[] {
  const hasKeys = Object.values(consumers).some(
    ({ keys, subscriptions }) => keys.length > 0 && ownValue(subscriptions, server.name),
  )
  const ways: Record<AccessMethod, unknown> = {
    open: gate.isPublic || !gate.hasAccessControl,
    sign_in,
    oauth,
    key: hasKeys,
  }
  return (Object.keys(ways) as AccessMethod[]).filter((way) => ways[way])
}

function serverView(endpoint: Endpoint, { reloader: { snapshot }, url }: GatewayParts): ServerView {
  const { path, server } = endpoint
  const { name, catalog } = server
  return {
    name,
    title: catalog.apis.map(({ source }) => source.title).join(', '),
    path,
    url: url && (snapshot.config.listen.public_url ?? url) + path,
    toolCount: catalog.tools.size,
    isSearched: catalog.isSearched,
    accessMethods: accessMethodsOf(endpoint, snapshot.servers.get(name)?.config ?? snapshot.config),
    hasResources: catalog.providers.some(({ resources, prompts }) => resources || prompts),
    callerHeaders: callerHeadersOf(catalog),
    maxRequestSize: snapshot.config.limits.max_request_size,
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

export async function overviewOf(gateway: GatewayParts, startedAt: number, traffic: Traffic): Promise<Overview> {
  const { snapshot, status, reloadedAt } = gateway.reloader
  const endpoints = [...snapshot.endpoints.values()]
  const served = new Map(
    endpoints.flatMap(({ server }) => server.catalog.apis.map(({ name, source }) => [name, source])),
  )
  return {
    version: VERSION,
    startedAt,
    reloadedAt: reloadedAt?.getTime(),
    isStopping: gateway.http.mcp.isDraining,
    hasAudit: snapshot.config.audit !== undefined,
    edit: await editView(gateway.reloader),
    apis: status.apis.map((api) => {
      const source = served.get(api.name)
      return { ...api, unreachableAt: traffic.unreachableAt.get(api.name), ...(source && sourceFacts(source)) }
    }),
    servers: endpoints.map((endpoint) => serverView(endpoint, gateway)),
  }
}
