import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const root = mkdtempSync(join(tmpdir(), 'ferrule-bench-'))
process.on('exit', () => rmSync(root, { recursive: true, force: true }))

/** An empty folder that lasts until this process exits. */
export function scratchFolder(): string {
  return mkdtempSync(join(root, 'run-'))
}

/** Writes a file in a folder of its own, and returns its path. */
export function scratchFile(name: string, content: string): string {
  const path = join(scratchFolder(), name)
  writeFileSync(path, content)
  return path
}
