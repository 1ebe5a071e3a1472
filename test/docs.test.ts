import { execFile } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test, vi } from 'vitest'
import { checkExposure } from '../src/config/checks.ts'
import { fileSource } from '../src/config/source.ts'
import { compileSelect } from '../src/json/select/index.ts'
import { clientOf } from './support/client.ts'
import { scratch } from './support/files.ts'
import { CLI, start } from './support/process.ts'

const PAGES = ['.', 'docs'].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
)
const read = (path: string) => readFileSync(path, 'utf8')

function blocksOf(language: string) {
  return PAGES.flatMap((page) =>
    Array.from(read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms')), ([, code = '']) => ({
      page,
      code,
    })),
  )
}

test.each(blocksOf('yaml').filter(({ code }) => /^apis:/m.test(code)))(
  'a config in $page is valid: %#',
  async ({ code }) => {
    onTestFinished(() => void vi.unstubAllEnvs())
    for (const [, name = ''] of code.matchAll(/\$\{env\.(\w+)\}/g)) {
      vi.stubEnv(name, name === 'REDIS_URL' ? 'redis://127.0.0.1' : 'a-secret-of-some-length')
    }
    const config = await fileSource(scratch().write('ferrule.yaml', code)).load()
    expect(() => checkExposure(config)).not.toThrow()
  },
)

test.each(blocksOf('console'))('a command in $page prints what the page shows: %#', async ({ code }) => {
  const [command = '', ...shown] = code.split('\n')
  const script = command.replace('$ ferrule', '"$0" "$1"')
  const { stdout } = await promisify(execFile)('sh', ['-c', script, process.execPath, CLI], { cwd: 'examples' })
  expect(stdout).toBe(shown.join('\n'))
})

test("getting started's server offers the read-only tools", async () => {
  const [, flags = ''] = /^ferrule serve (.*)$/m.exec(read('docs/getting-started.md')) ?? []
  const { url } = await start(['serve', ...flags.split(' ')], { cwd: 'examples' })
  expect(await clientOf(url).names()).toEqual(['list_birds', 'get_bird'])
})

test('the library page shows the example that is run', () => {
  const code = read('examples/mounted.mjs').replace(/^(\/\/.*\n)+/, '')
  expect(blocksOf('js').map((block) => block.code)).toContain(code)
})

test('the examples of select are valid', () => {
  const table = /\| To get.*?\n\n/s.exec(read('docs/large-apis.md'))?.[0] ?? ''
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
