import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { MODES, startAgent } from './agent.ts'
import { startJupyter } from './servers/jupyter.ts'

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, index) => index))
const NOTEBOOK = {
  nbformat: 4,
  nbformat_minor: 5,
  metadata: {},
  cells: [{ id: 'a', cell_type: 'markdown', metadata: {}, source: '# Zoë’s count' }],
}

test.each(MODES)('files and a notebook, in %s mode', async (mode) => {
  const { url, token, root, stop } = await startJupyter()
  onTestFinished(stop)
  const { step, attempt, readEverything } = await startAgent(mode, {
    openapi: `${url}/api/spec.yaml`,
    base_url: url,
    headers: { Authorization: `token ${token}` },
  })
  const put = ['upload a file', 'put_api_contents_by_path'] as const
  const get = async (args: Record<string, unknown>) =>
    (await step('get the contents of a file', 'get_api_contents_by_path', args)).data

  const folder = await step(...put, { path: 'survey', requestBody: { type: 'directory' } })
  expect(folder.data).toMatchObject({ type: 'directory', content: null })

  const file = { type: 'file', format: 'base64', content: EVERY_BYTE.toString('base64') }
  expect((await step(...put, { path: 'survey/draft.bin', requestBody: file })).data.size).toBe(256)

  const path = 'survey/Zoë’s rings.bin'
  await step('rename a file', 'patch_api_contents_by_path', { path: 'survey/draft.bin', requestBody: { path } })
  expect(readFileSync(join(root, path))).toEqual(EVERY_BYTE)
  expect(Buffer.from((await get({ path, format: 'base64' })).content, 'base64')).toEqual(EVERY_BYTE)

  // The document says that `content` is a string. A notebook's is an object, and a folder's a list.
  const save = { path: 'survey/count.ipynb', requestBody: { type: 'notebook', format: 'json', content: NOTEBOOK } }
  expect(await attempt(...put, save)).toMatchObject({ isError: true, text: expect.stringContaining('_unchecked') })
  await step(...put, { ...save, _unchecked: true })
  expect((await get({ path: save.path })).content).toMatchObject(NOTEBOOK)

  const list = async (args: Record<string, unknown>) => (await get(args)).content.map(({ name }) => name).sort()
  expect(await list({ path: 'survey' })).toEqual(['Zoë’s rings.bin', 'count.ipynb'])
  expect(await list({ path: '', _unchecked: true })).toEqual(['survey'])

  expect((await readEverything()).length).toBeGreaterThan(6)
})
