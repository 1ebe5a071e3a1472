// Start-up is mostly the loading of modules, so the package ships a few files instead of two hundred.
import { copyFileSync, readFileSync, rmSync } from 'node:fs'
import { build, type Plugin } from 'esbuild'

/** Every command needs it, and most of its hundred files are translations that none uses. */
const INLINED = 'zod'

/** Importing one of Node's modules runs all its lazy getters, which for `node:http` loads a whole HTTP client. */
const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'builtin' } : undefined,
    )
    bundler.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}')`,
    }))
  },
}

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))

rmSync('dist', { recursive: true, force: true })
await build({
  entryPoints: [
    'src/index.ts',
    'src/cli/main.ts',
    'src/config/parse-worker.ts',
    'src/sources/openapi/loading/parse-worker.ts',
    'src/sources/openapi/result/worker.ts',
  ],
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  // Bundling turns constants into variables, which slows the tight loops, unless they are also inlined.
  minifySyntax: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: Object.keys(dependencies).filter((name) => name !== INLINED),
  plugins: [lazyBuiltins],
})
copyFileSync(`node_modules/${INLINED}/LICENSE`, `dist/chunks/${INLINED}.LICENSE`)
