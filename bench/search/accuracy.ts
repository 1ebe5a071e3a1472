import { buildSearchIndex } from '../../src/builtin/search/index.ts'
import { DEFAULT_LIMIT } from '../../src/builtin/search-tool.ts'
import { plainBm25 } from './bm25.ts'
import type { Entry } from './operations.ts'
import type { Query } from './queries.ts'

/** Where each search put the first right operation, or -1. */
export interface Places {
  ferrule: number
  bm25: number
}

export async function placesOf(entries: Entry[], queries: Query[]): Promise<Places[]> {
  const index = await buildSearchIndex(entries)
  const baseline = plainBm25(entries)
  return queries.map(({ text, answers }) => {
    const unknown = answers.find((answer) => !entries.some(({ operationId }) => operationId === answer))
    if (unknown !== undefined) throw new Error(`"${text}" is labelled with ${unknown}, which is no operation.`)
    const placeIn = (found: Entry[]): number => found.findIndex(({ operationId }) => answers.includes(operationId))
    return { ferrule: placeIn(index.search(text, DEFAULT_LIMIT, () => true)), bm25: placeIn(baseline(text)) }
  })
}

export function summarize(places: Places[]): Record<string, string | number> {
  const within = (search: keyof Places, count: number): string => {
    const hits = places.filter((place) => place[search] >= 0 && place[search] < count)
    return `${((100 * hits.length) / places.length).toFixed(1)}%`
  }
  return {
    queries: places.length,
    first: within('ferrule', 1),
    'first five': within('ferrule', 5),
    'BM25 first': within('bm25', 1),
    'BM25 first five': within('bm25', 5),
  }
}
