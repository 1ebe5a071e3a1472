import type { Redis } from 'ioredis'
import type { RateLimiterAbstract, RateLimiterMemory, RateLimiterRedis } from 'rate-limiter-flexible'
import { causeCodeOf } from '../base/error.ts'
import { lazy, lazyModule } from '../base/lazy.ts'
import type { Log } from '../base/log.ts'
import type { RateLimit } from '../base/permit.ts'

const memoryLimiter = lazyModule<typeof RateLimiterMemory>('rate-limiter-flexible/lib/RateLimiterMemory.js')
const redisLimiter = lazyModule<typeof RateLimiterRedis>('rate-limiter-flexible/lib/RateLimiterRedis.js')
const ioredis = lazyModule<{ Redis: typeof Redis }>('ioredis')

/** Each count brings its own window and is compared here, so that counters outlive a change of the limits. */
const UNLIMITED = { points: Number.MAX_SAFE_INTEGER, duration: 1, keyPrefix: 'ferrule' }

/** A Redis that stalls holds calls up for this long, once; after that they are counted in the process. */
const REDIS_PATIENCE_MS = 500

/** Calls in fixed windows: in Redis while it answers, otherwise in this process. */
export class Counters {
  readonly #log: Log
  readonly #local = lazy(() => new (memoryLimiter())(UNLIMITED))
  #shared: { url: string; client: Redis; limiter: RateLimiterAbstract } | undefined

  constructor(log: Log) {
    this.#log = log
  }

  /** Settles once Redis has answered or failed, so that a replica's first calls are counted with the others'. */
  async share(url: string | undefined): Promise<void> {
    if (url === this.#shared?.url) return
    this.close()
    if (url === undefined) return
    const client = new (ioredis().Redis)(url, {
      lazyConnect: true,
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      autoResendUnfulfilledCommands: false,
      connectTimeout: 2000,
      socketTimeout: REDIS_PATIENCE_MS,
      retryStrategy: () => 250,
    })
    this.#report(client)
    const options = { ...UNLIMITED, storeClient: client, insuranceLimiter: this.#local(), rejectIfRedisNotReady: true }
    this.#shared = { url, client, limiter: new (redisLimiter())(options) }
    await client.connect().catch(() => {})
  }

  #report(client: Redis): void {
    let isUp: boolean | undefined
    client.on('ready', () => {
      isUp = true
      this.#log.info('Rate limits are counted in Redis.')
    })
    client.on('error', (error) => {
      const reason = causeCodeOf(error) ?? /^[A-Z]+\b/.exec(error.message)?.[0] ?? 'no answer'
      if (isUp !== false) this.#log.warn(`Redis is out of reach (${reason}). Rate limits are counted in this process.`)
      isUp = false
    })
  }

  get #limiter(): RateLimiterAbstract {
    return this.#shared?.limiter ?? this.#local()
  }

  /** Counts a call and gives 0; or, past the limit, counts nothing and gives the seconds to wait. */
  async take(key: string, limit: RateLimit): Promise<number> {
    const { consumedPoints, msBeforeNext } = await this.#add(key, limit, 1)
    if (consumedPoints <= limit.calls) return 0
    await this.giveBack(key, limit)
    return Math.max(1, Math.ceil(msBeforeNext / 1000))
  }

  async giveBack(key: string, limit: RateLimit): Promise<void> {
    await this.#add(key, limit, -1)
  }

  #add(key: string, { seconds }: RateLimit, count: number): ReturnType<RateLimiterAbstract['penalty']> {
    return this.#limiter.penalty(`${key}:${seconds}`, count, { customDuration: seconds })
  }

  close(): void {
    this.#shared?.client.disconnect()
    this.#shared = undefined
  }
}
