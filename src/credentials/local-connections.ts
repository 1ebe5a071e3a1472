// The operator's own connections, which `ferrule login` makes.
import { randomBytes } from 'node:crypto'
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { remember } from '../base/lazy.ts'
import { createStore } from '../store/open.ts'
import { Connections } from './connections.ts'

const opened = new Map<string, Connections>()

export function userFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || process.env.APPDATA || join(homedir(), '.config'), 'ferrule')
}

/** Returns nothing, and writes nothing, if nobody has logged in here. */
export function localConnections(): Connections | undefined {
  const folder = userFolder()
  if (!opened.has(folder) && !existsSync(join(folder, 'secret'))) return undefined
  return remember(opened, folder, () => {
    const secret = readFileSync(join(folder, 'secret'), 'utf8').trim()
    return new Connections(createStore({ store: { path: join(folder, 'ferrule.db'), secret } }))
  })
}

export function createLocalConnections(): Connections {
  const [path, draft] = [join(userFolder(), 'secret'), join(userFolder(), `secret.${process.pid}`)]
  if (!existsSync(path)) {
    mkdirSync(userFolder(), { recursive: true, mode: 0o700 })
    // A link appears whole or not at all, and never replaces a secret that is in use.
    writeFileSync(draft, randomBytes(32).toString('base64url'), { mode: 0o600, flush: true })
    try {
      linkSync(draft, path)
    } finally {
      rmSync(draft)
    }
  }
  return localConnections() as Connections
}
