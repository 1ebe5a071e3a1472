import type { Caller } from './caller.ts'
import type { Reason } from './reason.ts'

export type RefusalKind =
  | 'parse_error'
  | 'invalid_request'
  | 'unknown_method'
  | 'unknown_legacy_method'
  | 'invalid_params'
  | 'missing_meta'
  | 'header_mismatch'
  | 'unsupported_version'
  | 'bad_target'
  | 'unauthenticated'
  | 'invalid_token'
  | 'forbidden'
  | 'insufficient_scope'
  | 'not_found'
  | 'method_not_allowed'
  | 'too_large'
  | 'unsupported_media_type'
  | 'rate_limited'
  | 'unavailable'
  | 'internal'
  | 'upstream_error'
  | 'missing_capability'

interface RefusalDetails {
  retryAfterSeconds?: number
  /** How it is recorded, where its kind does not say. */
  reason?: Reason
  /** Who was turned away, where that is known. */
  caller?: Caller['label']
  /** The scopes that would have admitted the call. */
  scopes?: readonly string[]
  /** The JSON-RPC error's `data`. */
  data?: unknown
  /** The code of an MCP source's own error, which is passed on. */
  code?: number
}

/** A request that is turned away before it becomes a tool result. It takes no stack trace, so floods stay cheap. */
export class Refusal {
  readonly kind: RefusalKind
  readonly message: string
  readonly details: RefusalDetails

  constructor(kind: RefusalKind, message: string, details: RefusalDetails = {}) {
    this.kind = kind
    this.message = message
    this.details = details
  }
}
