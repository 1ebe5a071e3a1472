import { forEachPaced } from '../base/pace.ts'
import { Refusal } from '../core/refusal.ts'
import { arrayOf, type JsonObject, objectOf } from '../json/value.ts'
import { toWire, type Wire, wire } from '../json/wire.ts'
import { Feed, Feeds, MAX_SUBSCRIPTIONS, type Notify, type Viewer } from './feeds.ts'
import type { Request } from './message.ts'
import { membersOf } from './response.ts'
import { META } from './revisions.ts'

/** A client's standing stream. */
export interface Stream {
  /** Names a client with a handshake, whose subscriptions are made apart from its stream. */
  client: string
  /** Set where the client cannot open another, so that it stays open while its server is out of the config. */
  isPermanent?: boolean
  /** Runs a step with its caller as admitted now. Rejects once the caller is no longer admitted. */
  withViewer<T>(step: (viewer: Viewer) => Promise<T>): Promise<T>
  /** Whether the client has much yet to read. */
  isBehind(): boolean
  send(message: Wire): void
  end(): void
}

const LISTS = ['tools', 'resources', 'prompts']

function metaOf(id: Wire): Wire {
  return wire`"_meta":{${toWire(META.subscription)}:${id}}`
}

class Listener {
  readonly stream: Stream
  /** The id of its `subscriptions/listen`; a client of an earlier revision has none. */
  readonly id: Wire | undefined
  readonly feed: Feed
  /** The digest of the tools that it last knew of. Nothing means that it is no longer admitted. */
  seen: Promise<string | undefined>
  isStopped = false
  /** The lists whose changes it is told. A stateless client is told none before its acknowledgement. */
  #lists = LISTS
  #isAcknowledged: boolean

  constructor(stream: Stream, feed: Feed, request: Request | undefined) {
    this.stream = stream
    this.id = request?.id
    this.feed = feed
    this.#isAcknowledged = !request
    feed.streams.push(this.notify)
    if (request) void this.#acknowledge(objectOf(request.params.notifications))
    this.seen = this.look()
  }

  /** Tells the client which of its wishes the server can meet. */
  async #acknowledge(wanted: JsonObject): Promise<void> {
    const uris = arrayOf(wanted.resourceSubscriptions).filter((uri) => typeof uri === 'string')
    const lists = LISTS.filter((list) => wanted[`${list}ListChanged`] === true)
    this.#lists = lists.filter((list) => list === 'tools')
    const subscribe = async (viewer: Viewer): Promise<void> => {
      const own = { ...viewer, catalog: await viewer.catalog.of(viewer) }
      const { providers, awaitsMcpSource } = own.catalog
      this.#lists = lists.filter(
        (list) =>
          list === 'tools' ||
          awaitsMcpSource ||
          providers.some((provider) => provider[list as 'resources' | 'prompts']),
      )
      await Promise.allSettled(uris.slice(0, MAX_SUBSCRIPTIONS).map((uri) => this.feed.subscribe(uri, own)))
    }
    if (uris.length > 0 || lists.length > this.#lists.length) await this.stream.withViewer(subscribe).catch(() => {})
    const notifications: JsonObject = Object.fromEntries(this.#lists.map((list) => [`${list}ListChanged`, true]))
    if (this.feed.uris.length > 0) notifications.resourceSubscriptions = this.feed.uris
    this.#isAcknowledged = true
    this.notify('notifications/subscriptions/acknowledged', { notifications })
  }

  readonly notify: Notify = (method, params) => {
    const list = /^notifications\/(\w+)\/list_changed$/.exec(method)?.[1]
    if (this.isStopped || !this.#isAcknowledged || (list && !this.#lists.includes(list))) return
    if (list !== 'tools' && this.stream.isBehind()) return
    const members = [params && membersOf(params), this.id && metaOf(this.id)].filter(Boolean).join(',') as Wire
    this.stream.send(wire`{"jsonrpc":"2.0","method":${toWire(method)}${members && wire`,"params":{${members}}`}}`)
  }

  /** Follows the sources that the caller has now, and returns the digest of its tools. */
  look(): Promise<string | undefined> {
    const step = async (viewer: Viewer): Promise<string> => {
      const catalog = await viewer.catalog.of(viewer)
      this.feed.follow({ ...viewer, catalog })
      return catalog.digestOfList(viewer.caller)
    }
    return this.stream.withViewer(step).catch(() => undefined)
  }
}

/** The clients that wait to hear that a list or a resource has changed. */
export class Listeners {
  readonly feeds = new Feeds()
  readonly #listeners = new Set<Listener>()

  assertHasRoom(maxStreams: number): void {
    if (this.#listeners.size < maxStreams) return
    throw new Refusal('unavailable', 'Too many streams are open (max_streams).', { retryAfterSeconds: 5 })
  }

  /** Returns the function that stops listening. */
  add(stream: Stream, request?: Request): () => void {
    const listener = new Listener(stream, request ? new Feed() : this.feeds.of(stream.client, true), request)
    this.#listeners.add(listener)
    return () => void this.#stop(listener)
  }

  #stop(listener: Listener): boolean {
    if (!this.#listeners.delete(listener)) return false
    const { id, feed, stream } = listener
    listener.isStopped = true
    feed.streams.splice(feed.streams.indexOf(listener.notify), 1)
    if (id) feed.close()
    else this.feeds.release(stream.client, true)
    return true
  }

  /** Tells those whose own list has changed, and ends the streams of those who are no longer admitted. */
  async announce(): Promise<void> {
    const tell = async (listener: Listener): Promise<void> => {
      const before = listener.seen
      listener.seen = listener.look()
      const [was, is] = await Promise.all([before, listener.seen])
      if (is === undefined && !listener.stream.isPermanent) this.#end(listener)
      else if (is !== undefined && is !== was) listener.notify('notifications/tools/list_changed')
    }
    const telling: Promise<void>[] = []
    await forEachPaced([...this.#listeners], (listener) => telling.push(tell(listener)))
    await Promise.all(telling)
  }

  #end(listener: Listener): void {
    if (!this.#stop(listener)) return
    const { id, stream } = listener
    if (id) stream.send(wire`{"jsonrpc":"2.0","id":${id},"result":{"resultType":"complete",${metaOf(id)}}}`)
    stream.end()
  }

  endAll(): void {
    for (const listener of this.#listeners) this.#end(listener)
  }
}
