import type { Searchable } from '../../src/core/source.ts'

const K1 = 1.2
const B = 0.75

function wordsOf(text: string): string[] {
  return (
    text
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? []
  )
}

/** The baseline: Okapi BM25 over all of an operation's text, with identifiers split and nothing else done. */
export function plainBm25<T extends Searchable>(entries: T[]): (query: string) => T[] {
  const texts = entries.map(({ name, method, path, summary, description, tags }) =>
    wordsOf([name, method, path, summary, description, ...tags].join(' ')),
  )
  const meanLength = texts.flat().length / texts.length
  const scoresFor = (word: string): number[] => {
    const counts = texts.map((words) => words.filter((other) => other === word).length)
    const holders = counts.filter(Boolean).length
    const idf = Math.log(1 + (texts.length - holders + 0.5) / (holders + 0.5))
    const damping = (index: number): number => K1 * (1 - B + (B * (texts[index]?.length ?? 0)) / meanLength)
    return counts.map((count, index) => (idf * count * (K1 + 1)) / (count + damping(index)))
  }
  return (query) => {
    const byWord = wordsOf(query).map(scoresFor)
    return entries
      .map((entry, index) => ({ entry, score: byWord.reduce((sum, scores) => sum + (scores[index] ?? 0), 0) }))
      .sort((a, b) => b.score - a.score)
      .map(({ entry }) => entry)
  }
}
