import { type Action, CRUD_VERBS, VERBS } from './action.ts'
import { synonymsOf } from './synonyms.ts'
import { DEFINITE, DETERMINERS, PARTICLES, PREPOSITIONS, QUESTION_WORDS } from './vocabulary.ts'
import { isContent, isPlural, termOf } from './words.ts'

const MANY = ['all', 'every', 'everything', 'everyone', 'list', 'history', 'recent']

/** What the grammar of a query says about the tool that it wants. */
export interface Intent {
  /** The likeliest first. */
  actions: Action[]
  /** False where the actions are a guess, as for a query without a verb. */
  isStated: boolean
  /** The places of the verb's words. */
  verbAt: number[]
  /** Whether the verb says no more than the actions do. */
  isPlain: boolean
  wantsList: boolean
}

/** "Turn the alarm off" becomes "turn off the alarm off", so that the verb is whole and the phrases still end. */
export function withWholeVerb(words: string[]): string[] {
  const [verb = '', ...rest] = words
  const particle = rest.find(
    (word) => PARTICLES.has(word) && (VERBS.has(`${verb} ${word}`) || synonymsOf([verb, word])),
  )
  return particle === undefined || particle === rest[0] ? words : [verb, particle, ...rest]
}

export function intentOf(words: string[], ownVerbs: ReadonlySet<string>): Intent {
  const [first = '', second = ''] = words
  const reading: Intent = {
    actions: ['read'],
    isStated: false,
    verbAt: [],
    isPlain: false,
    wantsList: wantsList(words),
  }
  if (QUESTION_WORDS.has(first)) {
    const asksForMany = (first === 'who' && second !== 'am') || second === 'many'
    return { ...reading, isStated: true, wantsList: asksForMany || reading.wantsList }
  }

  // Even an unknown word is a verb in "feed the owl", "reply to a keeper" or "hose down a cage".
  const isCommand =
    (DETERMINERS.has(second) || PARTICLES.has(second) || second === 'to') && isContent(first) && !isPlural(first)
  const start = isCommand ? 0 : findVerb(words, ownVerbs)
  if (start < 0) return reading

  const end = start + (VERBS.has(`${words[start]} ${words[start + 1]}`) ? 2 : 1)
  const name = words.slice(start, end).join(' ')
  const verb = VERBS.get(name)
  const object = words.slice(end)
  const actions =
    verb?.actions ?? (name.startsWith('un') ? ['delete', 'other', 'update'] : ['other', 'update', 'create'])
  // In "open orders" or "report templates" the first word may be no verb at all.
  if (!verb?.isPlain && !actions.includes('read') && !isCommand && end === 1 && reading.wantsList) {
    return { ...reading, actions: ['read', ...actions], verbAt: [0] }
  }
  // To "make the cage bigger" changes what is already there.
  const isChange = name === 'make' && DEFINITE.has(object[0] ?? '')
  return {
    actions: isChange ? ['update', 'other'] : actions,
    // A verb that is not in the list may do anything.
    isStated: verb !== undefined,
    verbAt: [start, end - 1],
    isPlain: verb?.isPlain === true,
    wantsList: ['list', 'search', 'find', 'browse'].includes(name) || wantsList(object),
  }
}

function findVerb(words: string[], ownVerbs: ReadonlySet<string>): number {
  const [first = '', second = ''] = words
  const plain = words.findIndex(
    (word, index) =>
      VERBS.get(word)?.isPlain && !DETERMINERS.has(words[index - 1] ?? '') && (index === 0 || word !== 'new'),
  )
  // Keywords come in any order, as in "file delete" or "bulk update".
  if (CRUD_VERBS.has(words[plain] ?? '') && words.slice(0, plain).every(isContent)) return plain
  const isOwnVerb = ownVerbs.has(termOf(first)) && !/(ed|ing|er|s)$/.test(first)
  return isOwnVerb || VERBS.has(first) || VERBS.has(`${first} ${second}`) ? 0 : plain
}

/** Judged by the first noun phrase: "the birds of a zoo" are many, and "a bird of these zoos" is one. */
function wantsList(words: string[]): boolean {
  if (['a', 'an', 'one'].includes(words[0] ?? '') && words[1] !== 'list' && !words.slice(2, 4).some(isPlural))
    return false
  const start = words.findIndex(isContent)
  const end = words.findIndex((word, index) => index > start && PREPOSITIONS.has(word))
  const phrase = words.slice(0, end < 0 ? undefined : end)
  return phrase.some((word) => MANY.includes(word) || (isPlural(word) && word !== 'details'))
}
