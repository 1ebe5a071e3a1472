import { expect, onTestFinished, test } from 'vitest'
import { blocksIn, expectTranscript, pageNamed } from '../support/docs.ts'
import { scratch } from '../support/files.ts'
import { connect } from '../support/official-clients.ts'
import { start } from '../support/process.ts'
import { startGitea } from './servers/gitea.ts'

test('the guide to a real API works as it is written', async () => {
  const { url, token, stop } = await startGitea('keeper')
  onTestFinished(stop)
  const { folder, write } = scratch()
  const options = { cwd: folder, env: { GITEA_TOKEN: token } }
  for (const { language, code } of blocksIn(pageNamed('real-api'))) {
    const text = code.replaceAll('http://127.0.0.1:3000', url)
    if (language === 'yaml') write('ferrule.yaml', text)
    if (language === 'console gitea') await expectTranscript(text, options)
  }

  const { origin } = await start(['serve', '--config', 'ferrule.yaml'], options)
  const client = await connect('sdk 1.x', { url: `${origin}/issues/mcp` })
  const issues = await client.callTool({ name: 'issueListIssues', arguments: { owner: 'keeper', repo: 'aviary' } })
  expect(JSON.stringify(issues)).toContain('Feed the heron')
})
