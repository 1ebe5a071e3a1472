import { forEachPaced } from '../../base/pace.ts'
import { ApiNames, type Mention } from './api-names.ts'
import { ExactLookup } from './exact.ts'
import { Lexicon } from './lexicon.ts'
import { type Entry, type Profile, profileOf } from './profile.ts'
import { parseQuery } from './query.ts'
import { fit, matchWords } from './rank.ts'
import { WEIGHTS } from './weights.ts'

export type { Entry }

export interface SearchIndex<T> {
  /** The best matches among the visible entries, best first. */
  search(query: string, limit: number, isVisible: (entry: T) => boolean): T[]
}

const MAX_QUERY_LENGTH = 400
/** How many of the tools that hold most of the query's words are ranked in full. */
const CANDIDATES = 150

export async function buildSearchIndex<T extends Entry>(entries: Iterable<T>): Promise<SearchIndex<T>> {
  const index = new ToolIndex<T>()
  await forEachPaced(entries, (entry) => index.add(entry))
  return index
}

class ToolIndex<T extends Entry> implements SearchIndex<T> {
  readonly #entries: T[] = []
  readonly #profiles: Profile[] = []
  readonly #apis = new ApiNames()
  readonly #exact = new ExactLookup<T>()
  readonly #lexicon = new Lexicon()

  add(entry: T): void {
    const { fields, profile } = profileOf(entry)
    this.#entries.push(entry)
    this.#profiles.push(profile)
    this.#apis.add(entry.api)
    this.#exact.add(entry)
    this.#lexicon.add(fields, profile)
  }

  search(query: string, limit: number, isVisible: (entry: T) => boolean): T[] {
    const text = query.trim().slice(0, MAX_QUERY_LENGTH)
    const { task, weightOf } = this.#apis.read(text, this.#lexicon)
    const exact = [...new Set([text, task].flatMap((written) => this.#exact.find(written)))]
      .filter(isVisible)
      .sort((a, b) => weightOf(b) - weightOf(a))
    // An API's name alone lists its tools.
    if (task === '' && text !== '' && exact.length === 0) {
      return this.#entries.filter((entry) => weightOf(entry) === 1 && isVisible(entry)).slice(0, limit)
    }
    const ranked = this.#rank(task, weightOf, (entry) => isVisible(entry) && !exact.includes(entry))
    const shown = ranked.slice(0, limit).sort((a, b) => Number(a.deprecated) - Number(b.deprecated))
    return [...exact, ...shown].slice(0, limit)
  }

  #rank(text: string, weightOf: Mention['weightOf'], isWanted: (entry: T) => boolean): T[] {
    const query = parseQuery(text, this.#lexicon)
    const matches = Array.from(matchWords(query, this.#lexicon), ([tool, worth]) => {
      const entry = this.#entries[tool] as T
      return { tool, entry, score: worth * weightOf(entry) * (entry.deprecated ? WEIGHTS.deprecated : 1) }
    })
    const candidates = matches
      .filter(({ entry }) => isWanted(entry))
      .sort(byScore)
      .slice(0, CANDIDATES)
    for (const candidate of candidates) {
      candidate.score *= fit(query, candidate.tool, this.#profiles[candidate.tool] as Profile, this.#lexicon)
    }
    return candidates.sort(byScore).map(({ entry }) => entry)
  }
}

function byScore(a: { score: number }, b: { score: number }): number {
  return b.score - a.score
}
