import { Refusal } from '../core/refusal.ts'
import { toWire, type Wire, wire } from '../json/wire.ts'

const REASON = 'too much is waiting for clients to read it (max_unread_size)'
const DROPPED = toWire(
  `The result was dropped: ${REASON}. The request may have been carried out; check before you repeat it.`,
)

/** What stands in for a result that there is no room to hold. A call gets no 503, which would invite a repeat. */
export function withoutRoom(method: string): Wire {
  if (method === 'tools/call') return wire`"content":[{"type":"text","text":${DROPPED}}],"isError":true`
  throw new Refusal('unavailable', `The gateway is busy: ${REASON}.`, { retryAfterSeconds: 1 })
}
