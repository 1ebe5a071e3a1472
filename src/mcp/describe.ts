import { clip } from '../base/text.ts'
import { Refusal } from '../core/refusal.ts'
import { type Wire, wire } from '../json/wire.ts'
import type { Line } from './line.ts'
import type { Request } from './message.ts'
import { membersOf, SERVER_INFO } from './response.ts'
import { MODERN, SUPPORTED } from './revisions.ts'

const capabilities = { tools: { listChanged: true } }
/** A reload can change the list at any time, and what a caller sees depends on its credentials. */
const CACHING = { ttlMs: 5000, cacheScope: 'private' }

/** The members of a result, for the methods that tell of the server and call nothing. */
export async function describe({ method, params }: Request, line: Line, revision: string): Promise<Wire> {
  const { catalog } = line.server
  const { instructions } = catalog
  const isModern = revision === MODERN
  if (method === 'tools/list') {
    if (params.cursor) throw new Refusal('invalid_params', 'The list has one page, so no cursor is valid.')
    const tools = wire`"tools":${await catalog.list(line.caller)}`
    return isModern ? wire`${tools},${membersOf(CACHING)}` : tools
  }
  if (method === 'server/discover' && isModern) {
    return membersOf({ supportedVersions: SUPPORTED, capabilities, instructions, ...CACHING })
  }
  if (method === 'initialize' && !isModern) {
    line.onInitialize?.(revision)
    return membersOf({ protocolVersion: revision, capabilities, serverInfo: SERVER_INFO, instructions })
  }
  if (method === 'ping' && !isModern) return membersOf({})
  const message = `Unknown method ${JSON.stringify(clip(method, 80))}. This server has tools alone.`
  throw new Refusal(isModern ? 'unknown_method' : 'unknown_legacy_method', message)
}
