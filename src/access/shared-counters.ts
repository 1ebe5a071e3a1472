import type { Redis } from 'ioredis'
import type { Log } from '../base/log.ts'
import { createRedis, REDIS_TIMEOUT_MS, redisFailureOf } from '../store/redis.ts'
import type { Allowance, Excess, Windows } from './counters.ts'

/**
 * Each counter is two keys: its total, and a hash of each replica's share. ARGV holds the replica's id, then for each
 * counter the calls that the replica has admitted and the milliseconds left of its window. Where Redis knows of fewer,
 * because it lost its data or was out of reach, the difference is added. Doing so twice changes nothing.
 */
const RESTORE = `
local replica, count = ARGV[1], #KEYS / 2
local function add(i, calls, milliseconds)
  local total, shares = KEYS[2 * i - 1], KEYS[2 * i]
  if redis.call('INCRBY', total, calls) == calls then
    redis.call('PEXPIRE', total, milliseconds)
    redis.call('DEL', shares)
  end
  local share, left = redis.call('HINCRBY', shares, replica, calls), redis.call('PTTL', total)
  redis.call('PEXPIRE', shares, left)
  return {share, left}
end
for i = 1, count do
  local missing = ARGV[2 * i] - (redis.call('HGET', KEYS[2 * i], replica) or 0)
  if missing > 0 then add(i, missing, ARGV[2 * i + 1]) end
end`

/** One step, so that replicas never see a call half counted. ARGV goes on with each counter's limit and period. */
const TAKE = `${RESTORE}
local windows = {}
for i = 1, count do
  local total, limit = KEYS[2 * i - 1], tonumber(ARGV[2 * (count + i)])
  if tonumber(redis.call('GET', total) or 0) >= limit then return {i, redis.call('PTTL', total)} end
end
for i = 1, count do windows[i] = add(i, 1, ARGV[2 * (count + i) + 1]) end
return {0, windows}`

/** The place of the counter that is used up, from 1, and its time left; or 0, and each one's share and time left. */
type Verdict = [over: number, detail: number | [number, number][]]

const RESTORED_AT_ONCE = 500

/** The counters that replicas share in Redis. It keeps this replica's own windows in step with them. */
export class SharedCounters {
  readonly url: string
  readonly #client: Redis
  readonly #windows: Windows
  readonly #log: Log
  #isUp: boolean | undefined

  constructor(url: string, windows: Windows, log: Log) {
    this.url = url
    this.#windows = windows
    this.#log = log
    this.#client = createRedis(url)
      .on('ready', () => this.#restore())
      .on('error', (error) => this.#noteDown(error))
  }

  /** Settles after the first attempt. More follow for as long as Redis is away. */
  async connect(): Promise<void> {
    await this.#client.connect().catch(() => {})
  }

  /** Rejects when Redis gives no verdict. */
  async take(allowances: readonly Allowance[]): Promise<Excess | undefined> {
    const keys = allowances.map(({ key }) => key)
    const limits = allowances.flatMap(({ calls, seconds }) => [calls, seconds * 1000])
    const sentAt = performance.now()
    try {
      const [over, detail] = (await this.#run(TAKE, keys, limits)) as Verdict
      this.#noteUp()
      if (typeof detail === 'number') return { allowance: allowances[over - 1] as Allowance, milliseconds: detail }
      for (const [index, [calls, left]] of detail.entries()) {
        this.#windows.set(keys[index] as string, calls, sentAt + left)
      }
      return undefined
    } catch (error) {
      this.#noteDown(error)
      throw error
    }
  }

  #run(script: string, keys: string[], limits: number[] = []): Promise<unknown> {
    const admitted = keys.flatMap((key) => {
      const { calls, milliseconds } = this.#windows.get(key)
      // A window that may end before the command arrives must not be added to the next one.
      return milliseconds > REDIS_TIMEOUT_MS ? [calls, Math.floor(milliseconds)] : [0, 0]
    })
    const names = keys.flatMap((key) => [key, `${key}:replicas`])
    return this.#client.eval(script, names.length, ...names, this.#windows.id, ...admitted, ...limits)
  }

  /** Tells Redis of every window, since a caller's next call may go to another replica. */
  async #restore(): Promise<void> {
    try {
      // A write that changes nothing, which a read-only Redis refuses.
      await this.#client.del('nothing')
      const keys = this.#windows.keys()
      while (keys.length > 0) await this.#run(RESTORE, keys.splice(-RESTORED_AT_ONCE))
      this.#noteUp()
    } catch (error) {
      this.#noteDown(error)
    }
  }

  #noteUp(): void {
    if (!this.#isUp) this.#log.info('Rate limits are counted in Redis.')
    this.#isUp = true
  }

  #noteDown(error: unknown): void {
    if (this.#isUp !== false) {
      this.#log.warn(`Redis is out of reach (${redisFailureOf(error)}). Rate limits are counted in this process.`)
    }
    this.#isUp = false
  }

  close(): void {
    // Commands that fail from here on are no news.
    this.#isUp = false
    this.#client.disconnect()
  }
}
