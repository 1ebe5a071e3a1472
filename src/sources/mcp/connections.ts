// Which connection a caller gets: the gateway's own, or one that nobody else uses.
import { headerOf } from '../../base/http.ts'
import { plural } from '../../base/text.ts'
import type { McpConfig } from '../../config/mcp.ts'
import type { Requester } from '../../core/features.ts'
import { Refusal } from '../../core/refusal.ts'
import { headersIn } from '../../core/template.ts'
import type { Connection } from './client/connection.ts'

const DEFAULTS = { children: 32, sessions: 1024, idle: 600_000 }
/** A server that keeps no sessions costs only a little memory for each caller. */
const MOST_STATELESS = 10_000
const LONGEST_SWEEP_MS = 15_000
const ANONYMOUS = 'anonymous '

export class Connections {
  /** The gateway lists the server through it. Callers use it too where they have nothing to keep from each other. */
  readonly own: Connection
  /** Whether the server is known to keep nothing between requests. */
  isStateless = false
  readonly #config: McpConfig
  readonly #create: () => Connection
  readonly #callerHeaders: readonly string[]
  readonly #byKey = new Map<unknown, Connection>()
  readonly #sweeping: NodeJS.Timeout
  #hasOwnServed = false

  constructor(config: McpConfig, own: Connection, create: () => Connection) {
    this.own = own
    this.#config = config
    this.#create = create
    this.#callerHeaders = Object.values(config.headers).flatMap(headersIn)
    this.#sweeping = setInterval(() => this.#sweep(), Math.min(this.#idle / 2, LONGEST_SWEEP_MS)).unref()
  }

  get #idle(): number {
    return this.#config.sessions?.idle ?? DEFAULTS.idle
  }

  /** An anonymous caller of a public server is known only by its session id, and without one by its call. */
  ownerOf(call: Requester): unknown {
    if (this.#config.hasSoleUser) return 'operator'
    const session = call.caller.owner === undefined && headerOf(call.headers, 'mcp-session-id')
    return call.caller.owner ?? (session ? ANONYMOUS + session : call)
  }

  /** Nothing for the gateway's own connection. `hasOwnHeaders` says that this caller's requests differ from others'. */
  keyOf(call: Requester, hasOwnHeaders: boolean): unknown {
    const { sessions, hasSoleUser } = this.#config
    if (!hasOwnHeaders && (sessions?.shared || hasSoleUser || this.isStateless)) return undefined
    const owner = this.ownerOf(call)
    if (typeof owner !== 'string' || !hasOwnHeaders) return owner
    // One caller may act for several people, each with their own token, and one person as several consumers.
    return owner + JSON.stringify([call.caller.identity.name, ...this.#callerHeaders.map((name) => call.headers[name])])
  }

  find(key: unknown): Connection | undefined {
    return key === undefined ? this.own : this.#byKey.get(key)
  }

  /** Throws a refusal if there is no room for another. */
  take(key: unknown): Connection {
    if (key === undefined) this.#hasOwnServed = true
    const found = this.find(key)
    if (found) return found
    this.#makeRoom()
    const connection = this.#create()
    this.#byKey.set(key, connection)
    return connection
  }

  /** A connection that belongs to one call ends with it. */
  giveBack(key: unknown): void {
    if (typeof key === 'object' && this.#byKey.get(key)?.users === 0) this.#remove(key)
  }

  /** A known caller's session is never ended for another's sake, since its state would be lost unnoticed. */
  #makeRoom(): void {
    const { mcp, sessions } = this.#config
    const max = this.isStateless
      ? MOST_STATELESS
      : (sessions?.max ?? DEFAULTS[typeof mcp === 'string' ? 'sessions' : 'children'])
    if (this.#byKey.size < max) return
    const [spare] = [...this.#byKey]
      .filter(
        ([key, { isInUse, session }]) =>
          !isInUse && (this.isStateless || !session || String(key).startsWith(ANONYMOUS)),
      )
      .sort(([, a], [, b]) => a.lastUsedAt - b.lastUsedAt)
    const message = `This MCP server has ${plural(max, 'session')} of other callers open, and may have no more (sessions.max).`
    if (!spare) throw new Refusal('unavailable', message, { retryAfterSeconds: 5 })
    this.#remove(spare[0])
  }

  #remove(key: unknown): void {
    void this.#byKey.get(key)?.close()
    this.#byKey.delete(key)
  }

  #sweep(): void {
    const isIdle = ({ isInUse, lastUsedAt }: Connection): boolean =>
      !isInUse && performance.now() - lastUsedAt > this.#idle
    for (const [key, connection] of this.#byKey) if (isIdle(connection)) this.#remove(key)
    const { own } = this
    if (!this.#config.sessions?.idle || !this.#hasOwnServed || !own.session || !isIdle(own)) return
    this.#hasOwnServed = false
    own.drop(own.session)
  }

  close(): void {
    clearInterval(this.#sweeping)
    for (const connection of [this.own, ...this.#byKey.values()]) void connection.close()
    this.#byKey.clear()
  }
}
