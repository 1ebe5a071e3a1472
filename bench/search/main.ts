import { type Places, placesOf, summarize } from './accuracy.ts'
import { costOf } from './cost.ts'
import { readOperations } from './operations.ts'
import { readQueries, readSplit } from './queries.ts'
import { sizesOf } from './sizes.ts'

// Whoever tunes passes --tuning, so as not to see the held-out figures.
for (const split of process.argv.includes('--tuning') ? (['tuning'] as const) : (['tuning', 'held-out'] as const)) {
  const all: Places[] = []
  const accuracy: Record<string, object> = {}
  for (const { api, file, queries } of await readSplit(split)) {
    const entries = await readOperations(file)
    const places = await placesOf(entries, queries)
    accuracy[`${api} (${entries.length})`] = summarize(places)
    all.push(...places)
  }
  console.table({ ...accuracy, [`all ${split}`]: summarize(all) })
}

const { file, queries } = await readQueries('tuning', 'github')
const github = await readOperations(file)
const texts = queries.map(({ text }) => text)
const cost: Record<string, object> = {}
// Copies are the hard case for a large index: every term matches ten times as many operations.
for (const entries of [github, Array.from({ length: 10 }, () => github).flat()]) {
  cost[`${entries.length} operations, ms`] = await costOf(entries, texts)
}
console.table(cost)
const sizes: Record<string, object> = {}
for (const api of ['github', 'kubernetes']) sizes[api] = await sizesOf(await readQueries('tuning', api))
console.table(sizes)
