import { remember } from '../../base/lazy.ts'
import type { Searchable } from '../../core/source.ts'

const ROUTE = /^(?:([a-z]+)\s+)?(\/[^\s?]*)(?:\?\S*)?$/i

/** Finds operations by what identifies them: a tool name, or a path with or without its method. */
export class ExactLookup<T extends Searchable> {
  readonly #byName = new Map<string, T[]>()
  readonly #routes: { entry: T; segments: string[] }[] = []

  add(entry: T): void {
    remember(this.#byName, nameKey(entry.name), () => []).push(entry)
    this.#routes.push({ entry, segments: segmentsOf(entry.path) })
  }

  find(query: string): T[] {
    const [, method, path] = ROUTE.exec(query) ?? []
    if (path === undefined) {
      const named = this.#byName.get(nameKey(query)) ?? []
      return named.toSorted((a, b) => Number(b.name === query) - Number(a.name === query))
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

/** An `operationId` such as `birds/feed` finds the tool `birds_feed`. Words with spaces are a task, not a name. */
function nameKey(name: string): string {
  return name.toLowerCase().replace(/[^\w\s]/g, '_')
}

/** Placeholders are alike whatever they are called. */
function segmentsOf(path: string): string[] {
  return path
    .split('/')
    .filter(Boolean)
    .map((segment) => segment.replace(/\{[^{}]*\}|^:\w+$/g, '{}'))
}
