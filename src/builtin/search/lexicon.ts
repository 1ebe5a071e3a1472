import { remember } from '../../base/lazy.ts'
import type { Field, Fields, Profile } from './profile.ts'
import { isForeign, relativeTest } from './words.ts'

const PROMINENT: ReadonlySet<string> = new Set(['keywords', 'title', 'name', 'path'])
/** How much a mention in any other field counts toward a term being common. */
const PASSING_MENTION = 0.2
/** Added to every term's share of the tools, so that one rare word cannot outweigh the rest of a query. */
const SMOOTHING = 0.02
const MOST_RELATIVES = 12

interface Postings {
  /** The best field in which each tool holds the term, by the tool's number. */
  fields: Map<number, Field>
  frequency: number
}

/** The inverted index: the terms of a server's tools, who holds each, and how common it is. */
export class Lexicon {
  #tools = 0
  readonly #postings = new Map<string, Postings>()
  readonly #prominent = new Set<string>()
  /** The terms with which the titles of its writing tools begin. */
  readonly verbs = new Set<string>()
  /** The terms for the kinds of things that its tools act on. */
  readonly subjects = new Set<string>()

  /** Tools are numbered from 0, as they are added. Fields come best first. */
  add(fields: Fields, { verbs, subjects }: Profile): void {
    const tool = this.#tools++
    for (const verb of verbs) this.verbs.add(verb)
    for (const subject of subjects) this.subjects.add(subject)
    for (const [field, terms] of Object.entries(fields)) {
      for (const term of terms) {
        const postings = remember(this.#postings, term, () => ({ fields: new Map(), frequency: 0 }))
        if (postings.fields.has(tool)) continue
        postings.fields.set(tool, field as Field)
        postings.frequency += PROMINENT.has(field) ? 1 : PASSING_MENTION
        if (PROMINENT.has(field)) this.#prominent.add(term)
      }
    }
  }

  has(term: string): boolean {
    return this.#postings.has(term)
  }

  holdersOf(term: string): ReadonlyMap<number, Field> {
    return this.#postings.get(term)?.fields ?? new Map()
  }

  rarity(term: string): number {
    const share = (this.#postings.get(term)?.frequency ?? 0) / this.#tools
    return Math.log(1 + 1 / (share + SMOOTHING))
  }

  /** Kin that stemming misses: "verify" and "verification", "bird" and "birdhouse", or "птица" and "птицами". */
  relativesOf(term: string): string[] {
    const isRelative = relativeTest(term, this.has(term))
    const relatives = [...(isForeign(term) ? this.#postings.keys() : this.#prominent)].filter(isRelative)
    const distance = (other: string): number => Math.abs(other.length - term.length)
    return relatives.sort((a, b) => distance(a) - distance(b)).slice(0, MOST_RELATIVES)
  }
}
