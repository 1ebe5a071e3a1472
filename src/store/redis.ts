import { isIP } from 'node:net'
import { Redis, type RedisOptions } from 'ioredis'
import { causeCodeOf, messageOf } from '../base/error.ts'

/** How long a Redis that stalls can hold up a command. */
export const REDIS_TIMEOUT_MS = 1000

const OPTIONS = {
  keyPrefix: 'ferrule:',
  lazyConnect: true,
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  connectTimeout: 2000,
  socketTimeout: REDIS_TIMEOUT_MS,
  disconnectTimeout: 0,
  retryStrategy: (): number => 250,
  // A failover leaves the connection open to what is now a replica. A new one finds the primary.
  reconnectOnError: (error: Error): boolean => replyCodeOf(error) === 'READONLY',
} satisfies RedisOptions

/** An error reply starts with its code. Before Redis 7, one from a script has it after a dash. */
function replyCodeOf(error: unknown): string | undefined {
  const message = messageOf(error)
  return (/ -([A-Z]{3,}) /.exec(message) ?? /^([A-Z]{3,})\b/.exec(message))?.[1]
}

/**
 * A client that connects at `connect()`, and from then on reconnects by itself. While Redis is away, commands fail at
 * once, and none is ever sent twice. The caller must listen for `error`.
 */
export function createRedis(url: string): Redis {
  const { protocol, hostname } = new URL(url)
  if (protocol !== 'rediss:') return new Redis(url, OPTIONS)
  // Node sends no server name unless it is given one, and an address may not be one (RFC 6066, section 3).
  const isAddress = hostname.startsWith('[') || isIP(hostname) !== 0
  return new Redis(url, { ...OPTIONS, tls: { servername: isAddress ? undefined : hostname } })
}

/** A code such as ECONNREFUSED or WRONGPASS, for the log. A whole message may hold the address. */
export function redisFailureOf(error: unknown): string {
  return causeCodeOf(error) ?? replyCodeOf(error) ?? 'no answer'
}
