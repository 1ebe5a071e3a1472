import { FerruleError } from '../../base/error.ts'
import { remember } from '../../base/lazy.ts'
import type { ApiConfig } from '../../config/config.ts'
import type { Loader, LoaderContext, LoadResult } from '../../core/loader.ts'
import type { Source } from '../../core/source.ts'
import { remoteSourcesOf } from './backend/trust.ts'
import type { Description } from './document/description.ts'
import { nameOf } from './document/file.ts'
import type { Documents, OpenDocument } from './loading/documents.ts'
import { OpenApiSource } from './source.ts'

/** Makes a source of each good reading of an API's document. */
export class OpenApiLoader implements Loader {
  readonly isRemote: boolean
  readonly #config: ApiConfig
  readonly #context: LoaderContext
  readonly #opened: OpenDocument
  readonly #sources = new WeakMap<Description, OpenApiSource>()

  constructor(config: ApiConfig, context: LoaderContext, documents: Documents) {
    this.isRemote = remoteSourcesOf(config).length > 0
    this.#config = config
    this.#context = context
    this.#opened = documents.open(config, context)
  }

  async load(rereads: boolean): Promise<LoadResult> {
    const { document } = this.#opened
    await document.read(rereads)
    const { description, failure, isRemoteFailure } = document
    // Once there is a description, the document is checked every `refresh`.
    if (description) return { source: this.#sourceOf(description), failure }
    return { failure: this.#placeInConfig(failure), shouldRetry: isRemoteFailure }
  }

  reuse(source: Source): Source | undefined {
    const isSameDocument = source instanceof OpenApiSource && this.#opened.document.hasRead(source.description)
    return isSameDocument ? this.#sourceOf(source.description) : undefined
  }

  #sourceOf(description: Description): OpenApiSource {
    const { dispatcher, limits, errorAt } = this.#context
    const options = { config: this.#config, description, dispatcher, maxJsonDepth: limits.max_json_depth, errorAt }
    return remember(this.#sources, description, () => new OpenApiSource(options))
  }

  /** A file that cannot be opened is a mistake in the config rather than in the document. */
  #placeInConfig(failure: unknown): unknown {
    if (!(failure instanceof FerruleError) || failure.code !== 'invalid_usage') return failure
    const overlay = this.#config.overlays.findIndex((url) => failure.at === nameOf(url))
    return this.#context.errorAt(overlay < 0 ? ['openapi'] : ['overlays', overlay], failure.message)
  }

  close(): Promise<void> {
    return this.#opened.close()
  }
}
