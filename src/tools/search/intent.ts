import { type Action, VERBS } from './action.ts'
import { DETERMINERS, PREPOSITIONS, QUESTION_WORDS } from './vocabulary.ts'
import { isContent, isPlural } from './words.ts'

/** What the grammar of a query says about the operation that it wants. */
export interface Intent {
  actions: Action[]
  /** False where the actions are a guess, as for a query without a verb. */
  isStated: boolean
  /** The places of the words that say no more than the actions do. */
  plainWords: number[]
  wantsList: boolean
}

export function intentOf(words: string[], ownVerbs: ReadonlySet<string>): Intent {
  const [first = '', second = ''] = words
  const reading: Intent = { actions: ['read'], isStated: false, plainWords: [], wantsList: wantsList(words) }
  if (QUESTION_WORDS.has(first)) return { ...reading, isStated: true, wantsList: first === 'who' || reading.wantsList }

  // Even an unknown word is a verb in "feed the owl" or "reply to a keeper".
  const isCommand = (DETERMINERS.has(second) || ['to', 'on'].includes(second)) && isContent(first) && !isPlural(first)
  const isLed = isCommand || VERBS.has(first) || VERBS.has(`${first} ${second}`) || ownVerbs.has(first)
  const start = isLed ? 0 : words.findIndex((word, index) => isLateVerb(word, words[index - 1] ?? ''))
  if (start < 0) return reading

  const end = start + (VERBS.has(`${words[start]} ${words[start + 1]}`) ? 2 : 1)
  const name = words.slice(start, end).join(' ')
  const verb = VERBS.get(name)
  const actions = verb?.actions ?? (name.startsWith('un') ? ['delete', 'update', 'create'] : ['create', 'update'])
  // In "open orders" or "report templates" the first word may be no verb at all.
  if (!verb?.isPlain && !actions.includes('read') && !isCommand && end === 1 && reading.wantsList) {
    return { ...reading, actions: ['read', ...actions] }
  }
  return {
    actions,
    // A verb that is not in the list may do anything.
    isStated: verb !== undefined,
    plainWords: verb?.isPlain ? [start, end - 1] : [],
    wantsList: ['list', 'search'].includes(name) || wantsList(words.slice(end)),
  }
}

function isLateVerb(word: string, previous: string): boolean {
  return VERBS.get(word)?.isPlain === true && !DETERMINERS.has(previous) && word !== 'new'
}

/** Judged by the first noun phrase: "the birds of a zoo" are many, and "a bird of these zoos" is one. */
function wantsList(words: string[]): boolean {
  const start = words.findIndex(isContent)
  const end = words.findIndex((word, index) => index > start && PREPOSITIONS.has(word))
  return words
    .slice(0, end < 0 ? undefined : end)
    .some((word) => ['all', 'every', 'list', 'history'].includes(word) || (isPlural(word) && word !== 'details'))
}
