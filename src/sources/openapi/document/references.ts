import { unescape as percentDecode } from 'node:querystring'
import { FerruleError, messageOf } from '../../../base/error.ts'
import { isObject, type JsonObject, objectOf } from '../../../json/value.ts'
import type { DocumentFile, Read } from './file.ts'
import { absolutize } from './links.ts'
import { atPointer, splitReference } from './pointer.ts'

const MAX_FILES = 10_000
const FILES_AT_ONCE = 8
/** No document needs more references in a row, and a loop of them would never end. */
export const MAX_HOPS = 1000

/** The last name in a reference: `Bird` for `#/components/schemas/Bird` or for `./Bird.yaml`. */
export function referenceName(reference: string): string {
  return percentDecode(reference.slice(reference.lastIndexOf('/') + 1)).replace(/(\.json|\.ya?ml)?#?$/i, '')
}

function endless(reference: string): FerruleError {
  const message = `The reference to "${referenceName(reference)}" never reaches an object. Point it at one.`
  return new FerruleError('invalid_document', message)
}

/** A description's files. References stay in place and are followed on demand, so a broken one harms only its users. */
export class References {
  readonly files = new Map<string, unknown>()
  readonly #identified = new Map<string, unknown>()
  readonly #unreadable = new Map<string, string>()
  readonly #targets = new Map<string, unknown>()
  readonly #rootUrl: string

  constructor({ url, value }: DocumentFile) {
    this.#rootUrl = url
    this.files.set(url, value)
  }

  /** Reads every file that the root refers to, directly or not. */
  async loadFrom(root: DocumentFile, read: Read, isSchemeUri?: (name: string) => boolean): Promise<void> {
    const referrers = new Map([[root.url, root.url]])
    const queue: string[] = []
    const link = (file: DocumentFile, self: string): void => {
      const { identified, wanted } = absolutize(file.value, self, file.url, isSchemeUri)
      for (const [name, node] of identified) this.#identified.set(name.startsWith('#') ? root.url + name : name, node)
      for (const url of wanted) {
        if (referrers.has(url) || this.#identified.has(url)) continue
        referrers.set(url, file.url)
        queue.push(url)
      }
      if (referrers.size > MAX_FILES) {
        throw new FerruleError('limit_exceeded', `A description may have ${MAX_FILES} files at most. Bundle them.`)
      }
    }
    const unreadable = (url: string, error: unknown): undefined => {
      if (error instanceof FerruleError && error.code === 'limit_exceeded') throw error
      this.#unreadable.set(url, messageOf(error))
    }
    if (root.hasFarReferences || isSchemeUri) link(root, '')
    while (queue.length > 0) {
      const urls = queue.splice(0, FILES_AT_ONCE)
      const reading = urls.map((url) => read(url, referrers.get(url)).catch((error) => unreadable(url, error)))
      for (const [index, file] of (await Promise.all(reading)).entries()) {
        if (!file) continue
        this.files.set(urls[index] as string, file.value)
        link(file, urls[index] as string)
      }
    }
  }

  /** What a reference points to, one step away. Its pointer may pass through others, as split documents have it. */
  target(reference: string): unknown {
    const known = this.#targets.get(reference)
    if (known === null) throw endless(reference)
    return known ?? this.#find(reference)
  }

  #find(reference: string): unknown {
    const [location, fragment] = splitReference(reference)
    const url = location || this.#rootUrl
    let found: unknown
    this.#targets.set(reference, null)
    try {
      const resource = this.#identified.get(url) ?? this.files.get(url)
      found = /^[^/]/.test(fragment)
        ? this.#identified.get(`${url}#${fragment}`)
        : atPointer(resource, fragment, (node) => this.follow(node))
    } finally {
      this.#targets.set(reference, found ?? undefined)
    }
    if (found != null) return found
    const reason = this.#unreadable.get(url)
    const label = `${location.replace(/\?.*/, '').split('/').at(-1)}#${fragment}`
    const message = reason
      ? `A reference leads to a file that cannot be read (${reason})`
      : `The reference "${label}" points to nothing. Correct it, or add what it names.`
    throw new FerruleError('invalid_document', message)
  }

  /** The value at the end of a chain of references. What stands beside a `$ref` is laid over an object. */
  follow(node: unknown): unknown {
    let value = node
    for (let hops = 0; isObject(value) && typeof value.$ref === 'string'; hops += 1) {
      if (hops > MAX_HOPS) throw endless(value.$ref)
      const target = this.target(value.$ref)
      if (isObject(target) && Object.keys(value).length > 1) {
        const { $ref: _, ...siblings } = value
        value = { ...target, ...siblings }
      } else {
        value = target
      }
    }
    return value
  }

  /** The same where an object belongs. Anything else that is written in its place counts as an empty one. */
  resolve(node: unknown): JsonObject {
    const value = this.follow(node)
    if (value !== node && !isObject(value)) throw endless(String(objectOf(node).$ref))
    return objectOf(value)
  }

  /** The same for what a request can do without, such as prose: a broken reference gives nothing. */
  peek(node: unknown): unknown {
    try {
      return this.follow(node)
    } catch {
      return undefined
    }
  }
}
