import { readdir, readFile } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { FerruleError } from '../base/error.ts'
import { packagePath } from '../base/package.ts'

export interface Asset {
  type: string
  bytes: Buffer
}

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
}

/** The page's files by their URL paths. They are read once, so no request names a file. */
export async function readAssets(): Promise<Map<string, Asset>> {
  const folder = packagePath('dist/console')
  const names = await readdir(folder).catch((cause) => {
    throw new FerruleError('invalid_usage', 'The console is not built. Run "npm run build".', { at: folder, cause })
  })
  const assets = new Map<string, Asset>()
  for (const name of names) {
    const type = `${TYPES[extname(name)] ?? 'text/plain'}; charset=utf-8`
    assets.set(name === 'index.html' ? '/' : `/${name}`, { type, bytes: await readFile(join(folder, name)) })
  }
  return assets
}
