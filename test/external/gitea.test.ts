import { gunzipSync } from 'node:zlib'
import type { Client } from '@modelcontextprotocol/client'
import { expect, test } from 'vitest'
import { envelopeOf, textOf } from '../support/client.ts'
import { connect } from '../support/official-clients.ts'
import { start } from '../support/process.ts'
import { startGitea } from './gitea-server.ts'

const EVERY_BYTE = Buffer.from(Array.from({ length: 4096 }, (_, index) => index % 256))
const NOTES = '# Zoë’s notes 🐦\n\nHerons & egrets.\n'

/** An agent's way to an operation, from its own words for it. */
type Reach = (words: string, name: string, args: Record<string, unknown>) => ReturnType<Client['callTool']>

async function throughSearch(client: Client): Promise<Reach> {
  const { tools } = await client.listTools()
  expect(tools.map(({ name }) => name)).toEqual(['search_tools', 'describe_tool', 'call_read_tool', 'call_write_tool'])
  return async (query, name, args) => {
    const found = await client.callTool({ name: 'search_tools', arguments: { query } })
    expect(found.structuredContent, query).toMatchObject({
      tools: expect.arrayContaining([expect.objectContaining({ name })]),
    })
    const { callWith, inputSchema } = envelopeOf(await client.callTool({ name: 'describe_tool', arguments: { name } }))
    expect(Object.keys(inputSchema.properties)).toEqual(expect.arrayContaining(Object.keys(args)))
    return client.callTool({ name: callWith, arguments: { name, arguments: args } })
  }
}

/** Once it has the list, the client checks each structured result against its tool's output schema. */
async function byName(client: Client): Promise<Reach> {
  const { tools } = await client.listTools()
  expect(tools.length).toBeGreaterThan(400)
  expect(tools.find(({ name }) => name === 'issueCreateIssue')?.outputSchema).toBeDefined()
  return (_, name, args) => client.callTool({ name, arguments: args })
}

async function runJob(reach: Reach, download: (url: string) => Promise<Buffer>) {
  async function step(...call: Parameters<Reach>) {
    const result = await reach(...call)
    expect(result.isError, `${call[1]}: ${textOf(result)}`).toBeFalsy()
    const { data, headers } = result.structuredContent ? { data: result.structuredContent } : envelopeOf(result)
    const blob = result.content.flatMap((block) => ('resource' in block ? [block.resource] : []))[0]
    return { data, headers, bytes: blob && 'blob' in blob ? Buffer.from(blob.blob, 'base64') : Buffer.alloc(0) }
  }
  const at = { owner: 'keeper', repo: 'aviary' }

  expect((await step('who am I', 'userGetCurrent', {})).data.login).toBe('keeper')

  const repository = { requestBody: { name: 'aviary', auto_init: true, default_branch: 'main' } }
  expect((await step('create a repository', 'createCurrentUserRepo', repository)).data.full_name).toBe('keeper/aviary')

  for (const [filepath, bytes] of Object.entries({ 'docs/field notes.md': NOTES, 'docs/rings.bin': EVERY_BYTE })) {
    const requestBody = { content: Buffer.from(bytes).toString('base64'), message: 'Add a file' }
    const file = await step('create a file', 'repoCreateFile', { ...at, filepath, requestBody })
    expect(file.data.content.path).toBe(filepath)
  }

  const label = await step('create a label', 'issueCreateLabel', {
    ...at,
    requestBody: { name: 'rare', color: '#00aabb' },
  })
  for (const title of ['Heron', 'Egret', 'Kite']) {
    const requestBody = { title, labels: [label.data.id] }
    const issue = await step('create an issue', 'issueCreateIssue', { ...at, requestBody })
    expect(issue.data).toMatchObject({ title, labels: [{ name: 'rare' }] })
  }

  const list = (page: number) => step('list the issues of a repository', 'issueListIssues', { ...at, page, limit: 2 })
  const [first, second] = [await list(1), await list(2)]
  expect(first.headers).toMatchObject({ 'x-total-count': '3', link: expect.stringMatching(/page=2[^>]*>; rel="next"/) })
  expect([...first.data, ...second.data].map(({ title }) => title).sort()).toEqual(['Egret', 'Heron', 'Kite'])

  const attachment = await step('upload an attachment to an issue', 'issueCreateIssueAttachment', {
    ...at,
    index: 1,
    requestBody: { attachment: { data: EVERY_BYTE.toString('base64'), filename: 'Zoë.png' } },
  })
  expect(attachment.data).toMatchObject({ name: 'Zoë.png', size: EVERY_BYTE.length })
  expect(await download(attachment.data.browser_download_url)).toEqual(EVERY_BYTE)

  const read = (filepath: string) => step('read a raw file', 'repoGetRawFile', { ...at, filepath })
  expect((await read('docs/field notes.md')).data).toBe(NOTES)
  expect((await read('docs/rings.bin')).bytes).toEqual(EVERY_BYTE)

  const archive = await step('download an archive', 'repoGetArchive', { ...at, archive: 'main.tar.gz' })
  expect(archive.bytes).toEqual(await download('/api/v1/repos/keeper/aviary/archive/main.tar.gz'))
  expect(gunzipSync(archive.bytes).includes(EVERY_BYTE)).toBe(true)

  const html = await step('render Markdown', 'renderMarkdown', { requestBody: { Text: '**Zoë**', Mode: 'markdown' } })
  expect(html.data).toContain('<strong>Zoë</strong>')
  const rawHtml = await step('render raw Markdown', 'renderMarkdownRaw', { requestBody: '*"Zoë"*' })
  expect(rawHtml.data).toMatch(/<em>.*Zoë.*<\/em>/)

  const missing = await reach('get an issue', 'issueGetIssue', { ...at, index: 99 })
  expect([missing.isError, missing.structuredContent, envelopeOf(missing).status]).toEqual([true, undefined, 404])

  expect((await step('delete a repository', 'repoDelete', at)).data).toBeNull()
  expect(envelopeOf(await reach('get a repository', 'repoGet', at)).status).toBe(404)
}

test.each([
  ['the four search tools', 'client 2.x, 2026-07-28', [], throughSearch],
  ['each operation by its name', 'sdk 1.x', ['--discovery', 'list'], byName],
] as const)('a day of work on Gitea through %s, with %s', { timeout: 240_000 }, async (_, kind, flags, approach) => {
  const gitea = await startGitea('keeper')
  const authorization = `token ${gitea.token}`
  const credential = ['--credential', `AuthorizationHeaderToken=${authorization}`]
  const { url } = await start(['serve', `${gitea.url}/swagger.v1.json`, ...credential, ...flags])
  const download = async (path: string) =>
    Buffer.from(await (await fetch(new URL(path, gitea.url), { headers: { authorization } })).arrayBuffer())
  await runJob(await approach(await connect(kind, { url })), download)
})
