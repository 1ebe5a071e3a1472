// What clients are told of resources and prompts: that a list has changed, or that a subscribed resource has.
import { LRUCache } from 'lru-cache'
import type { Catalog } from '../core/catalog.ts'
import type { Notifier, Requester } from '../core/features.ts'
import { Refusal } from '../core/refusal.ts'
import type { JsonObject } from '../json/value.ts'

/** A client as it is admitted now. */
export interface Viewer extends Requester {
  catalog: Catalog
}

export type Notify = (method: string, params?: JsonObject) => void

interface Subscription {
  notifier: Notifier
  /** Rejects if the source refused. */
  stop: Promise<() => void>
}

export const MAX_SUBSCRIPTIONS = 256
const MAX_CLIENTS = 10_000
/** How long a client's subscriptions wait for its stream to open, or to open again. */
const UNATTENDED_MS = 60_000

/** One client's subscriptions. They follow reloads, and end where the client may no longer read the resource. */
export class Feed {
  /** The streams of the client, of which only the latest is written to. */
  readonly streams: Notify[] = []
  readonly #subscriptions = new Map<string, Subscription>()
  #stopWatching: (() => void)[] = []
  #served: string | undefined
  #isClosed = false

  get uris(): string[] {
    return [...this.#subscriptions.keys()]
  }

  #notify(method: string, params?: JsonObject): void {
    this.streams.at(-1)?.(method, params)
  }

  /** Returns false if no source may have the resource, and rejects if its source refuses. */
  async subscribe(exposed: string, viewer: Viewer): Promise<boolean> {
    const { uris } = viewer.catalog
    const [found] = uris.resolve(exposed)
    let subscription = this.#subscriptions.get(exposed)
    if (subscription?.notifier !== found?.provider.features.notifier) {
      this.unsubscribe(exposed)
      subscription = undefined
    }
    if (!found || this.#isClosed) return false
    if (!subscription) {
      if (this.#subscriptions.size >= MAX_SUBSCRIPTIONS) {
        throw new Refusal('invalid_params', `A client may subscribe to ${MAX_SUBSCRIPTIONS} resources at most.`)
      }
      const { notifier } = found.provider.features
      const onUpdate = ({ _meta, uri, ...rest }: JsonObject): void =>
        this.#notify('notifications/resources/updated', { ...rest, uri: exposed + String(uri).slice(found.uri.length) })
      subscription = { notifier, stop: notifier.subscribe(found.uri, viewer, onUpdate) }
      this.#subscriptions.set(exposed, subscription)
    }
    try {
      await subscription.stop
      return true
    } catch (error) {
      if (this.#subscriptions.get(exposed) === subscription) this.#subscriptions.delete(exposed)
      throw error
    }
  }

  unsubscribe(uri: string): void {
    this.#subscriptions.get(uri)?.stop.then(
      (stop) => stop(),
      () => {},
    )
    this.#subscriptions.delete(uri)
  }

  /** Takes on the sources that the client has now. */
  follow(viewer: Viewer): void {
    if (this.#isClosed) return
    const { providers } = viewer.catalog
    for (const stop of this.#stopWatching) stop()
    this.#stopWatching = providers.map((provider) =>
      provider.features.notifier.watch(viewer, (list) => {
        if (list === 'tools' || provider[list as 'resources' | 'prompts'])
          this.#notify(`notifications/${list}/list_changed`)
      }),
    )
    const served = providers
      .map(({ name, prefix, resources, prompts, features }) => [name, prefix, resources, prompts, features.digest])
      .join()
    if (this.#served !== undefined && served !== this.#served) {
      for (const list of ['resources', 'prompts']) this.#notify(`notifications/${list}/list_changed`)
    }
    this.#served = served
    for (const uri of this.uris) this.subscribe(uri, viewer).catch(() => {})
  }

  close(): void {
    this.#isClosed = true
    for (const stop of this.#stopWatching) stop()
    for (const uri of this.uris) this.unsubscribe(uri)
  }
}

/** A client with a handshake subscribes and sets its log level in requests of their own, apart from its stream. */
export class Feeds {
  readonly logLevels = new LRUCache<string, string>({ maxSize: MAX_CLIENTS, sizeCalculation: () => 1 })
  readonly #feeds = new Map<string, Feed>()

  find(client: string): Feed | undefined {
    return this.#feeds.get(client)
  }

  /** Streams have a limit of their own. */
  of(client: string, hasStream = false): Feed {
    const known = this.#feeds.get(client)
    if (known) return known
    if (!hasStream && this.#feeds.size >= MAX_CLIENTS)
      throw new Refusal('unavailable', 'Too many clients have subscriptions.', { retryAfterSeconds: 5 })
    const feed = new Feed()
    this.#feeds.set(client, feed)
    if (!hasStream) this.release(client)
    return feed
  }

  /** Ends a client's subscriptions unless it has a stream: at once if there are none, else after a while. */
  release(client: string, isStreamEnd = false): void {
    const feed = this.#feeds.get(client)
    const end = (): void => {
      if (!feed || feed.streams.length > 0 || this.#feeds.get(client) !== feed) return
      feed.close()
      this.#feeds.delete(client)
    }
    if (isStreamEnd && feed?.uris.length === 0) end()
    else setTimeout(end, UNATTENDED_MS).unref()
  }
}
