/** The stateless revision: no handshake, and each request says who sends it. */
export const MODERN = '2026-07-28'

const LATEST_LEGACY = '2025-11-25'

/** The revisions that begin with `initialize`, newest first. */
export const LEGACY: readonly string[] = [LATEST_LEGACY, '2025-06-18', '2025-03-26', '2024-11-05']

export const SUPPORTED: readonly string[] = [MODERN, ...LEGACY]

/** What a client that states no revision is taken to speak: the last one without the header that states it. */
export const UNSTATED = '2025-03-26'

/** The answer to an `initialize` that asks for this revision. */
export function negotiate(requested: unknown): string {
  return LEGACY.find((revision) => revision === requested) ?? LATEST_LEGACY
}

export function isLegacy(revision: string | undefined): boolean {
  return revision !== undefined && LEGACY.includes(revision)
}

export function hasAudio(revision: string): boolean {
  return revision >= '2025-03-26'
}

export function hasLinks(revision: string): boolean {
  return revision >= '2025-06-18'
}

export function hasBatches(revision = UNSTATED): boolean {
  return revision < '2025-06-18'
}

/** JSON-RPC writes an id that cannot be read as null. From 2025-11-25 on, MCP's schema has it left out instead. */
export function hasNullIds(revision = UNSTATED): boolean {
  return revision < '2025-11-25'
}

/** The keys of `_meta` that the protocol reserves. */
export const META = {
  version: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscription: 'io.modelcontextprotocol/subscriptionId',
} as const
