import type { Intent } from './intent.ts'
import type { Lexicon } from './lexicon.ts'
import type { Profile } from './profile.ts'
import type { Concept, Query } from './query.ts'
import { WEIGHTS } from './weights.ts'

/** What the words of the query are worth that each tool holds, by the tool's number. */
export function matchWords({ concepts }: Query, lexicon: Lexicon): Map<number, number> {
  const totals = new Map<number, number>()
  for (const concept of concepts) {
    for (const [tool, worth] of matchConcept(concept, lexicon)) {
      totals.set(tool, (totals.get(tool) ?? 0) + concept.weight * worth)
    }
  }
  return totals
}

/** Only a tool's best reading of a word counts, in its best field. */
function matchConcept({ readings }: Concept, lexicon: Lexicon): Map<number, number> {
  const rarityOf = (terms: string[] = []): number => Math.max(...terms.map((term) => lexicon.rarity(term)))
  const best = new Map<number, number>()
  for (const { terms, weight } of readings) {
    // A rare synonym is no stronger evidence than the word that the agent chose.
    const worth = weight * Math.min(rarityOf(terms), rarityOf(readings[0]?.terms))
    const holders = terms.map((term) => lexicon.holdersOf(term))
    for (const tool of holders[0]?.keys() ?? []) {
      let presence = Infinity
      for (const fields of holders) {
        const field = fields.get(tool)
        presence = Math.min(presence, field ? WEIGHTS[field] : 0)
      }
      if (worth * presence > (best.get(tool) ?? 0)) best.set(tool, worth * presence)
    }
  }
  return best
}

/** A factor for all else: how much of the tool the query covers, and whether the tool does what the query's verb asks. */
export function fit(query: Query, tool: number, profile: Profile, lexicon: Lexicon): number {
  const mentioned = mentionedTerms(query, tool, lexicon)
  const coverage = (terms: Map<string, number>): number => {
    let [covered, total] = [0, 0]
    for (const [term, weight] of terms) {
      const worth = weight * lexicon.rarity(term)
      total += worth
      covered += worth * (mentioned.get(term) ?? 0)
    }
    return total === 0 ? 0 : covered / total
  }
  const bonus =
    WEIGHTS.titleCoverage * Math.max(...profile.titles.map(coverage)) +
    WEIGHTS.pathCoverage * coverage(profile.path) +
    WEIGHTS.subject * Number(profile.subjects.some((term) => query.subjects.includes(term)))
  return (1 + bonus) * actionFit(query, profile) * numberFit(query.intent, profile)
}

/** How surely the query meant each term that the tool holds. */
function mentionedTerms({ concepts }: Query, tool: number, lexicon: Lexicon): Map<string, number> {
  const mentioned = new Map<string, number>()
  for (const { readings, isValue } of concepts) {
    for (const { terms, weight } of isValue ? [] : readings) {
      if (!terms.every((term) => lexicon.holdersOf(term).has(tool))) continue
      for (const term of terms) mentioned.set(term, Math.max(mentioned.get(term) ?? 0, Math.sqrt(weight)))
    }
  }
  return mentioned
}

function actionFit({ verbs, intent: { actions, isStated } }: Query, profile: Profile): number {
  if (profile.verbs.some((verb) => verbs.includes(verb))) return 1
  const rank = actions.findIndex((action) => profile.actions.includes(action))
  if (rank >= 0) return rank === 0 ? 1 : WEIGHTS.secondSense
  if (!isStated) return WEIGHTS.unlikelyAction
  const isMaking = (list: string[]): boolean => list.includes('create') || list.includes('update')
  return isMaking(actions) && isMaking(profile.actions) ? WEIGHTS.otherWrite : WEIGHTS.wrongAction
}

function numberFit({ wantsList }: Intent, { actions, isList }: Profile): number {
  return !actions.includes('read') || wantsList === isList ? 1 : WEIGHTS.wrongNumber
}
