import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { checkExposure } from '../../src/config/checks.ts'
import { fileSource } from '../../src/config/source.ts'
import { scratch } from './files.ts'
import { CLI, launch } from './process.ts'

export const read = (path: string) => readFileSync(path, 'utf8')

export function filesIn(folder: string, extension: string) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(extension))
    .map((name) => join(folder, name))
}

export const PAGES = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', 'bench/README.md', ...filesIn('docs', '.md')]

/** The path of the manual's page of that name, in whichever folder. */
export const pageNamed = (name: string) => PAGES.find((page) => page.endsWith(`/${name}.md`)) as string

export function blocksIn(page: string) {
  const blocks = read(page).matchAll(/^```([\w ]*)\n(.*?)^```/gms)
  return Array.from(blocks, ([, language = '', code = '']) => ({ page, language, code }))
}

/** Checks a config as `serve` does before it reads any document. */
export async function expectToLoad(text: string) {
  onTestFinished(() => void vi.unstubAllEnvs())
  for (const [, name = ''] of text.matchAll(/\$\{env\.(\w+)\}/g)) {
    vi.stubEnv(name, name === 'REDIS_URL' ? 'redis://127.0.0.1' : 'a-secret-of-some-length')
  }
  const config = await fileSource(scratch().write('ferrule.yaml', text)).load()
  expect(() => checkExposure(config)).not.toThrow()
}

/** Runs each `$` command of a console block, with its indented lines. In the output that is shown, `…` is any text. */
export async function expectTranscript(code: string, options: Parameters<typeof launch>[2]) {
  for (const step of code.split(/^\$ /m).slice(1)) {
    const [, command = '', shown = ''] = /^(.*(?:\n {4}.*)*)\n([\s\S]*)$/.exec(step) ?? []
    const script = `${command.replace('ferrule', '"$0" "$1"')} 2>&1`
    const running = launch('sh', ['-c', script, process.execPath, CLI], options)
    await running.closed
    const parts = shown.split('…').map((part) => part.replace(/[^\w\s]/g, '\\$&'))
    expect(running.stdout).toMatch(new RegExp(`^${parts.join('.*')}$`, 's'))
  }
}
