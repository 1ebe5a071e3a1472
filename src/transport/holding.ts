import { Budget, Share } from '../base/budget.ts'
import { Refusal } from '../base/refusal.ts'
import type { Site } from './site.ts'

/** The memory that one message takes, from its first byte until its reply is written out. */
export class Holding {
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

/** Gives the function that starts a holding. All that it starts draw on the same two budgets. */
export function holdings(site: () => Site): () => Holding {
  const requests = new Budget(() => site().limits.max_total_request_size)
  const replies = new Budget(() => site().limits.max_unread_size)
  return () => new Holding(requests, replies)
}

export const NO_ROOM_FOR_REQUEST = new Refusal(
  'unavailable',
  'Too many large messages are in progress (max_total_request_size).',
  { retryAfterSeconds: 1 },
)
