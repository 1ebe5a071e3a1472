import assert from 'node:assert/strict'
import { statSync } from 'node:fs'
import { dump } from 'js-yaml'
import { startBackend } from '../speed/backend.ts'
import { openSession } from '../speed/mcp.ts'
import { serveFerrule } from '../speed/subjects.ts'
import { stopChildren } from '../support/child.ts'
import { cpuSeconds, describeMachine, peakMebibytes } from '../support/machine.ts'
import { scratchFile } from '../support/scratch.ts'
import { figure, formatTable, type Row } from '../support/table.ts'
import { generateDocument } from './documents.ts'

const SERIES = [
  { label: 'JSON', format: 'json', isCrossReferenced: false, largestListed: 100 },
  { label: 'YAML', format: 'yaml', isCrossReferenced: false, largestListed: 100 },
  // Each of its schemas is as large as a schema may be, so at 100 MB the list would take gigabytes.
  { label: 'JSON, cross-referenced', format: 'json', isCrossReferenced: true, largestListed: 10 },
]

const backend = await startBackend([])

/** What a fresh gateway has spent by the end of its first list. */
async function launch(path: string, discovery: 'search' | 'list', label: string): Promise<Row> {
  const { child, endpoint } = await serveFerrule(path, backend.url, '--discovery', discovery)
  const { ask, line } = await openSession(endpoint)
  const reply = await ask('tools/list', {})
  const row = { [`${label}: s`]: figure(cpuSeconds(child.process), 1), [`${label}: MiB`]: figure(peakMebibytes(child)) }
  assert.ok(reply.includes(discovery === 'list' ? '"outputSchema"' : '"search_tools"'), `${reply.subarray(0, 600)}`)
  line.close()
  await child.stop()
  return discovery === 'list' ? { ...row, 'List, MB': figure(reply.length / 1e6, 1) } : row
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
      ...(await launch(path, 'search', 'Load')),
      ...(megabytes <= largestListed && (await launch(path, 'list', 'Full list'))),
    })
  }
}
console.log(`${describeMachine()}\nSeconds are of CPU, and memory is the peak.\n\n${formatTable(rows)}`)
await stopChildren()
