import { randomUUID } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { freePorts, Service } from './service.ts'

/** The `jupyter-server` on PATH, serving the empty folder `root`. */
export async function startJupyter() {
  const service = new Service()
  const [port] = await freePorts(1)
  const url = `http://127.0.0.1:${port}`
  const token = randomUUID()
  const root = join(service.folder, 'root')
  mkdirSync(root)
  service.spawn('jupyter-server', [
    '--no-browser',
    '--allow-root',
    '--ip=127.0.0.1',
    `--port=${port}`,
    '--ServerApp.port_retries=0',
    `--ServerApp.root_dir=${root}`,
    `--IdentityProvider.token=${token}`,
  ])
  await service.waitUntilReady(() => fetch(`${url}/api/`))
  return { url, token, root, stop: service.stop }
}
