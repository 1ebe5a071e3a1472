import { ownValue } from '../../json/value.ts'
import type { Intent } from './intent.ts'
import type { Lexicon } from './lexicon.ts'
import type { Field, Profile } from './profile.ts'
import type { Query } from './query.ts'

export const FIELD_WEIGHTS: Record<Field, number> = {
  title: 1,
  name: 0.8,
  path: 0.8,
  tags: 0.5,
  lead: 0.5,
  inputs: 0.4,
  description: 0.3,
}
const OTHER_FORM = 0.8
const PHRASE_BONUS = 0.12
const TITLE_COVERAGE_BONUS = 0.9
const PATH_COVERAGE_BONUS = 0.6
const SAME_VERB = 1.05
const SECOND_SENSE = 0.95
const WRONG_ACTION = 0.5
const OTHER_WRITE = 0.65
const UNLIKELY_ACTION = 0.75
const WRONG_NUMBER = 0.85

/** For each term of the query that an operation holds, the fields that hold it. */
type Match = Record<string, string[]>

/** How well an operation answers the query: what it holds of the query, and what the query holds of it. */
export function score(query: Query, profile: Profile, match: Match, lexicon: Lexicon): number {
  const { found, mentioned } = findConcepts(query, profile, match, lexicon)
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
    TITLE_COVERAGE_BONUS * Math.max(coverage(profile.title), coverage(profile.name)) +
    PATH_COVERAGE_BONUS * coverage(profile.path) +
    PHRASE_BONUS * query.phrases.filter((phrase) => profile.phrases.has(phrase)).length
  return found * (1 + bonus) * actionFit(query, profile) * numberFit(query.intent, profile)
}

/** The worth of the query's words that the operation holds, and how surely each of its terms was meant. */
function findConcepts(
  query: Query,
  profile: Profile,
  match: Match,
  lexicon: Lexicon,
): { found: number; mentioned: Map<string, number> } {
  const rarity = (terms: string[] = []): number => Math.max(...terms.map((term) => lexicon.rarity(term)))
  const mentioned = new Map<string, number>()
  let found = 0
  for (const concept of query.concepts) {
    let best = 0
    for (const { terms, weight } of concept.readings) {
      if (!terms.every((term) => ownValue(match, term))) continue
      const presence = Math.min(...terms.map((term) => presenceOf(match[term])))
      // A rare synonym is no stronger evidence than the word that the agent chose.
      best = Math.max(best, weight * presence * Math.min(rarity(terms), rarity(concept.readings[0]?.terms)))
      if (concept.isValue) continue
      for (const term of terms) mentioned.set(term, Math.max(mentioned.get(term) ?? 0, Math.sqrt(weight)))
    }
    found += concept.weight * best * (profile.phrases.has(concept.word) ? 1 : OTHER_FORM)
  }
  return { found, mentioned }
}

function presenceOf(fields: string[] = []): number {
  return Math.max(...fields.map((field) => FIELD_WEIGHTS[field as Field]))
}

function actionFit({ verbs, intent: { actions, isStated } }: Query, profile: Profile): number {
  if (profile.ownVerb !== undefined && verbs.includes(profile.ownVerb)) return SAME_VERB
  const rank = actions.findIndex((action) => profile.actions.includes(action))
  if (rank >= 0) return rank === 0 ? 1 : SECOND_SENSE
  if (!isStated) return UNLIKELY_ACTION
  const isMaking = (list: string[]): boolean => list.includes('create') || list.includes('update')
  return isMaking(actions) && isMaking(profile.actions) ? OTHER_WRITE : WRONG_ACTION
}

function numberFit({ wantsList }: Intent, { actions, isList }: Profile): number {
  return !actions.includes('read') || wantsList === isList ? 1 : WRONG_NUMBER
}
