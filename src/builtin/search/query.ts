import { remember } from '../../base/lazy.ts'
import { CRUD_VERBS } from './action.ts'
import { type Intent, intentOf, withWholeVerb } from './intent.ts'
import type { Lexicon } from './lexicon.ts'
import { subjectAt } from './profile.ts'
import { synonymsOf } from './synonyms.ts'
import { LIGHT_WORDS, PARTICLES, PERSON_WORDS, SELF_WORDS } from './vocabulary.ts'
import { WEIGHTS } from './weights.ts'
import { isContent, singular, termOf, wordsOf } from './words.ts'

const MAX_WORDS = 40
const MAX_CONCEPTS = 16

const COURTESY =
  /\b(please|(can|could|would) (you|i|we)|how (do|can) (i|we)|how to|(i|we)('d| would)? (want|need|like|have) to|help me|let me|(give|tell) me(?! a new))\b|(?<=\b(show|get|find) )me\b/gi
/** Marks a token as an address, a number, or an identifier such as `u_9s6X` or `ABC-123`. */
const DATUM = /:\/\/|\w@\w|^[^\p{L}\d]*v?\d\P{L}*$|[-_#]\d|\d[a-z]+\d/iu
/** Quoted text, `owner/name`, and whatever follows a word that introduces a value. */
const VALUE = /"[^"]*"|(?<!\w)'[^']*'|\b(called|named|titled|with) [^\s"']+|\bsaying .*|\b[\w.-]+\/[\w./-]+/gi

/** One way to find a word of the query in a tool: all of these terms. */
export interface Reading {
  terms: string[]
  weight: number
}

export interface Concept {
  weight: number
  /** Whether it is part of a name or title that the agent supplies, and so matches only by chance. */
  isValue: boolean
  /** The closest first. */
  readings: Reading[]
}

export interface Query {
  concepts: Concept[]
  /** The terms that may stand for its verb, unless that is a plain one. */
  verbs: string[]
  /** The terms that may stand for the kind of thing that it is about. */
  subjects: string[]
  intent: Intent
}

export function parseQuery(text: string, lexicon: Lexicon): Query {
  const task = text.replace(COURTESY, ' ').replace(/\S+/g, (token) => (DATUM.test(token) ? '' : token))
  const words = withImpliedPerson(withWholeVerb(wordsOf(task).slice(0, MAX_WORDS)), lexicon)
  const values = valuesIn(task)
  const intent = intentOf(words, lexicon.verbs)
  const objectAt = intent.verbAt[0] === 0 ? (intent.verbAt.at(-1) ?? 0) + 1 : 0
  const subject = objectAt + subjectAt(['the', ...words.slice(objectAt)]) - 1
  const weightAt = (word: string, index: number): number => {
    if ((intent.isPlain && intent.verbAt.includes(index)) || LIGHT_WORDS.has(singular(word))) return WEIGHTS.lightWord
    if (values.has(word)) return WEIGHTS.value
    if (PERSON_WORDS.has(word)) return WEIGHTS.person
    if (intent.verbAt[0] === index) return WEIGHTS.verb
    return SELF_WORDS.has(word) ? WEIGHTS.self : 1
  }
  const concepts = new Map<string, Concept>()
  for (const [index, word] of words.entries()) {
    // To "unpin" is to delete a pin.
    const undone = intent.actions.includes('delete') && /^un.../.test(word) ? readingsOf([word.slice(2)], lexicon) : []
    const readings = [...readingsOf(words.slice(index, index + 3), lexicon), ...undone]
    if (readings.length === 0) continue
    const concept = { weight: weightAt(word, index), isValue: values.has(word), readings }
    remember(concepts, termOf(word), () => concept)
  }
  const termsFor = (index = -1): string[] =>
    concepts.get(termOf(words[index] ?? ''))?.readings.flatMap((reading) => reading.terms.slice(-1)) ?? []
  return {
    concepts: [...concepts.values()].slice(0, MAX_CONCEPTS),
    verbs: intent.isPlain ? [] : termsFor(intent.verbAt[0]),
    subjects: termsFor(subject),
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
function withImpliedPerson(words: string[], lexicon: Lexicon): string[] {
  const at = PARTICLES.has(words[1] ?? '') ? 2 : 1
  const [name = '', preposition = ''] = words.slice(at)
  const isName = PERSON_WORDS.has(name) || (isContent(name) && !lexicon.has(termOf(name)) && !synonymsOf([name]))
  return isName && ['to', 'from', 'in', 'into', 'out', 'off'].includes(preposition) ? words.with(at, 'user') : words
}

/** The readings of the first of these words, which may begin a phrase with the others. */
function readingsOf(words: string[], lexicon: Lexicon): Reading[] {
  const [word = '', next] = words
  const weigh = (weight: number, readings: string[][]): Reading[] =>
    readings.filter((terms) => terms.every((term) => lexicon.has(term))).map((terms) => ({ terms, weight }))
  const ofPhrase = next && (synonymsOf(words) ?? synonymsOf([word, next]))
  const synonyms = weigh(WEIGHTS.synonym, ofPhrase || (synonymsOf([word]) ?? []))
  if (!isContent(word)) return synonyms
  const term = termOf(word)
  // An API may write "log in" as "login", or "rerun" as "re-run".
  const spellings = [...(next ? [[termOf(word + next)]] : []), ...(lexicon.has(term) ? [] : splitsOf(word))]
  const relatives = lexicon.relativesOf(term).map((relative) => [relative])
  // To "log out" has little to do with a log.
  const own = weigh(ofPhrase && PARTICLES.has(next) ? WEIGHTS.phraseStart : 1, [[term]])
  return [...own, ...weigh(1, spellings), ...synonyms, ...weigh(WEIGHTS.relative, relatives)]
}

function splitsOf(word: string): string[][] {
  const places = Array.from({ length: Math.min(word.length - 4, 12) }, (_, index) => index + 2)
  return places.map((place) => [termOf(word.slice(0, place)), termOf(word.slice(place))])
}
