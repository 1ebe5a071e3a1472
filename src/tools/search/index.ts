import MiniSearch from 'minisearch'
import { stemmer } from 'stemmer'
import { forEachPaced } from '../../base/pace.ts'

export interface Searchable {
  name: string
  /** In upper case. */
  method: string
  path: string
  summary: string
  description: string
  tags: readonly string[]
  deprecated: boolean
  parameterNames: readonly string[]
}

export interface SearchIndex<T> {
  /** The best matches among the visible entries, best first. */
  search(query: string, limit: number, isVisible: (entry: T) => boolean): T[]
}

export async function buildSearchIndex<T extends Searchable>(entries: readonly T[]): Promise<SearchIndex<T>> {
  const index = new MiniSearch({
    fields: ['name', 'path', 'summary', 'description', 'tags'],
    tokenize: (text) => text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}]+|\d+/gu) ?? [],
    processTerm: stemmer,
  })
  await forEachPaced(entries.entries(), ([id, entry]) => index.add({ ...entry, id }))
  return {
    search: (query, limit, isVisible) =>
      index
        .search(query.slice(0, 500), { boost: { summary: 3, name: 2, path: 2 } })
        .map(({ id }) => entries[id] as T)
        .filter(isVisible)
        .slice(0, limit),
  }
}
