import { remember } from '../../base/lazy.ts'
import { THESAURUS } from './thesaurus.ts'
import { isContent, termOf, termsOf, wordsOf } from './words.ts'

const BY_PHRASE = new Map<string, string[][]>()
for (const line of THESAURUS.trim().split(/\n+/)) {
  const [asked = [], meant = asked] = line.split('>').map((side) => side.split(',').map(wordsOf))
  // "Turn on" and "turn off" would both shrink to "turn", so a phrase with a particle is only ever looked up.
  const readings = meant.filter((phrase) => phrase.every(isContent)).map(termsOf)
  for (const key of asked.map(keyOf)) {
    remember(BY_PHRASE, key, () => []).push(...readings.filter((terms) => terms.join(' ') !== key))
  }
}

function keyOf(words: string[]): string {
  return words.map(termOf).join(' ')
}

/** The terms of each phrase that may stand for this one. */
export function synonymsOf(words: string[]): string[][] | undefined {
  return BY_PHRASE.get(keyOf(words))
}
