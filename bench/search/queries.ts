import { hash } from 'node:crypto'
import { readFile } from 'node:fs/promises'

export interface Query {
  text: string
  /** The operation ids that would each do the task. */
  answers: string[]
}

/** An API's model-labelled queries, halved by the order of their hashes so that nobody chooses the halves. */
export async function readQueries(api: string): Promise<{ tuning: Query[]; heldOut: Query[] }> {
  const lines = (await readFile(new URL(`queries/${api}.tsv`, import.meta.url), 'utf8')).trim().split('\n')
  const queries = lines
    .map((line) => line.split('\t'))
    .map(([text = '', answers = '']) => ({ text, answers: answers.split(' ') }))
    .sort((a, b) => (hash('sha256', a.text) < hash('sha256', b.text) ? -1 : 1))
  return { tuning: queries.slice(0, queries.length / 2), heldOut: queries.slice(queries.length / 2) }
}
