// Start-up is mostly the loading of modules, so the package ships a few files instead of several hundred.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { build, type Plugin } from 'rolldown'

/** Any other package that the source imports is a dev dependency, and goes into the bundle. */
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
/** Every command needs zod, so it is bundled too. It is a dependency because our type declarations refer to it. */
const EXTERNAL = Object.keys(dependencies).filter((name) => name !== 'zod')

/** What every start loads. It goes into one file. */
const START = /src\/(cli\/serve|runtime\/gateway)\.ts$/

/** Importing one of Node's modules runs all its lazy getters, which for `node:http` loads a whole HTTP client. */
const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  resolveId: (id, _, { kind }) =>
    /^node:(?!module$)/.test(id) && kind === 'import-statement' ? `\0${id}.cjs` : undefined,
  load: (id) =>
    id.startsWith('\0node:')
      ? `module.exports = process.getBuiltinModule('${id.slice(1, -'.cjs'.length)}')`
      : undefined,
}

/** Returns the files that went in. */
async function bundle(entries: string[]): Promise<string[]> {
  const { output } = await build({
    input: Object.fromEntries(entries.map((path) => [path.replace(/\.ts$/, ''), `src/${path}`])),
    platform: 'node',
    external: (id) => EXTERNAL.some((name) => id === name || id.startsWith(`${name}/`)),
    resolve: { mainFields: ['module', 'main'] },
    plugins: [lazyBuiltins],
    transform: { target: 'node20.19' },
    // Bundling turns constants into variables, which slows the tight loops, unless they are also inlined.
    optimization: { inlineConst: { mode: 'all' } },
    output: {
      dir: 'dist',
      chunkFileNames: 'chunks/[name]-[hash].js',
      comments: false,
      // Names and lines stay, for stack traces. V8 reads ASCII source faster.
      // Compressing moves a function that is called once into its caller, whose variables its closures then keep
      // alive: each catalog would keep the one before it.
      minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
      codeSplitting: { groups: [{ name: 'start', test: START }] },
    },
  })
  return output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []))
}

function licenseOf(folder: string): string {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name))
  return `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`
}

const workers = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((path) =>
  /(?<!in-)worker\.ts$/.test(path),
)

rmSync('dist', { recursive: true, force: true })
// The workers are built apart, so that they do not load all that a start does.
const files = [...(await bundle(['index.ts', 'cli/main.ts'])), ...(await bundle(workers))]
const packages = new Set(files.flatMap((file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))
writeFileSync('dist/LICENSES.txt', [...packages].sort().map(licenseOf).join('\n\n'))
