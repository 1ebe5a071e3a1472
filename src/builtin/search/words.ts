import { stemmer } from 'stemmer'
import { ABBREVIATIONS, STOP_WORDS } from './vocabulary.ts'

/** The stemmer's patterns backtrack, which only a long run of letters would feel. */
const MAX_WORD_LENGTH = 40
/** An acronym with its plural, a word of a camelCase run, a number, or one character of a script without spaces. */
const WORD =
  /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\d+|[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]|[\p{Lo}\p{M}]+/gu

/** The lower-case words of prose or of an identifier, with abbreviations spelt out. */
export function wordsOf(text: string): string[] {
  return (text.replace(/['’](s|t|ve|m|d|ll|re)\b/g, '').match(WORD) ?? []).flatMap((written) => {
    const word = written.toLowerCase()
    const plural = word.endsWith('s') && ABBREVIATIONS.get(word.slice(0, -1))
    return (ABBREVIATIONS.get(word) ?? (plural ? `${plural}s` : word)).split(' ')
  })
}

export function isContent(word: string): boolean {
  return !STOP_WORDS.has(word)
}

export function isPlural(word: string): boolean {
  return /[^su]s$|^people$|^children$/.test(word) && !word.endsWith('sis') && isContent(word)
}

export function singular(word: string): string {
  return isPlural(word) ? word.replace(/ies$/, 'y').replace(/(?<=ss|tus|ias|x|sh|[nrt]ch)es$|s$/, '') : word
}

/** The form under which a word is indexed. */
export function termOf(word: string): string {
  const one = singular(word.slice(0, MAX_WORD_LENGTH))
  // These nouns have left their verbs behind.
  if (one === 'setting' || one === 'finding') return one
  return stemmer(one.replace(/(?<=...[lmnrt])is(e|ed|ing|ation)$/, 'iz$1'))
}

export function termsOf(words: string[]): string[] {
  return words.filter(isContent).map(termOf)
}

export function pairsOf(terms: string[]): string[] {
  return terms.slice(1).map((term, index) => `${terms[index]} ${term}`)
}
