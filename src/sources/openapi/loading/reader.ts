import { hash } from 'node:crypto'
import type { Stats } from 'node:fs'
import { stat } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import type { Dispatcher } from 'undici'
import { FerruleError, messageOf } from '../../../base/error.ts'
import { readNamedFile, unreadable } from '../../../base/file.ts'
import { formatSize } from '../../../base/text.ts'
import type { ApiConfig } from '../../../config/config.ts'
import { download, StatusError } from '../../../http-client/download.ts'
import { type DocumentFile, isMarkup, nameOf } from '../document/file.ts'
import { documentOn, type Fetched } from './docs-page.ts'
import { assertInReach, mayFetch } from './reach.ts'

const LOGIN_HINT =
  "If it needs the API's login, give that with --header and its origin with --base-url (headers and base_url in a config), or set document_headers."

/** The settings that decide what is read. */
export interface DocumentSettings
  extends Pick<ApiConfig, 'openapi' | 'overlays' | 'refresh' | 'document_headers' | 'allowed_hosts' | 'timeout'> {
  maxSize: number
  parse(bytes: Uint8Array, url: string, maxSize: number): Promise<DocumentFile>
}

/** Reads the files of one description, once, as far as its origin entitles it to. */
export class DocumentReader {
  /** Every URL that was read, with the digest of a remote one. */
  readonly found = new Map<string, string | undefined>()
  readonly failures = new Map<string, unknown>()
  /** The texts of the overlays that are local files, by URL. */
  readonly overlays = new Map<string, string>()
  readonly #settings: DocumentSettings
  readonly #dispatcher: () => Dispatcher
  readonly #beforeRead: (path: string) => void
  #size = 0

  constructor(settings: DocumentSettings, dispatcher: () => Dispatcher, beforeRead: (path: string) => void) {
    this.#settings = settings
    this.#dispatcher = dispatcher
    this.#beforeRead = beforeRead
  }

  readonly read = async (url: string, referrer?: string): Promise<DocumentFile> => {
    try {
      if (referrer !== undefined) await assertInReach(url, this.#settings, this.#beforeRead)
      if (url.startsWith('file:')) return await this.#parse(await this.#readLocal(url))
      const file = await this.#readRemote(url)
      const isPage = url === this.#settings.openapi && isMarkup(file.bytes)
      return await (isPage ? this.#readThrough(file) : this.#parse(file))
    } catch (error) {
      this.failures.set(url, error)
      throw error
    }
  }

  #parse({ bytes, url }: Fetched): Promise<DocumentFile> {
    return this.#settings.parse(bytes, url, this.#settings.maxSize)
  }

  /** Reads the document that a docs page shows. Any other page is left for the parser to refuse. */
  async #readThrough(page: Fetched): Promise<DocumentFile> {
    const file = await this.#parse((await documentOn(page, (url) => this.#readRemote(url))) ?? page)
    // A document that is written into the page has no URL of its own.
    if (file.url === page.url) return file
    const warning = `This document was found through the page ${nameOf(page.url)}. Give its own URL instead.`
    return { ...file, warnings: [warning, ...(file.warnings ?? [])] }
  }

  /** Whether a remote file is no longer what was read, or is worth another try. */
  async hasRemoteChange(): Promise<boolean> {
    const again = new DocumentReader(this.#settings, this.#dispatcher, this.#beforeRead)
    for (const [url, digest] of this.found) {
      if (digest && digest !== hash('sha256', (await again.#fetch(url)).bytes)) return true
    }
    return [...this.failures.keys()].some((url) => mayFetch(new URL(url), this.#settings))
  }

  #count(size: number, url: string): void {
    const { maxSize } = this.#settings
    this.#size += size
    if (this.#size <= maxSize) return
    const message = `The document is larger than ${formatSize(maxSize)} (max_document_size).`
    throw new FerruleError('limit_exceeded', message, { at: nameOf(url) })
  }

  async #readLocal(url: string): Promise<Fetched> {
    const path = fileURLToPath(url)
    this.#beforeRead(path)
    const look = (): Promise<Stats> => stat(path).catch((cause) => Promise.reject(unreadable(nameOf(url), cause)))
    const before = await look()
    this.#count(before.size, url)
    const bytes = await readNamedFile(path, nameOf(url))
    const after = await look()
    this.found.set(url, undefined)
    if (this.#settings.overlays.includes(url)) this.overlays.set(url, bytes.toString().trimEnd())
    // The first half of a YAML file is often a valid document by itself.
    if (!after.isFile() || after.ino !== before.ino || after.size === bytes.length) return { url, bytes }
    throw new FerruleError('invalid_document', 'It was being written while it was read.', { at: nameOf(url) })
  }

  async #readRemote(url: string): Promise<Fetched> {
    const file = await this.#fetch(url)
    this.found.set(url, hash('sha256', file.bytes))
    return file
  }

  async #fetch(url: string): Promise<Fetched> {
    const { openapi, document_headers, timeout, maxSize } = this.#settings
    const ownOrigin = new URL(openapi).origin
    const file = await download(url, {
      dispatcher: this.#dispatcher(),
      timeout,
      maxSize,
      sizeSetting: 'max_document_size',
      headersFor: ({ origin }) => (origin === ownOrigin ? document_headers : {}),
      mayFollow: (next) => mayFetch(next, this.#settings),
    }).catch((cause) => {
      const hint = cause instanceof StatusError && [401, 403].includes(cause.status) ? ` ${LOGIN_HINT}` : ''
      throw new FerruleError('invalid_document', `Its server ${messageOf(cause)}.${hint}`, { at: nameOf(url), cause })
    })
    if (file.url !== url && /\/(log|sign)[-_]?in\/?$/i.test(new URL(file.url).pathname)) {
      const message = `Its server redirects to a login page. ${LOGIN_HINT}`
      throw new FerruleError('invalid_document', message, { at: nameOf(url) })
    }
    this.#count(file.bytes.length, url)
    return file
  }
}
