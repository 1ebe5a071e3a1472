import { Redis } from 'ioredis'
import { causeCodeOf, messageOf } from '../base/error.ts'
import type { Log } from '../base/log.ts'
import type { Allowance, Excess } from './allowance.ts'

/** One step, so that replicas never see a call half counted. ARGV holds the calls and seconds of each key. */
const TAKE = `
for i, key in ipairs(KEYS) do
  if tonumber(redis.call('GET', key) or 0) >= tonumber(ARGV[2 * i - 1]) then return {i, redis.call('PTTL', key)} end
end
for i, key in ipairs(KEYS) do
  if redis.call('INCR', key) == 1 then redis.call('EXPIRE', key, ARGV[2 * i]) end
end`

/** A call never waits for a connection, and a Redis that stalls holds calls up for `socketTimeout`, once. */
const CONNECTION = {
  keyPrefix: 'ferrule:',
  lazyConnect: true,
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  connectTimeout: 2000,
  socketTimeout: 1000,
  disconnectTimeout: 0,
  retryStrategy: (): number => 250,
}

/** The counters that replicas share in Redis. */
export class SharedCounters {
  readonly url: string
  readonly #client: Redis
  readonly #log: Log
  #isUp: boolean | undefined

  constructor(url: string, log: Log) {
    this.url = url
    this.#log = log
    this.#client = new Redis(url, CONNECTION)
      .on('ready', () => this.#noteUp())
      .on('error', (error) => this.#noteDown(error))
  }

  /** Settles after the first attempt. More follow for as long as Redis is away. */
  async connect(): Promise<void> {
    await this.#client.connect().catch(() => {})
  }

  /** Rejects when Redis gives no verdict. */
  async take(allowances: readonly Allowance[]): Promise<Excess | undefined> {
    const keys = allowances.map(({ key }) => key)
    const limits = allowances.flatMap(({ calls, seconds }) => [calls, seconds])
    try {
      const over = (await this.#client.eval(TAKE, keys.length, ...keys, ...limits)) as [number, number] | null
      this.#noteUp()
      return over ? { allowance: allowances[over[0] - 1] as Allowance, milliseconds: over[1] } : undefined
    } catch (error) {
      this.#noteDown(error)
      throw error
    }
  }

  #noteUp(): void {
    if (!this.#isUp) this.#log.info('Rate limits are counted in Redis.')
    this.#isUp = true
  }

  /** Only a code such as ECONNREFUSED or WRONGPASS is told, since a message may hold the address. */
  #noteDown(error: unknown): void {
    const reason = causeCodeOf(error) ?? /^[A-Z]{3,}\b/.exec(messageOf(error))?.[0] ?? 'no answer'
    if (this.#isUp !== false) {
      this.#log.warn(`Redis is out of reach (${reason}). Rate limits are counted in this process.`)
    }
    this.#isUp = false
  }

  close(): void {
    this.#client.disconnect()
  }
}
