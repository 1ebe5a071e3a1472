import { remember } from '../../base/lazy.ts'
import type { Entry } from './profile.ts'

const ROUTE = /^(?:([a-z]+)\s+)?(\/[^\s?]*)(?:\?\S*)?$/i

/** Finds tools by what identifies them: a name, an id, or a path with or without its method. */
export class ExactLookup<T extends Entry> {
  readonly #byName = new Map<string, T[]>()
  readonly #routes: { entry: T; segments: string[] }[] = []

  add(entry: T): void {
    for (const key of new Set([entry.name, entry.id ?? entry.name].map(nameKey))) {
      remember(this.#byName, key, () => []).push(entry)
    }
    if (entry.path) this.#routes.push({ entry, segments: segmentsOf(entry.path) })
  }

  find(query: string): T[] {
    const [, method, path] = ROUTE.exec(query) ?? []
    if (path === undefined) {
      const named = this.#byName.get(nameKey(query)) ?? []
      const closeness = ({ name, id }: T): number => (name === query ? 2 : Number(id === query))
      return named.toSorted((a, b) => closeness(b) - closeness(a))
    }
    const wanted = segmentsOf(path)
    const distance = (segments: string[]): number => segments.filter((part, index) => part !== wanted[index]).length
    return this.#routes
      .filter(({ entry }) => method === undefined || entry.method === method.toUpperCase())
      .filter(({ segments }) => segments.length === wanted.length)
      .filter(({ segments }) => segments.every((part, index) => part === '{}' || part === wanted[index]))
      .sort((a, b) => distance(a.segments) - distance(b.segments))
      .map(({ entry }) => entry)
  }
}

/** `birds/feed` and `birds.feed` find `birds_feed`, in quotes or not. */
function nameKey(name: string): string {
  return name
    .toLowerCase()
    .replace(/^["'`]|["'`]$/g, '')
    .replace(/[^\p{L}\d\s]/gu, '_')
}

/** Placeholders are alike whatever they are called. */
function segmentsOf(path: string): string[] {
  return path
    .split('/')
    .filter(Boolean)
    .map((segment) => segment.replace(/\{[^{}]*\}|^:\w+$/g, '{}'))
}
