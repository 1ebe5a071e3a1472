import type { ApiConfig, Config } from '../config/config.ts'
import type { Tls } from '../upstream/dispatcher.ts'
import { Document } from './document.ts'
import type { Pools } from './pools.ts'

/** The documents that are in use. One is read again only when it, or how it is read, changes. */
export class Documents {
  readonly #pools: Pools
  readonly #onChange: (() => void) | undefined
  readonly #byKey = new Map<string, Document>()
  readonly #asked = new Set<Document>()

  constructor(pools: Pools, onChange?: () => void) {
    this.#pools = pools
    this.#onChange = onChange
  }

  async get(api: ApiConfig, tls: Tls | undefined, { max_document_size }: Config['limits']): Promise<Document> {
    const { openapi, overlays, refresh, document_headers, allowed_hosts, timeout } = api
    const settings = {
      openapi,
      overlays,
      refresh,
      document_headers,
      allowed_hosts,
      timeout,
      maxSize: max_document_size,
    }
    const isLocal = [openapi, ...overlays].every((url) => url.startsWith('file:'))
    const key = JSON.stringify(isLocal ? [openapi, overlays, max_document_size] : [settings, tls])
    const known = this.#byKey.get(key)
    const document = known ?? new Document(settings, this.#pools.for('documents', tls), this.#onChange)
    this.#byKey.set(key, document)
    this.#asked.add(document)
    if (!known) await document.read()
    return document
  }

  async readAll(): Promise<void> {
    await Promise.all(Array.from(this.#byKey.values(), (document) => document.read()))
  }

  /** Lets go of those that were not asked for since the last time. */
  prune(): void {
    for (const [key, document] of this.#byKey) {
      if (this.#asked.has(document)) continue
      document.close()
      this.#byKey.delete(key)
    }
    this.#asked.clear()
  }

  close(): void {
    this.#asked.clear()
    this.prune()
  }
}
