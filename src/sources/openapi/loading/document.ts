import type { Dispatcher } from 'undici'
import { FerruleError } from '../../../base/error.ts'
import { coalesce } from '../../../base/queue.ts'
import { Watcher } from '../../../base/watch.ts'
import { remoteSourcesOf } from '../backend/trust.ts'
import { type Description, loadDescription } from '../document/description.ts'
import { nameOf } from '../document/file.ts'
import { DocumentReader, type DocumentSettings } from './reader.ts'

/** An API's document over time: its last good reading, and what is wrong with the newest if that is another. */
export class Document {
  description: Description | undefined
  failure: unknown
  /** Whether `failure` may lie with what a URL gave, and not with a local file. */
  isRemoteFailure = false
  readonly #settings: DocumentSettings
  readonly #dispatcher: () => Dispatcher
  readonly #watcher: Watcher | undefined
  readonly #timer: NodeJS.Timeout | undefined
  readonly #descriptions = new WeakSet<Description>()
  #reader: DocumentReader | undefined
  #reading: Promise<void> | undefined
  #isChecking = false

  /** With `onChange`, files are watched and URLs are checked again. */
  constructor(settings: DocumentSettings, dispatcher: () => Dispatcher, onChange?: () => void) {
    this.#settings = settings
    this.#dispatcher = dispatcher
    if (!onChange) return
    this.#watcher = new Watcher(() => this.#readAnew().then(onChange))
    if (remoteSourcesOf(settings).length === 0) return
    this.#timer = setInterval(() => this.#checkRemote(onChange), settings.refresh).unref()
  }

  /** Reads it if it has no description yet, or if `rereads`. It never rejects. */
  async read(rereads: boolean): Promise<void> {
    if (rereads) {
      // The operator asked, so the files are whole.
      this.#reader?.overlays.clear()
      return this.#readAnew()
    }
    if (this.description) return
    this.#reading ??= this.#readAnew().then(() => {
      this.#reading = undefined
    })
    return this.#reading
  }

  hasRead(description: Description): boolean {
    return this.#descriptions.has(description)
  }

  readonly #readAnew = coalesce(async (): Promise<void> => {
    const reader = new DocumentReader(this.#settings, this.#dispatcher, (path) => this.#watcher?.add(path))
    try {
      this.description = await this.#load(reader)
      this.#descriptions.add(this.description)
      this.#reader = reader
      this.failure = undefined
    } catch (error) {
      const isLocal = [...reader.failures].some(([url, failure]) => url.startsWith('file:') && failure === error)
      this.failure = error
      this.isRemoteFailure = !isLocal && remoteSourcesOf(this.#settings).length > 0
    }
  })

  async #load(reader: DocumentReader): Promise<Description> {
    const { openapi, overlays } = this.#settings
    const description = await loadDescription(openapi, reader.read, overlays)
    // At the start a flaw costs its own operations alone; later it must not cost those that were being served.
    for (const [url, failure] of reader.failures) {
      if (this.#reader?.found.has(url) && !this.#reader.failures.has(url)) throw failure
    }
    // An overlay's last actions may be those that remove operations.
    for (const [url, text] of reader.overlays) {
      const earlier = this.#reader?.overlays.get(url)
      if (earlier === text || !earlier?.startsWith(text)) continue
      const remedy = 'If it is meant, send SIGHUP or restart.'
      const message = `It may be half written, since it is the earlier overlay cut short. ${remedy}`
      throw new FerruleError('invalid_document', message, { at: nameOf(url) })
    }
    if (description.operations.length === 0 && this.description?.operations.length) {
      throw new FerruleError('invalid_document', 'It no longer has any operation.', { at: nameOf(openapi) })
    }
    return description
  }

  async #checkRemote(onChange: () => void): Promise<void> {
    if (this.#isChecking) return
    this.#isChecking = true
    const isChanged = this.failure !== undefined || (await this.#reader?.hasRemoteChange().catch(() => true))
    if (isChanged) await this.#readAnew().then(onChange)
    this.#isChecking = false
  }

  close(): void {
    this.#watcher?.close()
    clearInterval(this.#timer)
  }
}
