import { unescape as percentDecode } from 'node:querystring'
import { FerruleError, messageOf } from '../base/error.ts'
import { isObject, type JsonObject, objectOf } from '../base/json.ts'
import { remember } from '../base/lazy.ts'
import type { DocumentFile, Read } from './file.ts'
import { atPointer } from './pointer.ts'

const MAX_FILES = 10_000
const FILES_AT_ONCE = 8

function splitReference(reference: string): [url: string, fragment: string] {
  const hash = reference.indexOf('#')
  return hash < 0 ? [reference, ''] : [reference.slice(0, hash), reference.slice(hash + 1)]
}

/** The last name in a reference: `Bird` for `#/components/schemas/Bird` or for `./Bird.yaml`. */
export function referenceName(reference: string): string {
  return percentDecode(reference.slice(reference.lastIndexOf('/') + 1)).replace(/(\.json|\.ya?ml)?#?$/i, '')
}

/** A description's files. References stay in place and are followed on demand, so a broken one harms only its users. */
export class References {
  readonly files = new Map<string, unknown>()
  /** What `$id` and `$anchor` name, by absolute URL. */
  readonly #identified = new Map<string, unknown>()
  readonly #unreadable = new Map<string, string>()
  readonly #targets = new Map<string, unknown>()
  readonly #rootUrl: string

  constructor({ url, value }: DocumentFile) {
    this.#rootUrl = url
    this.files.set(url, value)
  }

  /** Reads every file that the root refers to, directly or not. */
  async loadFrom(root: DocumentFile, read: Read): Promise<void> {
    const wanted = new Map<string, string>()
    if (root.hasFarReferences) this.#absolutize(root.value, root.url, root.url, wanted)
    const load = async ([url, referrer]: [string, string]): Promise<void> => {
      try {
        if (this.files.size >= MAX_FILES) throw new Error(`A description may have ${MAX_FILES} files at most.`)
        const file = await read(url, referrer)
        this.files.set(url, file.value)
        this.#absolutize(file.value, url, file.url, wanted)
      } catch (error) {
        if (error instanceof FerruleError && error.code === 'limit_exceeded') throw error
        this.#unreadable.set(url, messageOf(error))
      }
    }
    let loading: Promise<void>[] = []
    for (const entry of wanted) {
      wanted.delete(entry[0])
      if (!this.#isKnown(entry[0])) loading.push(load(entry))
      if (loading.length < FILES_AT_ONCE && wanted.size > 0) continue
      await Promise.all(loading)
      loading = []
    }
  }

  #isKnown(url: string): boolean {
    return this.files.has(url) || this.#identified.has(url) || this.#unreadable.has(url)
  }

  /** Makes references absolute, so that they can be followed without knowing which file they came from. */
  #absolutize(node: unknown, file: string, base: string, wanted: Map<string, string>, resource?: string): void {
    if (typeof node !== 'object' || node === null) return
    const object = node as JsonObject
    const id = typeof object.$id === 'string' ? URL.parse(object.$id, resource ?? base)?.href : undefined
    const scope = id && !/#./.test(id) ? splitReference(id)[0] : resource
    if (scope && scope !== resource) this.#identified.set(scope, object)
    const anchor = object.$anchor ?? object.$dynamicAnchor
    if (typeof anchor === 'string') this.#identified.set(`${scope ?? file}#${anchor}`, object)

    const absolute = (reference: string): string => {
      const [location, fragment] = splitReference(reference)
      if (!location) {
        // Schemas pasted in with an $id often still point into the document around them.
        const isInScope = scope && atPointer(this.#identified.get(scope), fragment) !== undefined
        return isInScope ? scope + reference : file === this.#rootUrl ? reference : file + reference
      }
      const url = URL.parse(location, scope ?? base)?.href
      if (url && !this.#isKnown(url)) wanted.set(url, base)
      return url ? `${url}#${fragment}` : reference
    }
    if (typeof object.$ref === 'string') object.$ref = absolute(object.$ref)
    const mapping = objectOf(objectOf(object.discriminator).mapping)
    for (const [key, value] of Object.entries(mapping)) {
      if (typeof value === 'string' && /[/#]/.test(value)) mapping[key] = absolute(value)
    }
    for (const child of Object.values(object)) this.#absolutize(child, file, base, wanted, scope)
  }

  /** What a reference points to, one step away. */
  target(reference: string): unknown {
    return remember(this.#targets, reference, () => {
      const [location, fragment] = splitReference(reference)
      const url = location || this.#rootUrl
      const found = /^[^/]/.test(fragment)
        ? this.#identified.get(`${url}#${fragment}`)
        : atPointer(this.#identified.get(url) ?? this.files.get(url), fragment)
      if (found !== undefined && found !== null) return found
      const reason = this.#unreadable.get(url)
      const message = reason
        ? `A reference leads to a file that cannot be read (${reason})`
        : `The reference "${referenceLabel(location, fragment)}" points to nothing. Correct it, or add what it names.`
      throw new FerruleError('invalid_document', message)
    })
  }

  /** The object at the end of a chain of references. What stands beside a `$ref` is laid over its target. */
  resolve(node: unknown): JsonObject {
    const seen = new Set<string>()
    let object = objectOf(node)
    while (typeof object.$ref === 'string') {
      const { $ref, ...siblings } = object
      const target = this.target($ref)
      if (seen.has($ref) || !isObject(target)) {
        throw new FerruleError('invalid_document', `The reference to "${referenceName($ref)}" never reaches an object.`)
      }
      seen.add($ref)
      object = Object.keys(siblings).length > 0 ? { ...target, ...siblings } : target
    }
    return object
  }
}

function referenceLabel(location: string, fragment: string): string {
  return `${location.replace(/\?.*/, '').split('/').at(-1)}#${fragment}`
}
