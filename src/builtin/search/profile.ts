import type { Searchable } from '../../core/source.ts'
import { type Action, actionsOf, CRUD_VERBS, VERBS } from './action.ts'
import { LIGHT_WORDS, PREPOSITIONS } from './vocabulary.ts'
import { isContent, isPlural, singular, termOf, termsOf, wordsOf } from './words.ts'

const MAX_TITLE_LENGTH = 160
const MAX_DESCRIPTION_LENGTH = 1000
const MARKUP = /<[^<>]*>|\]\([^()]*\)|https?:\/\/\S+/g
/** A path's variables, its version and its file extension say nothing of what it is for. */
const PATH_FILLER = /\{[^{}]*\}|\bv?\d[\w-]*|\.(json|xml)$/g
/** How much a word of the title counts once a preposition has passed, as "zoo" in "List the birds of a zoo". */
const QUALIFIER_WEIGHT = 0.6

/** A tool as one server serves it. */
export interface Entry extends Searchable {
  /** Its name in its source, such as an `operationId`. */
  id?: string
  api: { name: string; title: string }
  /** The operator's words and phrases for it. */
  keywords: readonly string[]
  isReadOnly: boolean
}

export type Field = 'keywords' | 'title' | 'name' | 'path' | 'tags' | 'lead' | 'inputs' | 'description'
export type Fields = Record<Field, string[]>

/** What ranking knows of a tool, beyond which of its fields hold a term. */
export interface Profile {
  actions: Action[]
  /** The terms with which its title and keywords begin, when it writes: such terms are the API's own verbs. */
  verbs: string[]
  isList: boolean
  /** For its title, its name and each keyword, the terms that a query for this very tool would mention, by weight. */
  titles: Map<string, number>[]
  path: Map<string, number>
  /** The terms for the kind of thing that it acts on. */
  subjects: string[]
}

export function profileOf(entry: Entry): { fields: Fields; profile: Profile } {
  const description = entry.description.slice(0, MAX_DESCRIPTION_LENGTH).replace(MARKUP, ' ').trim()
  const lead = firstSentence(description)
  const headline = firstSentence(entry.summary)
  const title = wordsOf((headline || lead || entry.name).slice(0, MAX_TITLE_LENGTH))
  const name = wordsOf(entry.name)
  const keywords = entry.keywords.map(wordsOf)
  const segments = entry.path
    .replace(PATH_FILLER, '')
    .split('/')
    .map(wordsOf)
    .filter((words) => words.length > 0)
  const actions = actionsOf(entry.method || (entry.isReadOnly ? 'GET' : 'POST'), entry.path, title, name)
  const fields = {
    keywords: termsOf(keywords.flat()),
    title: termsOf(title),
    name: termsOf(name),
    path: termsOf(segments.flat()),
    tags: termsOf(wordsOf(entry.tags.join(' '))),
    lead: termsOf(wordsOf(lead)),
    inputs: termsOf(wordsOf(entry.inputs.join(' '))),
    description: termsOf(
      wordsOf(`${entry.summary.slice(headline.length, MAX_DESCRIPTION_LENGTH)} ${description.slice(lead.length)}`),
    ),
  }
  const profile = {
    actions,
    verbs: (actions.includes('read') ? keywords : [title, ...keywords]).map(([first = '']) => termOf(first)),
    isList: isList(entry, title, name, segments.at(-1) ?? []),
    titles: [title, name, ...keywords].map(weighTitle),
    // A tool with no route must not lose to one that has.
    path: entry.path ? weighPath(segments) : weighTitle(name),
    subjects: [title, segments.at(-1) ?? name].flatMap((words) => termsOf(words.slice(subjectAt(words)).slice(0, 1))),
  }
  return { fields, profile }
}

/** The place of the last noun in the first noun phrase: "photo" in "delete the cover photo of a bird". */
export function subjectAt(words: string[]): number {
  let subject = -1
  for (const [index, word] of words.entries()) {
    const isNoun = isContent(word) && !LIGHT_WORDS.has(singular(word)) && !CRUD_VERBS.has(singular(word))
    if (isNoun && !(index === 0 && words.length > 1 && VERBS.has(singular(word)))) subject = index
    else if (!isContent(word) && subject >= 0) break
  }
  return subject
}

function firstSentence(text: string): string {
  return text.split(/[.!?]\s|。|\n\s*\n/, 1).join()
}

function isList({ path }: Searchable, title: string[], name: string[], lastSegment: string[]): boolean {
  if (['list', 'search', 'find'].includes(singular(title[0] ?? ''))) return true
  if (/\}(\/|\.\w+)?$/.test(path)) return false
  return name.includes('list') || lastSegment.some(isPlural) || title.slice(1, 4).some(isPlural)
}

function weighTitle(words: string[]): Map<string, number> {
  const weights = new Map<string, number>()
  let weight = 1
  for (const word of words) {
    if (CRUD_VERBS.has(singular(word))) continue
    if (PREPOSITIONS.has(word) && weights.size > 0) weight = QUALIFIER_WEIGHT
    if (!isContent(word) || LIGHT_WORDS.has(singular(word))) continue
    if (!weights.has(termOf(word))) weights.set(termOf(word), weight)
  }
  return weights
}

/** The last segment names what the operation is about; the others only lead there. */
function weighPath(segments: string[][]): Map<string, number> {
  const nouns = segments
    .map((segment) => termsOf(segment.filter((word) => !CRUD_VERBS.has(word))))
    .filter((terms) => terms.length > 0)
  return new Map(
    nouns.flatMap((terms, index) =>
      terms.map((term) => [term, index === nouns.length - 1 ? 1 : QUALIFIER_WEIGHT] as const),
    ),
  )
}
