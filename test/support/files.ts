import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'

/** A folder that lasts until the test ends. `write` takes text, bytes or a JSON value, and gives the file's path. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'ferrule-')))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  function write(name: string, content: unknown) {
    const path = join(folder, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content))
    return path
  }
  return { folder, write }
}
