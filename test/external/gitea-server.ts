import { execFileSync } from 'node:child_process'
import { chmodSync, chownSync, copyFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { expect } from 'vitest'
import { listen } from '../support/backend.ts'
import { scratch } from '../support/files.ts'
import { launch } from '../support/process.ts'

const NOBODY = 65534

const settings = (folder: string, port: number) => `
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

/** The `gitea` on PATH with one user, offline and on loopback until the test ends. */
export async function startGitea(user: string, isAdmin = false) {
  const { folder, write } = scratch()
  const { port, url, stop } = await listen(createServer())
  const config = write('app.ini', settings(folder, port))

  // Gitea refuses to run as root, and another user may be unable to reach the place where it is installed.
  const binary = join(folder, 'gitea')
  copyFileSync(execFileSync('which', ['gitea'], { encoding: 'utf8' }).trim(), binary)
  chmodSync(binary, 0o755)
  const owner = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined
  if (owner) for (const path of [folder, config]) chownSync(path, owner.uid, owner.gid)

  const gitea = (command: string) =>
    launch(binary, [...command.split(' '), '--config', config], { ...owner, cwd: folder, env: { HOME: folder } })
  async function outputOf(command: string) {
    const running = gitea(command)
    const code = await running.closed
    expect(code, running.stdout + running.stderr).toBe(0)
    return running.stdout.trim()
  }

  await outputOf('migrate')
  await outputOf(
    `admin user create --username ${user} --email ${user}@example.com --admin=${isAdmin} --random-password --must-change-password=false`,
  )
  const token = await outputOf(`admin user generate-access-token --username ${user} --scopes all --raw`)
  await stop()
  await gitea('web').waitFor(/Starting new Web server/)
  await expect.poll(async () => (await fetch(`${url}/api/healthz`)).status).toBe(200)
  return { url, token }
}
