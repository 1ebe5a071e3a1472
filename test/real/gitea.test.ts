import { gunzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { MODES, startAgent } from './agent.ts'
import { startGitea } from './servers/gitea.ts'

const EVERY_BYTE = Buffer.from(Array.from({ length: 4096 }, (_, index) => index % 256))
const NOTES = '# Zoë’s notes 🐦\n\nHerons & egrets.\n'

test.each(MODES)('a repository with files and issues, in %s mode', async (mode) => {
  const { url, token, stop } = await startGitea('keeper')
  onTestFinished(stop)
  const authorization = `token ${token}`
  const { step, attempt, readEverything } = await startAgent(mode, {
    openapi: `${url}/swagger.v1.json`,
    credentials: { AuthorizationHeaderToken: authorization },
  })
  const download = async (path: string) =>
    Buffer.from(await (await fetch(new URL(path, url), { headers: { authorization } })).arrayBuffer())
  const at = { owner: 'keeper', repo: 'aviary' }

  expect((await step('who am I', 'userGetCurrent')).data.login).toBe('keeper')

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

  const missing = await attempt('get an issue', 'issueGetIssue', { ...at, index: 99 })
  expect(missing).toMatchObject({ isError: true, status: 404 })

  expect((await readEverything()).length).toBeGreaterThan(30)

  expect((await step('delete a repository', 'repoDelete', at)).data).toBeNull()
  expect((await attempt('get a repository', 'repoGet', at)).status).toBe(404)
})
