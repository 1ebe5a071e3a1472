import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { dump } from 'js-yaml'
import { describeMachine } from '../support/machine.ts'
import { scratchFile } from '../support/scratch.ts'
import { figure, formatTable, type Row } from '../support/table.ts'
import { generateDocument } from './documents.ts'

const SERIES = [
  { label: 'JSON', format: 'json', isCrossReferenced: false, largestListed: 100 },
  { label: 'YAML', format: 'yaml', isCrossReferenced: false, largestListed: 100 },
  // Each of its schemas is as large as a schema may be, so at 100 MB the list would take gigabytes.
  { label: 'JSON, cross-referenced', format: 'json', isCrossReferenced: true, largestListed: 10 },
]

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const REPORT_USAGE = new URL('report-usage.mjs', import.meta.url).href

/** What a fresh process spends on printing the list. */
function measure(path: string, discovery: 'search' | 'list', label: string): Row {
  const args = ['--import', REPORT_USAGE, CLI, 'tools', path, '--json', '--discovery', discovery]
  const { stdout, stderr } = spawnSync(process.execPath, args, { maxBuffer: Infinity })
  assert.ok(stdout.includes(discovery === 'list' ? '"outputSchema"' : '"search_tools"'), `${stderr}`)
  const { seconds, mebibytes } = JSON.parse(`${stderr}`)
  const row = { [`${label}: s`]: figure(seconds, 1), [`${label}: MiB`]: figure(mebibytes) }
  return discovery === 'list' ? { ...row, 'List, MB': figure(stdout.length / 1e6, 1) } : row
}

const rows: Row[] = []
for (const { label, format, isCrossReferenced, largestListed } of SERIES) {
  for (const megabytes of [1, 10, 100]) {
    const document = generateDocument(megabytes, isCrossReferenced)
    const text = format === 'json' ? JSON.stringify(document) : dump(document, { noRefs: true, flowLevel: 5 })
    const path = scratchFile(`things.${format}`, text)
    rows.push({
      Document: label,
      MB: figure(statSync(path).size / 1e6),
      Operations: figure(2 * Object.keys(Object(document.paths)).length),
      ...measure(path, 'search', 'Load'),
      ...(megabytes <= largestListed && measure(path, 'list', 'Full list')),
    })
  }
}
console.log(`${describeMachine()}\nSeconds are of CPU, and memory is the peak.\n\n${formatTable(rows)}`)
