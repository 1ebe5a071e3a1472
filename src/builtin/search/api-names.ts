import { remember } from '../../base/lazy.ts'
import { escapeRegExp } from '../../base/text.ts'
import { VERBS } from './action.ts'
import type { Lexicon } from './lexicon.ts'
import type { Entry } from './profile.ts'
import { QUESTION_WORDS } from './vocabulary.ts'
import { WEIGHTS } from './weights.ts'
import { isContent, termsOf, wordsOf } from './words.ts'

/** What a query says of the API that it wants. */
export interface Mention {
  /** The query without the API's name. */
  task: string
  /** 1, unless the query names another API than this tool's. */
  weightOf(entry: Entry): number
}

interface Label {
  word: string
  pattern: RegExp
}

/** Finds the names of a server's APIs in a query. An API goes by its name in the config and by its title's first word. */
export class ApiNames {
  readonly #labels = new Map<string, Label[]>()

  add({ name, title }: Entry['api']): void {
    remember(this.#labels, name, () => {
      const words = [name, /^\p{L}{3,}/u.exec(title)?.[0] ?? name].map((word) => word.toLowerCase())
      return [...new Set(words)].filter((word) => isContent(word) && word !== 'api' && !VERBS.has(word)).map(labelOf)
    })
  }

  read(text: string, lexicon: Lexicon): Mention {
    const counts = new Map<string, number>()
    let task = text
    let isSure = false
    for (const [api, labels] of this.#labels) {
      for (const { word, pattern } of labels.filter((label) => label.pattern.test(text))) {
        counts.set(api, (counts.get(api) ?? 0) + 1)
        // A name such as "orders" or "backup" may as well be a word of the task.
        const term = termsOf(wordsOf(word)).join('')
        if ((lexicon.subjects.has(term) || lexicon.verbs.has(term)) && !leadsTask(pattern, text)) continue
        isSure = true
        if (word === api.toLowerCase() || !lexicon.has(term)) task = task.replace(pattern, '')
      }
    }
    const most = Math.max(0, ...counts.values())
    const penalty = isSure ? WEIGHTS.otherApi : WEIGHTS.perhapsOtherApi
    return { task: task.trim(), weightOf: ({ api }) => ((counts.get(api.name) ?? 0) === most ? 1 : penalty) }
  }
}

/** In "slack send a message" the name stands before a whole task, and so is no part of it. */
function leadsTask(name: RegExp, text: string): boolean {
  const [verb = '', ...rest] = wordsOf(text.replace(name, ''))
  return text.search(name) === 0 && rest.length > 0 && (VERBS.has(verb) || QUESTION_WORDS.has(verb))
}

/** `city-zoo` may be written "City Zoo", but not as part of a longer name, a path or an address. */
function labelOf(word: string): Label {
  const spelling = word.split(/[-_]/).map(escapeRegExp).join('[-_ ]?')
  return { word, pattern: new RegExp(`(?<![^\\s(])${spelling}(?:['’]s|:)?(?=[,.?!)]?(?:\\s|$))`, 'i') }
}
