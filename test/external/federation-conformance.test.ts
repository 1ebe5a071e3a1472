import { join } from 'node:path'
import { expect, test } from 'vitest'
import { serveSdk } from '../federation/sdk-server.ts'
import { scratch } from '../support/files.ts'
import { launch, start } from '../support/process.ts'
import { conformanceFixtures } from './conformance/mcp-fixtures.ts'
import { checksIn, newerNode, SUITE } from './conformance/suite.ts'

const REVISIONS = { legacy: '2025-11-25', modern: '2026-07-28' }

async function passedAt(url: string, revision: string) {
  const output = join(scratch().folder, 'checks')
  await launch(newerNode(), [
    SUITE,
    'server',
    '--url',
    url,
    '--output-dir',
    output,
    '--suite',
    'all',
    '--spec-version',
    revision,
  ]).closed
  const checks = checksIn(output)
  const failed = new Set(checks.filter(({ status }) => /FAILURE|WARNING/.test(status)).map(({ name }) => name))
  const passed = checks.filter(({ name, status }) => status === 'SUCCESS' && !failed.has(name))
  return new Set(passed.map(({ name }) => name))
}

const OWN_SESSIONS = [
  // The gateway stores no session, so it has none to delete: it answers 405, and the suite skips these.
  'server-session-lifecycle:server-session-delete-accepted',
  'server-session-lifecycle:server-session-terminated-returns-404',
  // It answers with plain JSON unless it has something to send first, and the suite then only takes note.
  'server-sse-multiple-streams:server-sse-streams-functional',
]

/** What passes against a server of the client's own era, and not through the gateway. */
const EXCEPTIONS: Record<string, string[]> = {
  'legacy to legacy': OWN_SESSIONS,
  'legacy to modern': OWN_SESSIONS,
  'modern to modern': [],
  // Directly, nothing passes in this pairing.
  'modern to legacy': [
    // An older server's questions have no keys, so the gateway makes them up, and the suite's are not among them.
    'input-required-result-basic-elicitation:sep-2322-elicitation-complete',
    'input-required-result-basic-elicitation:sep-2322-elicitation-incomplete',
    // The gateway declares no roots to an older server.
    'input-required-result-basic-list-roots:sep-2322-list-roots-complete',
    'input-required-result-basic-list-roots:sep-2322-list-roots-incomplete',
    'input-required-result-multiple-input-requests:sep-2322-multiple-inputs-complete',
    'input-required-result-multiple-input-requests:sep-2322-multiple-inputs-incomplete',
    // The server gets an error for its question, and decides itself what the call gives.
    'server-stateless:sep-2575-missing-capability-http-400',
    'server-stateless:sep-2575-server-rejects-undeclared-capability',
  ],
}

test.each(['legacy', 'modern'] as const)(
  'what a %s client passes directly, it passes through the gateway to servers of both eras',
  async (client) => {
    const direct = await passedAt((await serveSdk(client, conformanceFixtures())).url, REVISIONS[client])
    expect(direct.size).toBeGreaterThan(60)
    for (const era of ['legacy', 'modern'] as const) {
      const upstream = await serveSdk(era, conformanceFixtures())
      const config = scratch().write('ferrule.yaml', { apis: { fixtures: { mcp: upstream.url } } })
      const through = await passedAt((await start(['serve', '--config', config])).url, REVISIONS[client])
      const pairing = `${client} to ${era}`
      expect
        .soft([...direct].filter((name) => !through.has(name)).sort(), pairing)
        .toEqual(EXCEPTIONS[pairing]?.toSorted())
    }
  },
  600_000,
)
