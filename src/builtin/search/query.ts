import { remember } from '../../base/lazy.ts'
import { CRUD_VERBS } from './action.ts'
import { type Intent, intentOf } from './intent.ts'
import type { Lexicon } from './lexicon.ts'
import { synonymsOf } from './synonyms.ts'
import { LIGHT_WORDS } from './vocabulary.ts'
import { isContent, pairsOf, singular, termOf, termsOf, wordsOf } from './words.ts'

const MAX_WORDS = 40
const MAX_CONCEPTS = 16
const SYNONYM_WEIGHT = 0.7
const RELATIVE_WEIGHT = 0.6
const LIGHT_WEIGHT = 0.15
const VALUE_WEIGHT = 0.3

const COURTESY =
  /\b(please|(can|could|would) (you|i|we)|how (do|can) (i|we)|how to|(i|we)('d| would)? (want|need|like|have) to|help me|let me)\b|(?<=\b(show|tell|get|find) )me\b/gi
/** Marks a token as an address, a number, or an identifier such as `u_9s6X` or `ABC-123`. */
const DATUM = /:\/\/|\w@\w|^\W*v?\d[\d\W]*$|[-_#]\d|\d[a-z]+\d/i
/** Quoted text, `owner/name`, and whatever follows a word that introduces a value. */
const VALUE = /"[^"]*"|(?<!\w)'[^']*'|\b(called|named|titled|with) [^\s"']+|\bsaying .*|\b[\w.-]+\/[\w./-]+/gi

/** One way to find a word of the query in an operation: all of these terms. */
interface Reading {
  terms: string[]
  weight: number
}

interface Concept {
  word: string
  weight: number
  /** Whether it is part of a name or title that the agent supplies, and so matches only by chance. */
  isValue: boolean
  /** The closest first. */
  readings: Reading[]
}

export interface Query {
  concepts: Concept[]
  /** Pairs of adjacent terms, and the whole query. */
  phrases: string[]
  /** The terms that may stand for its verb, unless that is a plain one. */
  verbs: string[]
  intent: Intent
}

export function parseQuery(text: string, lexicon: Lexicon): Query {
  const task = text.replace(COURTESY, ' ').replace(/\S+/g, (token) => (DATUM.test(token) ? '' : token))
  const words = withImpliedMember(wordsOf(task).slice(0, MAX_WORDS), lexicon)
  const values = valuesIn(task)
  const intent = intentOf(words, lexicon.verbs)
  const concepts = new Map<string, Concept>()
  for (const [index, word] of words.entries()) {
    // To "unpin" is to delete a pin.
    const undone = intent.actions.includes('delete') && /^un.../.test(word) ? readingsOf(word.slice(2), lexicon) : []
    const readings = [...readingsOf(word, lexicon, words[index + 1]), ...undone]
    if (readings.length === 0) continue
    const isLight = (intent.isPlain && intent.verbAt.includes(index)) || LIGHT_WORDS.has(singular(word))
    const isValue = values.has(word)
    const weight = isLight ? LIGHT_WEIGHT : isValue ? VALUE_WEIGHT : 1
    remember(concepts, termOf(word), () => ({ word: singular(word), weight, isValue, readings }))
  }
  const terms = termsOf(words)
  const verb = intent.isPlain ? undefined : concepts.get(termOf(words[intent.verbAt[0] ?? -1] ?? ''))
  return {
    concepts: [...concepts.values()].slice(0, MAX_CONCEPTS),
    phrases: [...pairsOf(terms), terms.join(' ')],
    verbs: verb?.readings.flatMap((reading) => reading.terms) ?? [],
    intent,
  }
}

/** The words that occur in values alone. If little else is left, as in a misspelt route, they are the query itself. */
function valuesIn(task: string): Set<string> {
  const others = wordsOf(task.replace(VALUE, ' '))
  if (others.every((word) => CRUD_VERBS.has(word))) return new Set()
  return new Set(wordsOf(task).filter((word) => !others.includes(word)))
}

/** In "add Sam to the team" the unknown word names a member, and no team is to be added. */
function withImpliedMember(words: string[], lexicon: Lexicon): string[] {
  const [, name = '', preposition = ''] = words
  const isName = /^some(one|body)$/.test(name) || (isContent(name) && readingsOf(name, lexicon).length === 0)
  return isName && ['to', 'from', 'in', 'into'].includes(preposition) ? words.with(1, 'user') : words
}

function readingsOf(word: string, lexicon: Lexicon, next?: string): Reading[] {
  const weigh = (weight: number, readings: string[][]): Reading[] =>
    readings.filter((terms) => terms.every((term) => lexicon.has(term))).map((terms) => ({ terms, weight }))
  const synonyms = weigh(SYNONYM_WEIGHT, (next && synonymsOf([word, next])) || (synonymsOf([word]) ?? []))
  if (!isContent(word)) return synonyms
  const term = termOf(word)
  // An API may write "log in" as "login", or "rerun" as "re-run".
  const spellings = [[term], ...(next ? [[termOf(word + next)]] : []), ...(lexicon.has(term) ? [] : splitsOf(word))]
  const relatives = lexicon.relativesOf(term).map((relative) => [relative])
  return [...weigh(1, spellings), ...synonyms, ...weigh(RELATIVE_WEIGHT, relatives)]
}

function splitsOf(word: string): string[][] {
  const places = Array.from({ length: Math.min(word.length - 4, 12) }, (_, index) => index + 2)
  return places.map((place) => [termOf(word.slice(0, place)), termOf(word.slice(place))])
}
