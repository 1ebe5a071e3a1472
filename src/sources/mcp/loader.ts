import { isDeepStrictEqual } from 'node:util'
import { FerruleError, messageOf } from '../../base/error.ts'
import type { McpConfig } from '../../config/mcp.ts'
import type { Loader, LoaderContext, LoadResult } from '../../core/loader.ts'
import type { Connection } from './client/connection.ts'
import { UpstreamFailure } from './client/failure.ts'
import { type Listing, readListing } from './listing.ts'
import { PersonalSource } from './personal.ts'
import { McpSource } from './source.ts'
import { Upstream } from './upstream.ts'

/** Changes that come together are read once, and a server that announces them without end is read this often. */
const DELAY_MS = { least: 20, between: 500 }

/** Makes a source of each reading of an MCP server's lists that differs from the last. */
export class McpLoader implements Loader {
  readonly isRemote = true
  readonly #upstream: Upstream
  readonly #refreshing: NodeJS.Timeout
  #source: McpSource | undefined
  #listing: Listing | undefined
  #timer: NodeJS.Timeout | undefined
  #isLoading = false
  #isStale = false
  #isFailing = false
  #loadedAt = -Infinity

  constructor(config: McpConfig, context: LoaderContext) {
    this.#upstream = new Upstream(config, context)
    this.#upstream.onListChange = (connection) => this.#onListChange(connection)
    this.#refreshing = setInterval(() => this.#askToLoad(), config.refresh).unref()
    if (this.#upstream.credentials.isPersonal) this.#source = new PersonalSource(this.#upstream)
  }

  #onListChange(connection: Connection): void {
    if (this.#source instanceof PersonalSource) this.#source.forget(connection)
    else if (connection === this.#upstream.connections.own) this.#askToLoad()
  }

  /** After a failure the runtime tries again by itself, at a slowing pace. */
  #askToLoad(): void {
    this.#isStale = true
    if (this.#timer || this.#isLoading || this.#isFailing) return
    const delay = Math.max(DELAY_MS.least, this.#loadedAt + DELAY_MS.between - performance.now())
    this.#timer = setTimeout(() => {
      this.#timer = undefined
      this.#upstream.context.onChange?.()
    }, delay).unref()
  }

  async load(): Promise<LoadResult> {
    if (this.#source instanceof PersonalSource) return { source: this.#source }
    const { context, credentials } = this.#upstream
    const isFirst = this.#source === undefined
    this.#isLoading = true
    this.#isStale = this.#isFailing = false
    try {
      const listing = await readListing(this.#upstream)
      if (!isDeepStrictEqual(listing, this.#listing)) this.#source = new McpSource(this.#upstream, listing)
      this.#listing = listing
      return { source: this.#source }
    } catch (error) {
      if (!(error instanceof FerruleError)) throw error
      const status = error instanceof UpstreamFailure ? error.details.status : undefined
      if (credentials.variesByCaller && (status === 401 || status === 403)) {
        this.#source = new PersonalSource(this.#upstream)
        return { source: this.#source }
      }
      this.#isFailing = true
      return { failure: context.errorAt(['mcp'], credentials.masker.text(messageOf(error))), shouldRetry: true }
    } finally {
      this.#isLoading = false
      if (!isFirst) this.#loadedAt = performance.now()
      if (this.#isStale) this.#askToLoad()
    }
  }

  close(): Promise<void> {
    clearInterval(this.#refreshing)
    clearTimeout(this.#timer)
    return this.#upstream.close()
  }
}
