/** The stateless revision: no handshake, and each request says who sends it. */
export const MODERN = '2026-07-28'

/** The revisions that begin with `initialize`, newest first. */
export const LEGACY: readonly string[] = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05']

export const SUPPORTED: readonly string[] = [MODERN, ...LEGACY]

/** Revision 2025-06-18 dropped batches, and brought the header that states the revision. */
export function allowsBatches(revision: string | undefined): boolean {
  return revision === undefined || revision < '2025-06-18'
}

/** The keys of `_meta` that the protocol reserves. */
export const META = {
  version: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscription: 'io.modelcontextprotocol/subscriptionId',
} as const
