import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { statSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { remember } from '../../src/base/lazy.ts'
import { clip } from '../../src/base/text.ts'
import { figure, formatTable, type Row } from '../support/table.ts'
import { listDocuments } from './documents.ts'
import type { Findings, Kind } from './examine.ts'

const { values: options } = parseArgs({
  options: {
    'second-half': { type: 'boolean', default: false },
    only: { type: 'string', default: '' },
    warnings: { type: 'boolean', default: false },
  },
})

/** Most of this time goes to the client's validator, which compiles every schema. */
const TIME_CAP_MS = { each: 300_000, perMegabyte: 120_000 }
const LEAST_SHARE_OF_TOOLS = 0.999
const HEADINGS = {
  skipped: 'Skipped',
  crash: 'Crashes and hangs',
  unportable: 'Portability faults',
  uncompiled: 'Schemas not compiled',
  refused: 'Valid arguments refused',
  unsampled: 'No arguments found',
} satisfies Partial<Record<Kind, string>>

let worker: ChildProcess | undefined

/** A process of its own lets a crash or a hang cost one document. */
async function examineApart(path: string): Promise<Findings> {
  worker ??= fork(new URL('worker.ts', import.meta.url), {
    execArgv: [...process.execArgv, '--max-old-space-size=8192'],
  })
  const child = worker
  const cap = setTimeout(
    () => child.kill('SIGKILL'),
    TIME_CAP_MS.each + (TIME_CAP_MS.perMegabyte * statSync(path).size) / 1e6,
  )
  const done = new AbortController()
  child.send(path)
  const [outcome] = await Promise.race([once(child, 'message', done), once(child, 'exit', done)])
  done.abort()
  clearTimeout(cap)
  if (outcome?.findings) return outcome
  worker = undefined
  return { operations: 0, tools: 0, largestSchema: 0, findings: [['crash', 'The process died, or ran out of time.']] }
}

function count(results: Findings[], kind: Kind): number {
  return results.flatMap(({ findings }) => findings).filter(([found]) => found === kind).length
}

function total(results: Findings[], key: 'operations' | 'tools'): number {
  return results.reduce((sum, result) => sum + result[key], 0)
}

function rowOf([source, results]: [string, Findings[]]): Row {
  const counts = Object.entries(HEADINGS).map(([kind, heading]) => [heading, figure(count(results, kind as Kind))])
  return {
    Source: source,
    Documents: figure(results.length),
    Operations: figure(total(results, 'operations')),
    Tools: figure(total(results, 'tools')),
    ...Object.fromEntries(counts),
    'Largest schema, KB': figure(Math.max(...results.map(({ largestSchema }) => largestSchema)) / 1000),
  }
}

const bySource = new Map<string, Findings[]>()
for (const { source, name, path } of listDocuments(options['second-half'])) {
  if (!name.match(options.only)) continue
  const result = await examineApart(path)
  remember(bySource, source, () => []).push(result)
  for (const [kind, message] of result.findings) {
    if (kind !== 'warning' || options.warnings)
      console.log(`${kind}\t${name}\t${clip(message.replace(/\s+/g, ' '), 400)}`)
  }
}
worker?.kill()
console.log(`\n${formatTable([...bySource].map(rowOf))}`)

const all = [...bySource.values()].flat()
const hasFault = (['crash', 'unportable', 'uncompiled', 'refused'] as const).some((kind) => count(all, kind) > 0)
if (hasFault || total(all, 'tools') < LEAST_SHARE_OF_TOOLS * total(all, 'operations')) process.exitCode = 1
