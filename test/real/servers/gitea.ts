import { execFile, execFileSync } from 'node:child_process'
import { chmodSync, chownSync, copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { freePorts, Service } from './service.ts'

const NOBODY = 65534

const settings = (folder: string, port: number): string => `
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[repository]
DISABLE_MIGRATIONS = true
[cron.update_checker]
ENABLED = false
`

export interface Gitea {
  url: string
  token: string
  stop(): Promise<void>
}

/** The `gitea` on PATH with one user, offline and on loopback. */
export async function startGitea(user: string, isAdmin = false): Promise<Gitea> {
  const service = new Service()
  const { folder } = service
  const [port = 0] = await freePorts(1)
  const url = `http://127.0.0.1:${port}`
  const config = service.write('app.ini', settings(folder, port))

  // Gitea refuses to run as root, and another user may be unable to reach the place where it is installed.
  const binary = join(folder, 'gitea')
  copyFileSync(execFileSync('which', ['gitea'], { encoding: 'utf8' }).trim(), binary)
  chmodSync(binary, 0o755)
  const owner = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined
  if (owner) for (const path of [folder, config]) chownSync(path, owner.uid, owner.gid)

  async function outputOf(command: string): Promise<string> {
    const options = { ...owner, cwd: folder, env: { PATH: process.env.PATH, HOME: folder } }
    return (await promisify(execFile)(binary, [...command.split(' '), '--config', config], options)).stdout.trim()
  }

  await outputOf('migrate')
  await outputOf(
    `admin user create --username ${user} --email ${user}@example.com --admin=${isAdmin} --random-password --must-change-password=false`,
  )
  const token = await outputOf(`admin user generate-access-token --username ${user} --scopes all --raw`)
  service.spawn(binary, ['web', '--config', config], {}, owner)
  await service.waitUntilReady(() => fetch(`${url}/api/healthz`))
  return { url, token, stop: service.stop }
}
