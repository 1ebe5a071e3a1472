// One owner's lasting connection to a server. Its session may be lost, and is then opened anew.
import { remember } from '../../../base/lazy.ts'
import { isAtLeast } from '../../../core/features.ts'
import type { JsonObject } from '../../../json/value.ts'
import { disconnected, UpstreamFailure, unsent } from './failure.ts'
import { resultOf } from './handshake.ts'
import type { Request } from './request.ts'
import type { Session } from './session.ts'
import type { Headers } from './transport.ts'

export interface ConnectionOptions {
  /** The session must tell the connection what it receives, and when it ends. */
  open(connection: Connection): Promise<Session>
  /** Starting a process costs much, so one that keeps failing is not started for every call. */
  isChild: boolean
  /** Whether changes of the server's lists are wanted. */
  isWatched: boolean
  /** For the requests that the gateway makes by itself. */
  timeout: number
  /** A list may have changed: the server said so, or was out of reach for a while. */
  onListChange(connection: Connection, list?: string): void
}

/** A session that ends sooner than this, and has served no call, did not really start. */
const STABLE_MS = 10_000
/** After this many failures in a row, the next start waits: one second, doubling up to the limit. */
const FREE_FAILURES = 2
const LONGEST_BACKOFF_MS = 8000
const RETRY_MS = 1000
const MAX_SUBSCRIPTIONS = 1000
const LIST_CHANGED = /^notifications\/(tools|resources|prompts)\/list_changed$/

export class Connection {
  /** The latest that were sent. */
  headers: Headers = {}
  /** The calls in flight, and the subscriptions. */
  users = 0
  lastUsedAt = performance.now()
  /** Absent while there is none that works. */
  session: Session | undefined
  readonly #options: ConnectionOptions
  readonly #subscribers = new Map<string, Set<(params: JsonObject) => void>>()
  #opening: Promise<Session> | undefined
  #openedAt = 0
  /** The least severe level of log messages that the session was asked for. */
  #logLevel: string | undefined
  #failures = 0
  #lastFailure = ''
  #retryAt = 0
  /** The `subscriptions/listen` of a stateless server. */
  #listening: Request | undefined
  #onAcknowledged: (() => void)[] = []
  #timer: NodeJS.Timeout | undefined
  #isClosed = false

  constructor(options: ConnectionOptions) {
    this.#options = options
  }

  get isInUse(): boolean {
    return this.users > 0 || this.#opening !== undefined
  }

  open(): Promise<Session> {
    if (this.session) return Promise.resolve(this.session)
    this.#opening ??= this.#open().finally(() => {
      this.#opening = undefined
    })
    return this.#opening
  }

  async #open(): Promise<Session> {
    if (this.#isClosed) throw disconnected(false)
    const wait = this.#retryAt - performance.now()
    if (wait > 0) throw unsent(`${this.#lastFailure}, and keeps failing. It is started again in a few seconds`)
    try {
      const session = await this.#options.open(this)
      this.session = session
      this.#logLevel = undefined
      this.#openedAt = performance.now()
      if (this.#isClosed) await session.close()
      else if (session.isModern) await this.#listen(session)
      else
        await Promise.allSettled(
          Array.from(this.#subscribers.keys(), (uri) => this.#ask(session, 'resources/subscribe', uri)),
        )
      return session
    } catch (error) {
      if (!(error instanceof UpstreamFailure)) throw error
      this.#countFailure(error)
      throw new UpstreamFailure(error.what, { wasSent: false, status: error.details.status })
    }
  }

  #countFailure({ what }: UpstreamFailure): void {
    this.#failures += 1
    this.#lastFailure = what
    if (!this.#options.isChild || this.#failures <= FREE_FAILURES) return
    this.#retryAt = performance.now() + Math.min(1000 * 2 ** (this.#failures - FREE_FAILURES - 1), LONGEST_BACKOFF_MS)
  }

  onEnd(session: Session, failure: UpstreamFailure): void {
    if (session !== this.session || this.#isClosed) return
    if (session.hasServed || performance.now() - this.#openedAt > STABLE_MS) this.#failures = 0
    this.#countFailure(failure)
    this.drop(session)
  }

  /** Takes a session out of use. Requests that are still in flight on it run to their own end. */
  drop(session: Session): void {
    if (session !== this.session) return
    this.session = undefined
    this.#listening?.giveUp()
    session.closeWhenIdle()
    this.#options.onListChange(this)
    this.#later(() => this.#reopenForSubscribers())
  }

  #later(step: () => void): void {
    clearTimeout(this.#timer)
    if (!this.#isClosed) this.#timer = setTimeout(step, RETRY_MS).unref()
  }

  #reopenForSubscribers(): void {
    if (this.#subscribers.size > 0) this.open().catch(() => this.#later(() => this.#reopenForSubscribers()))
  }

  onNotification(method: string, params: JsonObject): void {
    const list = LIST_CHANGED.exec(method)?.[1]
    if (list) this.#options.onListChange(this, list)
    else if (method === 'notifications/subscriptions/acknowledged') this.#onAcknowledged.shift()?.()
    else if (method === 'notifications/resources/updated') {
      const updated = String(params.uri)
      for (const [uri, subscribers] of this.#subscribers) {
        // An update may name a part of the resource that was subscribed to.
        if (updated !== uri && !updated.startsWith(uri.replace(/\/?$/, '/'))) continue
        for (const subscriber of subscribers) subscriber(params)
      }
    }
  }

  /** Opens a stream for all that is wanted now, and then ends the one before it. */
  async #listen(session: Session): Promise<void> {
    const lists = ['tools', 'resources', 'prompts'].filter(
      (list) => this.#options.isWatched && session.offers(list, 'listChanged'),
    )
    const notifications: JsonObject = Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]))
    if (this.#subscribers.size > 0) notifications.resourceSubscriptions = [...this.#subscribers.keys()]
    const before = this.#listening
    this.#listening = undefined
    if (Object.keys(notifications).length > 0) {
      const request = session.request(
        { method: 'subscriptions/listen', params: { notifications } },
        this.headers,
        Infinity,
      )
      this.#listening = request
      const ended = request.response
        .catch(() => undefined)
        .then((response) => {
          if (this.#listening !== request || this.session !== session || response?.error) return
          this.#later(() => void this.#listenAgain(session))
        })
      await new Promise<void>((resolve) => {
        this.#onAcknowledged.push(resolve)
        setTimeout(resolve, RETRY_MS).unref()
        ended.then(resolve)
      })
    }
    if (this.#listening?.isSettled !== false) this.#onAcknowledged = []
    before?.giveUp()
  }

  async #listenAgain(session: Session): Promise<void> {
    if (this.session !== session) return
    await this.#listen(session)
    this.#options.onListChange(this)
  }

  async #ask(session: Session, method: string, uri: string): Promise<void> {
    if (session.isModern) return this.#listen(session)
    resultOf(method, await session.request({ method, params: { uri } }, this.headers, this.#options.timeout).response)
  }

  /** Gives the function that unsubscribes. A subscription outlives the session that it was made in. */
  async subscribe(uri: string, subscriber: (params: JsonObject) => void): Promise<() => void> {
    const session = await this.open()
    if (this.#subscribers.size >= MAX_SUBSCRIPTIONS) throw unsent(`has ${MAX_SUBSCRIPTIONS} subscriptions already`)
    const subscribers = remember(this.#subscribers, uri, () => new Set())
    subscribers.add(subscriber)
    this.users += 1
    const unsubscribe = (): void => {
      if (!subscribers.delete(subscriber)) return
      this.release()
      if (subscribers.size > 0) return
      this.#subscribers.delete(uri)
      if (this.session) this.#ask(this.session, 'resources/unsubscribe', uri).catch(() => {})
    }
    try {
      if (subscribers.size === 1) await this.#ask(session, 'resources/subscribe', uri)
      return unsubscribe
    } catch (error) {
      unsubscribe()
      throw error
    }
  }

  /** The level of a session only ever falls. Each caller's messages are filtered on their way to it. */
  async askForLogs(session: Session, level: string): Promise<void> {
    if (session.isModern || !session.offers('logging') || (this.#logLevel && isAtLeast(level, this.#logLevel))) return
    this.#logLevel = level
    const message = { method: 'logging/setLevel', params: { level } }
    await session.request(message, this.headers, this.#options.timeout).response.catch(() => {})
  }

  release(): void {
    this.users -= 1
    this.lastUsedAt = performance.now()
  }

  async close(): Promise<void> {
    this.#isClosed = true
    clearTimeout(this.#timer)
    await this.session?.close()
  }
}
