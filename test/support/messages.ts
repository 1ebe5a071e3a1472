export const MODERN = '2026-07-28'
export const LEGACY = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05']

/** A key of `_meta` that the protocol reserves. */
export const reserved = (name: string) => `io.modelcontextprotocol/${name}`

export const notification = (method: string, params?: object) => ({ jsonrpc: '2.0', method, params })
export const request = (id: unknown, method: string, params?: object) => ({ ...notification(method, params), id })
export const cancel = (requestId: unknown) => notification('notifications/cancelled', { requestId })

export const initialize = (protocolVersion: unknown) =>
  request(0, 'initialize', { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } })

/** A request of the stateless revision. `meta` adds to its `_meta`, or with `undefined` takes from it. */
export function modern(id: unknown, method: string, params: object = {}, meta = {}) {
  const _meta = { [reserved('protocolVersion')]: MODERN, [reserved('clientCapabilities')]: {}, ...meta }
  return request(id, method, { ...params, _meta })
}

export const listen = (id: unknown, notifications: object = { toolsListChanged: true }) =>
  modern(id, 'subscriptions/listen', { notifications })

/** The options of a POST that states its revision. */
export const stating = (revision: string) => ({ headers: { 'mcp-protocol-version': revision } })

/** The options of a POST whose headers mirror a modern request. `changes` alters them, or with `undefined` drops them. */
export function mirroring({ method, params }: { method: string; params?: object }, changes = {}) {
  const name = params && 'name' in params ? params.name : undefined
  const all = { 'mcp-protocol-version': MODERN, 'mcp-method': method, 'mcp-name': name, ...changes }
  const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined))
  return { headers: headers as Record<string, string> }
}
