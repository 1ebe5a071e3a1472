import { readdir, readFile } from 'node:fs/promises'

export interface Query {
  text: string
  /** The operation ids that would each do the task. */
  answers: string[]
}

export interface QuerySet {
  api: string
  /** The document's path among the benchmark's packages. */
  file: string
  queries: Query[]
}

type Split = 'tuning' | 'held-out'

/** An API's model-labelled queries. The file's first line names the document, and each other is a query and its answers. */
export async function readQueries(split: Split, api: string): Promise<QuerySet> {
  const content = await readFile(new URL(`queries/${split}/${api}.tsv`, import.meta.url), 'utf8')
  const [heading = '', ...lines] = content.trim().split('\n')
  const queries = lines
    .map((line) => line.split('\t'))
    .map(([text = '', answers = '']) => ({ text, answers: answers.split(' ') }))
  return { api, file: heading.replace('# ', ''), queries }
}

export async function readSplit(split: Split): Promise<QuerySet[]> {
  const names = await readdir(new URL(`queries/${split}`, import.meta.url))
  return Promise.all(names.sort().map((name) => readQueries(split, name.replace('.tsv', ''))))
}
