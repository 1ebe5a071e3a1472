import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { expect, test } from 'vitest'

/** The folders of `src/` in the order of the table in docs/architecture.md. */
const LAYERS = Array.from(
  readFileSync('docs/architecture.md', 'utf8').matchAll(/^\| `([\w/-]+)\/` /gm),
  ([, name]) => name,
)

const layerOf = (path: string) => LAYERS.findLastIndex((folder) => path.replaceAll(sep, '/').startsWith(`${folder}/`))

const SOURCES = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter(
  (path) => /(?<!\.test)\.ts$/.test(path) && path !== 'index.ts',
)

test('each folder is in the table', () => {
  expect(SOURCES.filter((path) => layerOf(path) < 0)).toEqual([])
})

test('a folder imports code only from those above it in the table', () => {
  const upward = SOURCES.flatMap((path) => {
    const imports = readFileSync(join('src', path), 'utf8').matchAll(
      /^import (?!type )[^']*'(\.[^']+)'|import\('(\.[^']+)'/gm,
    )
    return Array.from(imports, ([, fixed, dynamic]) => join(dirname(path), fixed ?? dynamic))
      .filter((target) => layerOf(target) > layerOf(path))
      .map((target) => `${path} imports ${target}`)
  })
  expect(upward).toEqual([])
})
