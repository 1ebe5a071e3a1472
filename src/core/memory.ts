import { type Budget, Share } from '../base/budget.ts'
import { Refusal } from './refusal.ts'

export const NO_ROOM_FOR_REQUEST = new Refusal(
  'unavailable',
  'Too many large messages are in progress (max_total_request_size).',
  { retryAfterSeconds: 1 },
)

/** The memory that one message takes, from its first byte until its reply is written out. */
export class Holding {
  /** The message, and the backend's request, which can be many times larger. */
  readonly request: Share
  readonly reply: Share

  constructor(requests: Budget, replies: Budget) {
    this.request = new Share(requests)
    this.reply = new Share(replies)
  }

  get isCounted(): boolean {
    return this.request.held + this.reply.held > 0
  }

  release(): void {
    this.request.release()
    this.reply.release()
  }
}
