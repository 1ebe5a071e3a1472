import type { Searchable } from '../../core/source.ts'
import { type Action, actionsOf, CRUD_VERBS, VERBS } from './action.ts'
import { LIGHT_WORDS, PREPOSITIONS } from './vocabulary.ts'
import { isContent, isPlural, pairsOf, singular, termOf, termsOf, wordsOf } from './words.ts'

const MAX_TITLE_LENGTH = 160
const MAX_DESCRIPTION_LENGTH = 1000
const MARKUP = /<[^<>]*>|\]\([^()]*\)|https?:\/\/\S+/g
const PLACEHOLDER = /\{[^{}]*\}/g
/** How much a word of the title counts once a preposition has passed, as "zoo" in "List the birds of a zoo". */
const QUALIFIER_WEIGHT = 0.6

export type Field = 'title' | 'name' | 'path' | 'tags' | 'lead' | 'description' | 'inputs'
export type Fields = Record<Field, string[]>

/** What ranking knows of an operation, beyond which of its fields hold a term. */
export interface Profile {
  actions: Action[]
  /** The title's first term, when the operation writes: such terms are the API's own verbs. */
  ownVerb: string | undefined
  isList: boolean
  /** The terms that a query for this very operation would mention, by weight. */
  title: Map<string, number>
  name: Map<string, number>
  path: Map<string, number>
  /** Unstemmed words, which tell "reviewer" from "review", pairs of adjacent terms, and the whole title. */
  phrases: Set<string>
}

export function profileOf(entry: Searchable): { fields: Fields; profile: Profile } {
  const description = entry.description.slice(0, MAX_DESCRIPTION_LENGTH).replace(MARKUP, ' ').trim()
  const lead = firstSentence(description)
  const headline = firstSentence(entry.summary)
  const titleWords = wordsOf((headline || lead || entry.name).slice(0, MAX_TITLE_LENGTH))
  const nameWords = wordsOf(entry.name)
  const segments = entry.path.replace(PLACEHOLDER, '').split('/').map(wordsOf).filter(isMeaningful)
  const [first = ''] = titleWords.map(singular)
  const verbs = [first, ...titleWords.filter((_, index) => titleWords[index - 1] === 'or')]
  const nameVerbs = nameWords.filter((word) => word !== entry.method.toLowerCase())
  const isPlain = VERBS.get(first)?.isPlain === true
  const actions = actionsOf(entry, isPlain ? verbs : [first, ...nameVerbs])
  const fields = {
    title: termsOf(titleWords),
    name: termsOf(nameWords),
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
    ownVerb: actions.includes('read') ? undefined : termOf(first),
    isList: isList(entry, titleWords, segments.at(-1) ?? []),
    title: weighTitle(titleWords),
    name: weighTitle(nameWords),
    path: weighPath(segments),
    phrases: new Set([
      ...[...titleWords, ...nameWords, ...segments.flat()].map(singular),
      ...[fields.title, fields.name, fields.path].flatMap(pairsOf),
      fields.title.join(' '),
    ]),
  }
  return { fields, profile }
}

function firstSentence(text: string): string {
  return text.split(/[.!?]\s|\n\s*\n/, 1).join()
}

/** A version such as `v1` says nothing. */
function isMeaningful(segment: string[]): boolean {
  return segment.some((word) => !/^(v|\d+)$/.test(word))
}

function isList({ path }: Searchable, title: string[], lastSegment: string[]): boolean {
  if (['list', 'search', 'find'].includes(singular(title[0] ?? ''))) return true
  return !/\}\/?$/.test(path) && (lastSegment.some(isPlural) || title.slice(1, 4).some(isPlural))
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
  return new Map(
    segments.flatMap((segment, index) =>
      termsOf(segment).map((term) => [term, index === segments.length - 1 ? 1 : QUALIFIER_WEIGHT] as const),
    ),
  )
}
