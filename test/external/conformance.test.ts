import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { load } from 'js-yaml'
import { expect, test } from 'vitest'
import { startBackend, write } from '../support/backend.ts'
import { scratch } from '../support/files.ts'
import { launch, start } from '../support/process.ts'
import { fixtureDocument, REPLIES } from './conformance/fixtures.ts'
import { checksIn, newerNode, SUITE } from './conformance/suite.ts'

const EXPECTED_FAILURES = fileURLToPath(new URL('conformance/expected-failures.yaml', import.meta.url))

async function serveFixtures() {
  const files = scratch()
  let edition = 1
  const document = files.write('fixtures.json', fixtureDocument(edition))
  const backend = await startBackend((response, { url }) => {
    if (url === '/test_trigger_tool_change') files.write('fixtures.json', fixtureDocument(++edition))
    write(response, REPLIES[url.slice(1)] ?? { status: 404 })
  })
  return { files, ...(await start(['serve', document, '--base-url', backend.url])) }
}

/** The suite has no check for the revisions before these. */
const REVISIONS = ['2025-06-18', '2025-11-25', '2026-07-28']

test('the official conformance suite fails on the features that are not offered, and on no other', async () => {
  const { url, files } = await serveFixtures()
  const node = newerNode()
  const failed: string[] = []
  for (const revision of REVISIONS) {
    const output = join(files.folder, revision)
    const selection = ['--suite', 'all', '--spec-version', revision, '--expected-failures', EXPECTED_FAILURES]
    const suite = launch(node, [SUITE, 'server', '--url', url, '--output-dir', output, ...selection])
    expect(await suite.closed, suite.stdout.slice(-4000) + suite.stderr).toBe(0)
    const checks = checksIn(output)
    expect(checks).toContainEqual({ name: 'tools-call-simple-text:wire-schema-valid', status: 'SUCCESS' })
    failed.push(...checks.filter(({ status }) => /FAILURE|WARNING/.test(status)).map(({ name }) => name))
  }
  // The suite itself would excuse a malformed message in a listed scenario, and an entry that matches nothing.
  expect(failed.filter((name) => name.endsWith(':wire-schema-valid'))).toEqual([])
  const { server: entries } = load(readFileSync(EXPECTED_FAILURES, 'utf8')) as { server: string[] }
  expect(entries.filter((entry) => !failed.some((name) => `${name}:`.startsWith(`${entry}:`)))).toEqual([])
}, 300_000)
