import { FerruleError } from '../../../base/error.ts'
import type { Reason } from '../../../core/reason.ts'

interface Details {
  /** False where the server cannot have acted on the request. */
  wasSent: boolean
  /** The HTTP status, where the server answered with one and no response. */
  status?: number
  /** What may be worth another try: with a new session, or on a new connection. */
  remedy?: 'reopen' | 'reconnect'
  /** Whether the gateway ended the session itself. */
  isIntended?: boolean
  reason?: Reason
}

function reasonOf({ reason, status, wasSent }: Details): Reason {
  return reason ?? (status ? 'backend_status' : wasSent ? 'backend_reset' : 'backend_unreachable')
}

/** A request to an MCP server that got no response. It holds no address or command line, so it is safe to show. */
export class UpstreamFailure extends FerruleError {
  /** The rest of a sentence that starts with "The MCP server". */
  readonly what: string
  readonly details: Details

  constructor(what: string, details: Details) {
    super('backend_failed', `The MCP server ${what}.`, { reason: reasonOf(details) })
    this.what = what
    this.details = details
  }
}

export function unsent(what: string): UpstreamFailure {
  return new UpstreamFailure(what, { wasSent: false })
}

export function disconnected(wasSent: boolean): UpstreamFailure {
  return new UpstreamFailure('was disconnected by the gateway', { wasSent, isIntended: true })
}

export function unanswered(what: string, reason?: Reason): UpstreamFailure {
  return new UpstreamFailure(what, { wasSent: true, reason })
}
