import { remember } from '../../base/lazy.ts'
import type { Fields } from './profile.ts'

/** How much a mention outside the title, name and path counts toward a term being common. */
const PASSING_MENTION = 0.2
/** Added to every term's share of the operations, so that one rare word cannot outweigh the rest of a query. */
const SMOOTHING = 0.015
const ROOT_LENGTH = 4

/** The terms of one API, and how common each is. */
export class Lexicon {
  #operations = 0
  readonly #frequencies = new Map<string, number>()
  readonly #byRoot = new Map<string, Set<string>>()
  /** The terms with which the titles of its writing operations begin. */
  readonly verbs = new Set<string>()

  add(fields: Fields, verb: string | undefined): void {
    this.#operations += 1
    if (verb) this.verbs.add(verb)
    const prominent = new Set([...fields.title, ...fields.name, ...fields.path])
    for (const term of prominent) remember(this.#byRoot, term.slice(0, ROOT_LENGTH), () => new Set()).add(term)
    for (const term of new Set(Object.values(fields).flat())) {
      this.#frequencies.set(term, (this.#frequencies.get(term) ?? 0) + (prominent.has(term) ? 1 : PASSING_MENTION))
    }
  }

  has(term: string): boolean {
    return this.#frequencies.has(term)
  }

  rarity(term: string): number {
    const share = (this.#frequencies.get(term) ?? 0) / this.#operations
    return Math.log(1 + 1 / (share + SMOOTHING))
  }

  /** Kin that stemming misses: "verify" and "verification", or a compound such as "birdhouse" for "bird". */
  relativesOf(term: string): string[] {
    return [...(this.#byRoot.get(term.slice(0, ROOT_LENGTH)) ?? [])].filter((other) => {
      if (other === term) return false
      const [shorter, longer] = other.length < term.length ? [other, term] : [term, other]
      if (shorter.length === ROOT_LENGTH) return shorter === term && longer.length >= ROOT_LENGTH + 3
      return longer.startsWith(shorter.slice(0, Math.max(shorter.length - 1, ROOT_LENGTH + 1)))
    })
  }
}
