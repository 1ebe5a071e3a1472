import type { Redis } from 'ioredis'
import type { Driver, Row } from './driver.ts'
import { createRedis, redisFailureOf } from './redis.ts'

/**
 * A record is a key of its own. Its table is a sorted set of the records' names by expiry, which lives as long as the
 * last of them. ARGV: the expected value, the next one, the record's name, its expiry, and the time.
 */
const COMPARE_AND_SET = `
local record, table, now = KEYS[1], KEYS[2], ARGV[5]
if (redis.call('GET', record) or '') ~= ARGV[1] then return 0 end
if ARGV[2] == '' then
  redis.call('DEL', record)
  redis.call('ZREM', table, ARGV[3])
else
  redis.call('SET', record, ARGV[2])
  if ARGV[4] ~= 'inf' then redis.call('PEXPIRE', record, ARGV[4] - now) end
  redis.call('ZADD', table, ARGV[4], ARGV[3])
end
redis.call('ZREMRANGEBYSCORE', table, '-inf', now)
local last = redis.call('ZRANGE', table, -1, -1, 'WITHSCORES')[2]
if last == 'inf' then redis.call('PERSIST', table) elseif last then redis.call('PEXPIRE', table, last - now) end
return 1`

const GET = `return {redis.call('PTTL', KEYS[1]), redis.call('GET', KEYS[1])}`

/** The store that replicas share. While Redis is away, every method rejects at once. */
export class RedisDriver implements Driver {
  readonly place = 'Redis'
  readonly cacheTime = 1000
  readonly #client: Redis
  readonly #prefix: string
  readonly #connecting: Promise<unknown>

  constructor(url: string, prefix: string) {
    // Each command reports its own failure.
    this.#client = createRedis(url).on('error', () => {})
    this.#prefix = prefix
    this.#connecting = this.#client.connect().catch(() => {})
  }

  async get(table: string, key: string): Promise<Row | undefined> {
    const reply = await this.#ask((redis) => redis.eval(GET, 1, this.#nameOf(table, key)))
    const [left, value] = reply as [number, string | null]
    return value ? { value, expiresAt: left < 0 ? Infinity : Date.now() + left } : undefined
  }

  async compareAndSet(table: string, key: string, expected: string | undefined, next?: Row): Promise<boolean> {
    const expiry = next && Number.isFinite(next.expiresAt) ? Math.ceil(next.expiresAt) : 'inf'
    const values = [expected ?? '', next?.value ?? '', key, expiry, Date.now()]
    const names = [this.#nameOf(table, key), this.#nameOf(table)]
    return (await this.#ask((redis) => redis.eval(COMPARE_AND_SET, 2, ...names, ...values))) === 1
  }

  async list(table: string): Promise<Map<string, string>> {
    const keys = await this.#ask((redis) => redis.zrangebyscore(this.#nameOf(table), `(${Date.now()}`, 'inf'))
    if (keys.length === 0) return new Map()
    const values = await this.#ask((redis) => redis.mget(keys.map((key) => this.#nameOf(table, key))))
    return new Map(keys.flatMap((key, index) => (values[index] ? [[key, values[index]]] : [])))
  }

  count(table: string): Promise<number> {
    return this.#ask((redis) => redis.zcount(this.#nameOf(table), `(${Date.now()}`, 'inf'))
  }

  close(): void {
    this.#client.disconnect()
  }

  #nameOf(...parts: string[]): string {
    return [this.#prefix, ...parts].join(':')
  }

  async #ask<T>(command: (redis: Redis) => Promise<T>): Promise<T> {
    await this.#connecting
    return command(this.#client).catch((error) => {
      throw new Error(redisFailureOf(error))
    })
  }
}
