import type { Dispatcher } from 'undici'
import { FerruleError } from '../../../base/error.ts'
import { Queue } from '../../../base/queue.ts'
import { Watcher } from '../../../base/watch.ts'
import { remoteSourcesOf } from '../backend/trust.ts'
import { type Description, loadDescription } from '../document/description.ts'
import { nameOf } from '../document/file.ts'
import { DocumentReader, type DocumentSettings } from './reader.ts'

/** An API's document over time: its last good reading, and what is wrong with the newest if that is another. */
export class Document {
  description: Description | undefined
  failure: unknown
  readonly #settings: DocumentSettings
  readonly #dispatcher: () => Dispatcher
  readonly #watcher: Watcher | undefined
  readonly #timer: NodeJS.Timeout | undefined
  readonly #readings = new Queue()
  #reader: DocumentReader | undefined
  #isChecking = false

  /** With `onChange`, files are watched and URLs are checked again. */
  constructor(settings: DocumentSettings, dispatcher: () => Dispatcher, onChange?: () => void) {
    this.#settings = settings
    this.#dispatcher = dispatcher
    if (!onChange) return
    this.#watcher = new Watcher(() => this.read().then(onChange))
    if (remoteSourcesOf(settings).length === 0) return
    this.#timer = setInterval(() => this.#checkRemote(onChange), settings.refresh).unref()
  }

  /** Reads it anew, after any reading in progress. It never rejects. */
  read(): Promise<void> {
    return this.#readings.run(() =>
      this.#load().catch((error) => {
        this.failure = error
      }),
    )
  }

  async #load(): Promise<void> {
    const { openapi, overlays } = this.#settings
    const reader = new DocumentReader(this.#settings, this.#dispatcher, (path) => this.#watcher?.add(path))
    const description = await loadDescription(openapi, reader.read, overlays)
    // At the start a flaw costs its own operations alone; later it must not cost those that were being served.
    for (const [url, failure] of reader.failures) {
      if (this.#reader?.found.has(url) && !this.#reader.failures.has(url)) throw failure
    }
    if (description.operations.length === 0 && this.description?.operations.length) {
      throw new FerruleError('invalid_document', 'It no longer has any operation.', { at: nameOf(openapi) })
    }
    this.#reader = reader
    this.description = description
    this.failure = undefined
  }

  async #checkRemote(onChange: () => void): Promise<void> {
    if (this.#isChecking) return
    this.#isChecking = true
    const isChanged = this.failure !== undefined || (await this.#reader?.hasRemoteChange().catch(() => true))
    if (isChanged) await this.read().then(onChange)
    this.#isChecking = false
  }

  close(): void {
    this.#watcher?.close()
    clearInterval(this.#timer)
  }
}
