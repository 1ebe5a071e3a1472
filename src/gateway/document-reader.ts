import { hash } from 'node:crypto'
import { realpath, stat } from 'node:fs/promises'
import { dirname, isAbsolute, relative, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Dispatcher } from 'undici'
import { FerruleError, messageOf } from '../base/error.ts'
import { readNamedFile, unreadable } from '../base/file.ts'
import { formatSize } from '../base/text.ts'
import type { ApiConfig } from '../config/config.ts'
import { type DocumentFile, nameOf, parseFile } from '../openapi/file.ts'
import { isListed } from '../upstream/allowed-hosts.ts'
import { download } from '../upstream/download.ts'
import { remoteSourcesOf } from '../upstream/sources.ts'

/** The settings that decide what is read. */
export interface DocumentSettings
  extends Pick<ApiConfig, 'openapi' | 'overlays' | 'refresh' | 'document_headers' | 'allowed_hosts' | 'timeout'> {
  maxSize: number
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return !isAbsolute(way) && way.split(sep)[0] !== '..'
}

/** Reads the files of one description, once, as far as its origin entitles it to. */
export class DocumentReader {
  /** Every URL that was read, with the digest of a remote one. */
  readonly found = new Map<string, string | undefined>()
  readonly failures = new Map<string, unknown>()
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
      if (referrer !== undefined) await this.#assertMayFollow(url)
      const isLocal = url.startsWith('file:')
      const file = isLocal ? await this.#readLocal(url) : await this.#fetch(url)
      this.found.set(url, isLocal ? undefined : hash('sha256', file.bytes))
      return parseFile(file.bytes, file.url, this.#settings.maxSize)
    } catch (error) {
      this.failures.set(url, error)
      throw error
    }
  }

  /** Whether a remote file is no longer what was read. */
  async hasRemoteChange(): Promise<boolean> {
    const again = new DocumentReader(this.#settings, this.#dispatcher, this.#beforeRead)
    for (const [url, digest] of this.found) {
      if (digest && digest !== hash('sha256', (await again.#fetch(url)).bytes)) return true
    }
    return [...this.failures.keys()].some((url) => !url.startsWith('file:') && this.#isOwnOrListed(new URL(url)))
  }

  #isOwnOrListed(url: URL): boolean {
    const { openapi, allowed_hosts } = this.#settings
    return !openapi.startsWith('file:') && (url.origin === new URL(openapi).origin || isListed(allowed_hosts, url))
  }

  async #assertMayFollow(url: string): Promise<void> {
    const { openapi } = this.#settings
    const refusal = (message: string): FerruleError =>
      new FerruleError('invalid_document', message, { at: nameOf(url) })
    if (!openapi.startsWith('file:')) {
      if (this.#isOwnOrListed(new URL(url))) return
      throw refusal('A document from a URL may refer only to its own origin, or to allowed_hosts.')
    }
    if (remoteSourcesOf(this.#settings).length > 0) {
      throw refusal(
        'With an overlay from a URL, a local document may not refer to other files. Keep the overlay local.',
      )
    }
    const outside = refusal('A local document may refer only to files under its folder or the working directory.')
    if (!url.startsWith('file:///')) throw outside
    const [root, path] = [fileURLToPath(openapi), fileURLToPath(url)]
    // A service's working directory is often the root, which would open up every file.
    const folders = [dirname(root), process.cwd()].filter(
      (folder) => dirname(folder) !== folder || folder === dirname(root),
    )
    if (!folders.some((folder) => isInside(folder, path))) throw outside
    this.#beforeRead(path)
    const real = await realpath(path).catch((cause) => Promise.reject(unreadable(nameOf(url), cause)))
    const realFolders = await Promise.all(folders.map((folder) => realpath(folder)))
    if (!realFolders.some((folder) => isInside(folder, real)) || !(await stat(real)).isFile()) throw outside
  }

  #count(size: number, url: string): void {
    const { maxSize } = this.#settings
    this.#size += size
    if (this.#size <= maxSize) return
    throw new FerruleError(
      'limit_exceeded',
      `The document is larger than ${formatSize(maxSize)} (max_document_size).`,
      { at: nameOf(url) },
    )
  }

  async #readLocal(url: string): Promise<{ url: string; bytes: Buffer }> {
    const path = fileURLToPath(url)
    this.#beforeRead(path)
    const { size } = await stat(path).catch((cause) => Promise.reject(unreadable(nameOf(url), cause)))
    this.#count(size, url)
    return { url, bytes: await readNamedFile(path, nameOf(url)) }
  }

  async #fetch(url: string): Promise<{ url: string; bytes: Buffer }> {
    const { openapi, document_headers, timeout, maxSize } = this.#settings
    const ownOrigin = new URL(openapi).origin
    const file = await download(url, {
      dispatcher: this.#dispatcher(),
      timeout,
      maxSize,
      sizeSetting: 'max_document_size',
      headersFor: ({ origin }) => (origin === ownOrigin ? document_headers : {}),
      mayFollow: (next) => this.#isOwnOrListed(next),
    }).catch((cause) =>
      Promise.reject(
        new FerruleError('invalid_document', `Its server ${messageOf(cause)}.`, { at: nameOf(url), cause }),
      ),
    )
    this.#count(file.bytes.length, url)
    return file
  }
}
