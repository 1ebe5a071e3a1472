import { remember } from '../../../base/lazy.ts'
import type { ApiConfig, Config } from '../../../config/config.ts'
import type { Tls } from '../../../http-client/dispatcher.ts'
import type { Pools } from '../../../http-client/pools.ts'
import { remoteSourcesOf } from '../backend/trust.ts'
import { parseFile } from '../document/file.ts'
import { Document } from './document.ts'
import { parseInWorker } from './parse-in-worker.ts'
import type { DocumentSettings } from './reader.ts'

interface Entry {
  document: Document
  firstReading: Promise<void>
  /** Whether it has been handed out since the last pruning, or is about to be. */
  use: 'awaited' | 'recent' | 'none'
}

/** The documents that are in use. One is read again only when it, or how it is read, changes. */
export class Documents {
  /** While it is set, there are calls that parsing must not hold up. */
  isServing = false
  readonly #pools: Pools
  readonly #entries = new Map<string, Entry>()
  #onChange: (() => void) | undefined

  /** With `onChange`, files are watched and URLs are checked again. */
  constructor(pools: Pools, onChange?: () => void) {
    this.#pools = pools
    this.#onChange = onChange
  }

  async get(api: ApiConfig, tls: Tls | undefined, { max_document_size: maxSize }: Config['limits']): Promise<Document> {
    const { openapi, overlays, refresh, document_headers, allowed_hosts, timeout } = api
    const parse: DocumentSettings['parse'] = (...file) => (this.isServing ? parseInWorker(...file) : parseFile(...file))
    const settings = { openapi, overlays, refresh, document_headers, allowed_hosts, timeout, maxSize, parse }
    const key = JSON.stringify(remoteSourcesOf(api).length > 0 ? [settings, tls] : [openapi, overlays, maxSize])
    const entry = remember(this.#entries, key, (): Entry => {
      const document = new Document(settings, this.#pools.for('documents', tls), this.#onChange)
      return { document, firstReading: document.read(), use: 'awaited' }
    })
    await entry.firstReading
    entry.use = 'recent'
    return entry.document
  }

  /** Reads those again that are served or were last asked for. */
  async readAll(): Promise<void> {
    const settled = [...this.#entries.values()].filter(({ use }) => use !== 'awaited')
    await Promise.all(settled.map(({ document }) => document.read()))
  }

  /** Lets go of those that were not asked for since the last time. */
  prune(): void {
    for (const [key, entry] of this.#entries) {
      if (entry.use === 'none') {
        entry.document.close()
        this.#entries.delete(key)
      } else if (entry.use === 'recent') entry.use = 'none'
    }
  }

  close(): void {
    this.#onChange = undefined
    for (const { document } of this.#entries.values()) document.close()
    this.#entries.clear()
  }
}
