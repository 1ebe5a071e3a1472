// One API's MCP server, with all its sessions. It lasts until the API's settings change, whatever its lists do.

import { FerruleError } from '../../base/error.ts'
import type { McpConfig } from '../../config/mcp.ts'
import type { Notifier, Requester } from '../../core/features.ts'
import type { LoaderContext } from '../../core/loader.ts'
import { MemoryBudget } from '../../core/memory.ts'
import type { JsonObject } from '../../json/value.ts'
import { Connection } from './client/connection.ts'
import { disconnected, UpstreamFailure, unsent } from './client/failure.ts'
import { openSession } from './client/handshake.ts'
import { HttpTransport } from './client/http.ts'
import type { Listener, Request, Response } from './client/request.ts'
import { type Message, Session } from './client/session.ts'
import { SseTransport } from './client/sse.ts'
import { StdioTransport } from './client/stdio.ts'
import type { Headers, Receiver, Transport } from './client/transport.ts'
import { Connections } from './connections.ts'
import { Credentials } from './credentials.ts'
import { ServerLog } from './log.ts'

export interface SendOptions {
  /** Absent for the gateway's own requests. */
  call?: Requester
  listener?: Listener
  /** Whether the request may be sent again after it may have arrived. */
  isRepeatable: boolean
  timeout?: number
  /** Added to the credentials. */
  headers?: Headers
  /** Told of each attempt, which it may give up. */
  onRequest?(request: Request): void
  isCancelled?: boolean
}

interface Watcher {
  call: Requester
  onChange(capability: string): void
}

/** A first start may have to download the server. */
const LONGEST_START_MS = 60_000

export class Upstream implements Notifier {
  readonly config: McpConfig
  readonly context: LoaderContext
  readonly credentials: Credentials
  readonly connections: Connections
  /** For a handshake, and for all the pages of a list. */
  readonly listTimeout: number
  /** The calls that wait for a caller's answer. */
  parked = 0
  onListChange: (connection: Connection) => void = () => {}
  readonly #log: ServerLog
  readonly #budget: MemoryBudget
  readonly #watchers = new Set<Watcher>()
  /** Those that are opening, open or closing. */
  readonly #sessions = new Set<Session>()
  #isClosed = false

  constructor(config: McpConfig, context: LoaderContext) {
    this.config = config
    this.context = context
    this.credentials = new Credentials(config, context)
    this.listTimeout = Math.min(config.timeout, LONGEST_START_MS)
    this.#log = new ServerLog(context.log, context.name, (text) => this.credentials.masker.text(text))
    this.#budget = new MemoryBudget(() => config.max_total_response_size)
    const isWatched = context.onChange !== undefined
    const create = (): Connection => this.#connection(isWatched && this.credentials.variesByCaller)
    this.connections = new Connections(config, this.#connection(isWatched), create)
  }

  #connection(isWatched: boolean): Connection {
    return new Connection({
      isChild: typeof this.config.mcp !== 'string',
      isWatched,
      timeout: this.listTimeout,
      open: (connection) => this.#open(connection),
      onListChange: (connection, capability) => this.announce(connection, capability),
    })
  }

  async #open(connection: Connection): Promise<Session> {
    const session = await openSession({
      isChild: typeof this.config.mcp !== 'string',
      start: (kind) => this.#start(kind, connection),
      headers: connection.headers,
      timeout: this.listTimeout,
    })
    this.connections.isStateless = !session.transport.isStateful
    return session
  }

  #start(kind: Transport['kind'], connection: Connection): Session {
    if (this.#isClosed) throw disconnected(false)
    const { credentials } = this
    const session = new Session((receiver) => this.#transport(kind, receiver, connection.headers), {
      maxSize: this.config.max_response_size,
      maxJsonDepth: this.context.limits.max_json_depth,
      headers: () => connection.headers,
      mask: (message) => credentials.masker.data(message, credentials.tokensIn(connection.headers)),
      onNotification: (method, params) => connection.onNotification(method, params),
      onRubbish: (text) => this.#log.write('warn', `This output is no MCP message, and is skipped: ${text}`),
      onStream: () => this.onListChange(connection),
      onEnd: (ended, failure) => {
        if (ended === connection.session && !failure.details.isIntended) this.#log.write('warn', failure.message)
        connection.onEnd(ended, failure)
        void ended.close().then(() => this.#sessions.delete(ended))
      },
    })
    this.#sessions.add(session)
    return session
  }

  #transport(kind: Transport['kind'], receiver: Receiver, headers: Headers): Transport {
    const { mcp, max_response_size: maxSize } = this.config
    const limits = { maxSize, budget: this.#budget }
    if (typeof mcp !== 'string')
      return new StdioTransport(mcp, limits, receiver, (line) => this.#log.write('warn', line))
    const options = { ...limits, url: new URL(mcp), dispatcher: this.context.dispatcher }
    return kind === 'sse' ? new SseTransport(options, receiver, headers) : new HttpTransport(options, receiver)
  }

  get openSessions(): number {
    return this.#sessions.size
  }

  keyOf(call: Requester | undefined): unknown {
    return call && this.connections.keyOf(call, this.credentials.variesByCaller)
  }

  /**
   * Runs a step in the caller's session. It is run again, once for each cause, where the server turned it away for a
   * session or a token that has expired; and if it is repeatable, on a connection that turned out to be closed.
   */
  async #inSession<T>(
    sending: SendOptions,
    step: (session: Session, connection: Connection, headers: Headers) => Promise<T>,
  ): Promise<T> {
    const { call, isRepeatable } = sending
    const key = this.keyOf(call)
    const connection = call ? this.connections.take(key) : this.connections.own
    let tried = ''
    connection.users += 1
    try {
      for (;;) {
        const getting = this.credentials.headersFor(call)
        const headers = getting instanceof Promise ? await getting : getting
        connection.headers = headers
        let { session } = connection
        try {
          session ??= await connection.open()
          return await step(session, connection, headers)
        } catch (error) {
          if (!(error instanceof UpstreamFailure)) throw error
          const isRenewed =
            error.details.status === 401 && (await this.credentials.renew(call, headers, !tried.includes('renew')))
          const { remedy = isRenewed ? 'renew' : '' } = error.details
          if (remedy === 'reopen' && session) connection.drop(session)
          if (tried.includes(remedy) || (remedy === 'reconnect' && !isRepeatable)) throw error
          tried += remedy
        }
      }
    } finally {
      connection.release()
      this.connections.giveBack(key)
    }
  }

  /** Rejects with a `FerruleError` that says what went wrong, or with a `Refusal`. */
  send(message: Message, sending: SendOptions): Promise<Response> {
    const { logLevel } = message
    const step = (session: Session, headers: Headers): Promise<Response> => {
      if (sending.isCancelled) throw unsent('was not called, as the call was cancelled')
      const all = sending.headers ? { ...headers, ...sending.headers } : headers
      const request = session.request(message, all, sending.timeout ?? this.config.timeout, sending.listener)
      sending.onRequest?.(request)
      return request.response
    }
    return this.#inSession(sending, (session, connection, headers) =>
      logLevel ? connection.askForLogs(session, logLevel).then(() => step(session, headers)) : step(session, headers),
    )
  }

  /** Opens the session if there is none. */
  sessionOf(call: Requester | undefined): Promise<Session> {
    return this.#inSession({ call, isRepeatable: true }, async (session) => session)
  }

  subscribe(uri: string, call: Requester, onUpdate: (params: JsonObject) => void): Promise<() => void> {
    return this.#inSession({ call, isRepeatable: true }, async (session, connection) => {
      if (session.offers('resources', 'subscribe')) return connection.subscribe(uri, onUpdate)
      throw new FerruleError('backend_failed', 'The MCP server that has this resource takes no subscriptions.')
    })
  }

  watch(call: Requester, onChange: (capability: string) => void): () => void {
    const watcher = { call, onChange }
    this.#watchers.add(watcher)
    return () => this.#watchers.delete(watcher)
  }

  /** Tells the loader that a connection's lists may have changed, and its callers where it is known which has. */
  announce(connection: Connection, capability?: string): void {
    const { connections } = this
    this.onListChange(connection)
    // Tools that the gateway lists for everyone are announced once their new catalog is served.
    if (!capability || (capability === 'tools' && (connection === connections.own || !this.credentials.variesByCaller)))
      return
    for (const { call, onChange } of this.#watchers) {
      if ((connections.find(this.keyOf(call)) ?? connections.own) === connection) onChange(capability)
    }
  }

  /** Settles once every child has exited. */
  async close(): Promise<void> {
    this.#isClosed = true
    this.connections.close()
    await Promise.all(Array.from(this.#sessions, (session) => session.close()))
  }
}
