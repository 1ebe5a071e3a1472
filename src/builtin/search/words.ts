import { stemmer } from 'stemmer'
import { ABBREVIATIONS, STOP_WORDS } from './vocabulary.ts'

/** The stemmer's patterns backtrack, which only a long run of letters would feel. */
const MAX_WORD_LENGTH = 40
/** The share of their letters with which two forms of a word begin alike. */
const LEAST_LIKENESS = 0.5
/** An acronym with its plural, a word of a camelCase run, a number, or a run of letters that have no case. */
const WORD = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\d+|[\p{Lo}\p{Lm}\p{M}]+/gu
/** Accents, and the vowel signs of Hebrew and Arabic, which people often leave out. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]/g
/** Scripts that put no spaces between words or, as Korean, none before a particle. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}]/u

/** The lower-case words of prose or of an identifier, with abbreviations spelt out. */
export function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(OPTIONAL_MARKS, '').normalize()
  return (plain.replace(/(n['’]t|['’](s|ve|m|d|ll|re))\b/g, '').match(WORD) ?? []).flatMap((written) => {
    if (UNSPACED.test(written)) return piecesOf(written)
    const word = written.toLowerCase()
    const plural = word.endsWith('s') && ABBREVIATIONS.get(word.slice(0, -1))
    return (ABBREVIATIONS.get(word) ?? (plural ? `${plural}s` : word)).split(' ')
  })
}

/** Each pair of adjacent letters, and each letter that may be a word: an ideograph, or a Korean word's first syllable. */
function piecesOf(run: string): string[] {
  const letters = run.match(/\P{M}\p{M}*/gu) ?? []
  return letters.flatMap((letter, index) => {
    const isWord = letters.length === 1 || (index === 0 ? /[\p{sc=Han}\p{sc=Hang}]/u : /\p{sc=Han}/u).test(letter)
    return [...(isWord ? [letter] : []), ...(index > 0 ? [letters[index - 1] + letter] : [])]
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
  if (one === 'setting' || one === 'activity') return one
  return stemmer(one.replace(/(?<=...[lmnrt])is(e|ed|ing|ation)$/, 'iz$1'))
}

export function termsOf(words: string[]): string[] {
  return words.filter(isContent).map(termOf)
}

export function isForeign(term: string): boolean {
  return /\P{ASCII}/u.test(term)
}

/**
 * Tells whether another term has this one's root. The stemmer knows English alone, so a term in another alphabet, or
 * one that no tool holds, may differ by a longer ending.
 */
export function relativeTest(term: string, isKnown: boolean): (other: string) => boolean {
  const [shortestRoot, shortestAffix] = isForeign(term) ? [3, 1] : [4, 3]
  const isLoose = isForeign(term) || !isKnown
  return (other) => {
    const shorter = other.length < term.length ? other : term
    const longer = shorter === term ? other : term
    if (shorter.length < shortestRoot || other === term) return false
    let shared = 0
    while (shared < shorter.length && shorter[shared] === longer[shared]) shared += 1
    const isPart = shared === shorter.length || longer.endsWith(shorter)
    if (isPart && longer.length >= shorter.length + shortestAffix) return true
    if (isLoose) return shared >= shortestRoot && (2 * shared) / (term.length + other.length) >= LEAST_LIKENESS
    return shared > shortestRoot && shared >= shorter.length - 1
  }
}
