import { forEachPaced } from '../base/pace.ts'
import { Refusal } from '../core/refusal.ts'
import { objectOf } from '../json/value.ts'
import { toWire, type Wire, wire } from '../json/wire.ts'
import type { Request } from './message.ts'
import { META } from './revisions.ts'

/** A client's standing stream. */
export interface Stream {
  /** Of the tools that its caller sees now. Rejects once the caller is no longer admitted. */
  digestOfList(): Promise<string>
  send(message: Wire): void
  end(): void
}

interface Listener {
  stream: Stream
  /** The id of its `subscriptions/listen`; a client of an earlier revision has none. */
  id: Wire | undefined
  wantsChanges: boolean
  seen: Promise<string | undefined>
}

function metaOf(id: Wire): Wire {
  return wire`"_meta":{${toWire(META.subscription)}:${id}}`
}

function digestOf(stream: Stream): Promise<string | undefined> {
  return stream.digestOfList().catch(() => undefined)
}

/** The clients that wait to hear that the tool list changed. */
export class Listeners {
  readonly #listeners = new Set<Listener>()

  assertHasRoom(maxStreams: number): void {
    if (this.#listeners.size < maxStreams) return
    throw new Refusal('unavailable', 'Too many streams are open (max_streams).', { retryAfterSeconds: 5 })
  }

  /** Returns the function that stops listening. */
  add(stream: Stream, request?: Request): () => void {
    const wantsChanges = !request || objectOf(request.params.notifications).toolsListChanged === true
    if (request) {
      const params = wire`{"notifications":${toWire(wantsChanges ? { toolsListChanged: true } : {})},${metaOf(request.id)}}`
      stream.send(wire`{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":${params}}`)
    }
    const listener = { stream, id: request?.id, wantsChanges, seen: digestOf(stream) }
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  /** Tells those whose own list has changed, and ends the streams of those who are no longer admitted. */
  async announce(): Promise<void> {
    const tell = async (listener: Listener): Promise<void> => {
      const before = listener.seen
      listener.seen = digestOf(listener.stream)
      const [was, is] = await Promise.all([before, listener.seen])
      if (is === undefined) return this.#end(listener)
      if (is === was || !listener.wantsChanges || !this.#listeners.has(listener)) return
      const params = listener.id ? wire`,"params":{${metaOf(listener.id)}}` : wire``
      listener.stream.send(wire`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"${params}}`)
    }
    const telling: Promise<void>[] = []
    await forEachPaced([...this.#listeners], (listener) => telling.push(tell(listener)))
    await Promise.all(telling)
  }

  #end(listener: Listener): void {
    if (!this.#listeners.delete(listener)) return
    const { id, stream } = listener
    if (id) stream.send(wire`{"jsonrpc":"2.0","id":${id},"result":{"resultType":"complete",${metaOf(id)}}}`)
    stream.end()
  }

  endAll(): void {
    for (const listener of this.#listeners) this.#end(listener)
  }
}
