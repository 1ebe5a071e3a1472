import { hash } from 'node:crypto'
import { fileURLToPath } from 'node:url'

const CHILD = fileURLToPath(new URL('child.mjs', import.meta.url))

export interface BackendUrls {
  rest: string
  mcp: string
}

export const CONSUMERS = 200

export function keyOf(consumer: number): string {
  return `key-of-consumer-${consumer}`
}

export function mayPurge(consumer: number): boolean {
  return consumer % 2 === 0
}

function operation(operationId: string, edition: number, rest = {}): object {
  const properties = { id: { type: 'integer' }, tenant: { type: 'string' }, body: { type: 'object' } }
  const content = { 'application/json': { schema: { type: 'object', properties, required: ['id'] } } }
  return { operationId, summary: `Edition ${edition}.`, responses: { 200: { description: 'Done.', content } }, ...rest }
}

/** Each edition differs, so each reload builds every tool anew. */
export function documentOf(edition: number): object {
  const item = {
    parameters: [
      { in: 'path', name: 'id', required: true, schema: { type: 'integer' } },
      { in: 'query', name: 'manner', required: true, schema: { type: 'string' } },
    ],
    get: operation('read', edition),
    put: operation('write', edition, { requestBody: { content: { 'application/json': { schema: {} } } } }),
    delete: operation('purge', edition),
    post: operation('rare', edition),
  }
  return { openapi: '3.0.3', info: { title: 'Items', version: `${edition}` }, paths: { '/items/{id}': item } }
}

/** The faults all strike the API `flaky`. Calls to `steady` must never notice them. */
export function configOf(urls: BackendUrls, edition: number): object {
  const api = { openapi: 'items.json', base_url: urls.rest, headers: { 'x-tenant': '${http_x_tenant}' } }
  const consumers = Array.from({ length: CONSUMERS }, (_, consumer) => {
    const steady = { scopes: mayPurge(consumer) ? ['purge'] : [], rate_limit: `${1e6 + edition}/second` }
    const keys = [`sha256:${hash('sha256', keyOf(consumer))}`]
    return [`consumer-${consumer}`, { keys, subscriptions: { steady, search: {}, flaky: {}, mcp: {} } }]
  })
  return {
    apis: {
      steady: api,
      flaky: { ...api, timeout: '250ms', max_response_size: '1MiB' },
      remote: { mcp: urls.mcp, headers: api.headers },
      // Each edition replaces the child.
      child: { mcp: { command: process.execPath, args: [CHILD, edition] }, sessions: { shared: true } },
    },
    servers: {
      steady: { tools: { purge: { scopes: ['purge'] }, rare: { rate_limit: '1/minute' } } },
      search: { apis: { steady: {} }, discovery: 'search' },
      flaky: {},
      mcp: { apis: { remote: {}, child: {} } },
    },
    consumers: Object.fromEntries(consumers),
  }
}
