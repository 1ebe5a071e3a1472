import { createRequire } from 'node:module'
import { join } from 'node:path'

// The package is asked for by its own name, which finds it from the source and from the bundle alike.
const require = createRequire(import.meta.url)
const MANIFEST = require.resolve('ferrule-mcp/package.json')

export const VERSION: string = require(MANIFEST).version

/** The path of a file that the package ships. */
export function packagePath(file: string): string {
  return join(MANIFEST, '..', file)
}
