import { formatSize } from '../base/text.ts'
import type { Reason } from '../core/reason.ts'

export type FailureKind = 'timeout' | 'cancelled' | 'broken' | 'too_large' | 'no_room' | 'undecodable'

interface Progress {
  /** Whether any of the request can have reached the server. */
  wasSent: boolean
  /** Set once the reply had begun. */
  status?: number
  code?: string
}

export interface NamedLimits {
  timeout: number
  maxSize: number
  /** The config key that sets `maxSize`. */
  sizeSetting: string
}

const REASONS: Record<FailureKind, Reason> = {
  timeout: 'backend_timeout',
  cancelled: 'cancelled',
  broken: 'backend_reset',
  too_large: 'answer_too_large',
  no_room: 'answer_too_large',
  undecodable: 'answer_unexpected',
}

/** An exchange that gave no whole reply. It holds no address, so it is safe to show. */
export class ExchangeFailure extends Error {
  readonly kind: FailureKind
  readonly progress: Progress

  constructor(kind: FailureKind, progress: Progress) {
    super(kind)
    this.kind = kind
    this.progress = progress
  }

  get reason(): Reason {
    return this.kind === 'broken' && !this.progress.wasSent ? 'backend_unreachable' : REASONS[this.kind]
  }

  /** Whether a kept-alive connection may have been closed just as it was reused. */
  get isStaleConnection(): boolean {
    const { wasSent, status, code } = this.progress
    return wasSent && status === undefined && /^(UND_ERR_SOCKET|ECONNRESET|EPIPE)$/.test(code ?? '')
  }

  /** What happened, as the rest of a sentence that starts with the server's role. */
  describe({ timeout, maxSize, sizeSetting }: NamedLimits): string {
    const { wasSent, status, code = 'no error code' } = this.progress
    switch (this.kind) {
      case 'timeout':
        return `did not ${status ? 'finish its answer' : 'answer'} within ${timeout / 1000} s (timeout)`
      case 'cancelled':
        return 'was not waited for, as the call was cancelled'
      case 'too_large':
        return `answered ${status} with a body larger than ${formatSize(maxSize)} (${sizeSetting})`
      case 'no_room':
        return `answered ${status} while too many large answers were arriving (max_total_response_size)`
      case 'undecodable':
        return `answered ${status} with a body that does not decode as its Content-Encoding says`
      case 'broken':
        return wasSent ? `broke off before its answer was whole (${code})` : `could not be reached (${code})`
    }
  }
}
