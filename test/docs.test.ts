import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { Ajv } from 'ajv'
import { load } from 'js-yaml'
import { expect, test } from 'vitest'
import { compileSelect } from '../src/json/select/index.ts'
import { clientOf } from './support/client.ts'
import { blocksIn, expectToLoad, expectTranscript, filesIn, PAGES, pageNamed, read } from './support/docs.ts'
import { scratch } from './support/files.ts'
import { run, start } from './support/process.ts'

const blocksOf = (language: string) => PAGES.flatMap(blocksIn).filter((block) => block.language === language)
const validate = new Ajv({ strict: false }).compile(JSON.parse(read('config.schema.json')))

test.each(blocksOf('yaml').filter(({ code }) => /^apis:/m.test(code)))(
  'a config in $page loads, and fits the JSON Schema: %#',
  async ({ code }) => {
    await expectToLoad(code)
    expect(validate(load(code)) || validate.errors).toBe(true)
  },
)

test.each(blocksOf('console'))('a command in $page prints what the page shows: %#', ({ code }) =>
  expectTranscript(code, { cwd: 'examples' }),
)

test('the config among the concepts does what the page says', async () => {
  const { folder, write } = scratch()
  const { code = '' } = blocksIn(pageNamed('concepts')).find(({ language }) => language === 'yaml') ?? {}
  const installed = JSON.stringify(resolve('node_modules/.bin/mcp-server-filesystem'))
  write('ferrule.yaml', code.replace(/npx, args: \[-y, "[^"]+",/, `${installed}, args: [`))
  write('zoo.yaml', read('examples/zoo.yaml').replace('https://zoo.example.com', 'http://127.0.0.1:1'))
  const path = write('notes/herons.txt', 'Fed at noon.')
  const options = { cwd: folder, env: { ZOO_KEY: 'a-secret' } }
  const call = async (consumer: string, tool: string, args: object) => {
    const { stdout, stderr } = await run(
      ['call', '-c', 'ferrule.yaml', '--as', consumer, tool, JSON.stringify(args)],
      options,
    )
    return stdout + stderr
  }

  expect(await call('guides', 'read_text_file', { path })).toContain('Fed at noon.')
  expect(await call('guides', 'write_file', { path, content: '' })).toContain('read-only')
  expect(await call('keepers', 'add_bird', { requestBody: { name: 'Dodo' } })).toContain('We keep no extinct birds.')
  expect((await run(['audit', 'audit', '--outcome', 'denied'], options)).stdout).toMatch(/keepers.*add_bird/)
})

test('each message under troubleshooting is in the source', () => {
  const source = filesIn('src', '.ts')
    .filter((path) => !path.endsWith('.test.ts'))
    .map(read)
  const messages = Array.from(read(pageNamed('troubleshooting')).matchAll(/^\| `([^`]+)`/gm), ([, text = '']) => text)
  const isWritten = (message: string) => source.some((text) => message.split('…').every((part) => text.includes(part)))
  expect(messages.length).toBeGreaterThan(30)
  expect(messages.filter((message) => !isWritten(message))).toEqual([])
})

test('the README lists every page', () => {
  expect(filesIn('docs', '.md').filter((page) => !read('README.md').includes(`(${page})`))).toEqual([])
})

test("getting started's server offers the read-only tools", async () => {
  const [, flags = ''] = /^ferrule serve (.*)$/m.exec(read(pageNamed('getting-started'))) ?? []
  const { url } = await start(['serve', ...flags.split(' ')], { cwd: 'examples' })
  expect(await clientOf(url).names()).toEqual(['list_birds', 'get_bird'])
})

test('the library page shows the example that is run', () => {
  const code = read('examples/mounted.mjs').replace(/^(\/\/.*\n)+/, '')
  expect(blocksOf('js').map((block) => block.code)).toContain(code)
})

test('the examples of select are valid', () => {
  const table = /\| To get.*?\n\n/s.exec(read(pageNamed('built-in-tools')))?.[0] ?? ''
  const expressions = Array.from(table.matchAll(/\| (`+)(.*)\1 +\|$/gm), ([, , expression = '']) => expression)
  expect(expressions.map(compileSelect)).toHaveLength(6)
})

test.each(PAGES)('the links in %s lead somewhere', (page) => {
  const anchorsOf = (path: string) =>
    Array.from(read(path).matchAll(/^#+ (.*)/gm), ([, title = '']) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = Array.from(read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)).filter(([, file, anchor]) => {
    const path = file ? join(dirname(page), file) : page
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor))
  })
  expect(broken.map(([link]) => link)).toEqual([])
})
