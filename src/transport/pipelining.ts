import type { ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { Refusal } from '../core/refusal.ts'

const MAX_WAITING = 128
const TOO_MANY = new Refusal('unavailable', `More than ${MAX_WAITING} requests are pipelined on this connection.`, {
  retryAfterSeconds: 1,
})

const waiting = new WeakMap<Socket, number>()

/**
 * Holds a pipelined request back until the replies before it are written. Node would start them all at once, keep each
 * reply in memory, and never tell those behind the first that their connection closed.
 */
export async function waitForTurn(response: ServerResponse): Promise<void> {
  const { socket } = response.req
  const ahead = waiting.get(socket) ?? 0
  if (ahead >= MAX_WAITING) throw TOO_MANY
  waiting.set(socket, ahead + 1)
  await new Promise((resolve) => response.once('socket', resolve))
  waiting.set(socket, (waiting.get(socket) as number) - 1)
}
