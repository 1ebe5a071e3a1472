import { remember } from '../../../base/lazy.ts'
import type { ApiConfig } from '../../../config/config.ts'
import type { LoaderContext } from '../../../core/loader.ts'
import type { Lease, Pools } from '../../../http-client/pools.ts'
import { remoteSourcesOf } from '../backend/trust.ts'
import { parseFile } from '../document/file.ts'
import { Document } from './document.ts'
import { parseInWorker } from './parse-in-worker.ts'
import type { DocumentSettings } from './reader.ts'

/** One loader's hold on a document. */
export interface OpenDocument {
  document: Document
  close(): Promise<void>
}

interface Entry {
  document: Document
  pool: Lease
  users: Set<LoaderContext>
}

/** The documents that are in use. APIs share one, and an edit keeps it, as long as it is read in the same way. */
export class Documents {
  readonly #pools: Pools
  readonly #isServing: () => boolean
  readonly #entries = new Map<string, Entry>()

  /** While `isServing`, there are calls that parsing must not hold up. */
  constructor(pools: Pools, isServing: () => boolean) {
    this.#pools = pools
    this.#isServing = isServing
  }

  open(api: ApiConfig, user: LoaderContext): OpenDocument {
    const { openapi, overlays, refresh, document_headers, allowed_hosts, timeout } = api
    const maxSize = user.limits.max_document_size
    const settings = {
      openapi,
      overlays,
      refresh,
      document_headers,
      allowed_hosts,
      timeout,
      maxSize,
      parse: this.#parse,
    }
    const key = JSON.stringify(remoteSourcesOf(api).length > 0 ? [settings, user.tls] : [openapi, overlays, maxSize])
    const { document, pool, users } = remember(this.#entries, key, () => this.#create(settings, user))
    users.add(user)
    const close = async (): Promise<void> => {
      users.delete(user)
      if (users.size > 0) return
      this.#entries.delete(key)
      document.close()
      await pool.release()
    }
    return { document, close }
  }

  readonly #parse: DocumentSettings['parse'] = (...file) => (this.#isServing() ? parseInWorker : parseFile)(...file)

  #create(settings: DocumentSettings, { tls, onChange }: LoaderContext): Entry {
    const pool = this.#pools.lease('documents', tls)
    const users = new Set<LoaderContext>()
    const tellUsers = (): void => {
      for (const user of users) user.onChange?.()
    }
    return { document: new Document(settings, pool.dispatcher, onChange && tellUsers), pool, users }
  }
}
