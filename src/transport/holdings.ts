import { Budget } from '../base/budget.ts'
import { Holding } from '../core/memory.ts'
import type { Site } from './site.ts'

/** Gives the function that starts a holding. All that it starts draw on the same two budgets. */
export function holdings(site: () => Site): () => Holding {
  const requests = new Budget(() => site().limits.max_total_request_size)
  const replies = new Budget(() => site().limits.max_unread_size)
  return () => new Holding(requests, replies)
}
