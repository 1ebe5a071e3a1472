import { VERSION } from '../base/package.ts'
import type { Refusal, RefusalKind } from '../core/refusal.ts'
import { type Spliced, splice } from '../json/splice.ts'
import { toWire, type Wire, wire } from '../json/wire.ts'
import { hasNullIds, META } from './revisions.ts'

export const SERVER_INFO = { name: 'ferrule', version: VERSION }

/** JSON-RPC's and MCP's own codes. Ours must lie outside their range, and repeat the HTTP status. */
export const CODES: Record<RefusalKind, number> = {
  parse_error: -32700,
  invalid_request: -32600,
  unknown_method: -32601,
  unknown_legacy_method: -32601,
  invalid_params: -32602,
  missing_meta: -32602,
  internal: -32603,
  upstream_error: -32603,
  missing_capability: -32021,
  header_mismatch: -32020,
  unsupported_version: -32022,
  bad_target: 400,
  unauthenticated: 401,
  invalid_token: 401,
  forbidden: 403,
  insufficient_scope: 403,
  not_found: 404,
  method_not_allowed: 405,
  too_large: 413,
  unsupported_media_type: 415,
  rate_limited: 429,
  unavailable: 503,
}

/** A reload can change a list at any time, and what a caller sees depends on its credentials. */
export const CACHING = { ttlMs: 5000, cacheScope: 'private' }

/** An object's members without its braces, ready to be joined to others. */
export function membersOf(object: object): Wire {
  return toWire(object).slice(1, -1) as Wire
}

const _meta = { [META.serverInfo]: SERVER_INFO }
const ENDINGS = {
  complete: membersOf({ resultType: 'complete', _meta }),
  input_required: membersOf({ resultType: 'input_required', _meta }),
}

/** The members of a result without their braces, and apart from them those of its `_meta`. */
export interface Result {
  members: Spliced
  meta?: Wire
  resultType?: 'input_required'
}

export function resultResponse(id: Wire, { members, meta, resultType }: Result, isModern: boolean): Spliced {
  if (!isModern && !meta) return splice`{"jsonrpc":"2.0","id":${id},"result":{${members}}}`
  const own = ENDINGS[resultType ?? 'complete']
  // The ending closes with its `_meta`, which takes the result's own members.
  const ending = !meta ? own : isModern ? wire`${own.slice(0, -1) as Wire},${meta}}` : wire`"_meta":{${meta}}`
  return splice`{"jsonrpc":"2.0","id":${id},"result":{${members},${ending}}}`
}

export function errorResponse(id: Wire | undefined, { kind, message, details }: Refusal, revision?: string): Wire {
  const error = toWire({ code: details.code ?? CODES[kind], message, data: details.data })
  if (id === undefined && !hasNullIds(revision)) return wire`{"jsonrpc":"2.0","error":${error}}`
  return wire`{"jsonrpc":"2.0","id":${id ?? toWire(null)},"error":${error}}`
}
