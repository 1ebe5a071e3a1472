import MiniSearch from 'minisearch'
import { forEachPaced } from '../../base/pace.ts'
import type { Searchable } from '../../core/source.ts'
import { mapValues } from '../../json/value.ts'
import { ExactLookup } from './exact.ts'
import { Lexicon } from './lexicon.ts'
import { type Fields, type Profile, profileOf } from './profile.ts'
import { parseQuery } from './query.ts'
import { FIELD_WEIGHTS, score } from './rank.ts'

export type { Searchable }

export interface SearchIndex<T> {
  /** The best matches among the visible entries, best first. */
  search(query: string, limit: number, isVisible: (entry: T) => boolean): T[]
}

const MAX_QUERY_LENGTH = 400
/** How many of the best matches by BM25 are ranked in full. */
const CANDIDATES = 150
/** Each term costs a pass over the operations that hold it, so a long query gives up its weakest synonyms. */
const MAX_TERMS = 24
const DEPRECATED_WEIGHT = 0.7

export async function buildSearchIndex<T extends Searchable>(entries: Iterable<T>): Promise<SearchIndex<T>> {
  const index = new OperationIndex<T>()
  await forEachPaced(entries, (entry) => index.add(entry))
  return index
}

/** Only a term's best field counts, and fields come best first. Indexing it once makes a search much cheaper. */
function withoutRepeats(fields: Fields): Record<string, string> {
  const seen = new Set<string>()
  return mapValues(fields, (terms) => terms.filter((term) => !seen.has(term) && seen.add(term)).join(' '))
}

class OperationIndex<T extends Searchable> implements SearchIndex<T> {
  readonly #operations: { entry: T; profile: Profile }[] = []
  readonly #exact = new ExactLookup<T>()
  readonly #lexicon = new Lexicon()
  readonly #text = new MiniSearch({
    fields: Object.keys(FIELD_WEIGHTS),
    tokenize: (terms) => terms.split(' '),
  })

  add(entry: T): void {
    const { fields, profile } = profileOf(entry)
    this.#text.add({ id: this.#operations.length, ...withoutRepeats(fields) })
    this.#operations.push({ entry, profile })
    this.#exact.add(entry)
    this.#lexicon.add(fields, profile.ownVerb)
  }

  search(query: string, limit: number, isVisible: (entry: T) => boolean): T[] {
    const text = query.trim().slice(0, MAX_QUERY_LENGTH)
    const exact = this.#exact.find(text).filter(isVisible)
    const ranked = this.#rank(text, Math.max(CANDIDATES, limit), (entry) => isVisible(entry) && !exact.includes(entry))
    const shown = ranked.slice(0, limit).sort((a, b) => Number(a.deprecated) - Number(b.deprecated))
    return [...exact, ...shown].slice(0, limit)
  }

  #rank(text: string, count: number, isWanted: (entry: T) => boolean): T[] {
    const query = parseQuery(text, this.#lexicon)
    const boosts = new Map<string, number>()
    for (const concept of query.concepts) {
      for (const { terms, weight } of concept.readings) {
        for (const term of terms) boosts.set(term, Math.max(boosts.get(term) ?? 0, weight * concept.weight))
      }
    }
    const terms = [...boosts].sort((a, b) => b[1] - a[1]).slice(0, MAX_TERMS)
    const hits = this.#text.search(terms.map(([term]) => term).join(' '), {
      boost: FIELD_WEIGHTS,
      boostTerm: (term) => boosts.get(term) ?? 0,
    })
    const scored: { entry: T; score: number }[] = []
    for (const { id, match } of hits) {
      const { entry, profile } = this.#operations[id] as { entry: T; profile: Profile }
      if (!isWanted(entry)) continue
      scored.push({
        entry,
        score: score(query, profile, match, this.#lexicon) * (entry.deprecated ? DEPRECATED_WEIGHT : 1),
      })
      if (scored.length === count) break
    }
    return scored.sort((a, b) => b.score - a.score).map(({ entry }) => entry)
  }
}
