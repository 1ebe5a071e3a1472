import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const START_TIMEOUT_MS = 120_000

/** Distinct loopback ports, free a moment ago. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'))
  await Promise.all(servers.map((server) => once(server, 'listening')))
  const ports = servers.map((server) => (server.address() as AddressInfo).port)
  await Promise.all(servers.map((server) => once(server.close(), 'close')))
  return ports
}

/** The processes of one real service, with a scratch folder as their home. It needs no test runner. */
export class Service {
  readonly folder: string = mkdtempSync(join(tmpdir(), 'ferrule-'))
  readonly #children: { child: ChildProcess; closed: Promise<unknown> }[] = []
  #output = ''
  #hasExited = false

  /** Gives the file's path. */
  write(name: string, content: string): string {
    const path = join(this.folder, name)
    writeFileSync(path, content)
    return path
  }

  /** Starts a program from PATH. It sees nothing else of the environment, so none of the user's own settings. */
  spawn(command: string, args: string[], env: NodeJS.ProcessEnv = {}, owner?: { uid: number; gid: number }): void {
    const child = spawn(command, args, {
      ...owner,
      cwd: this.folder,
      env: { PATH: process.env.PATH, HOME: this.folder, ...env },
    })
    const record = (text: unknown): void => {
      this.#output = `${this.#output}${text}`.slice(-4000)
    }
    child.stdout.on('data', record)
    child.stderr.on('data', record)
    child.on('error', record)
    const closed = new Promise((resolve) => child.on('close', resolve)).then(() => {
      this.#hasExited = true
    })
    this.#children.push({ child, closed })
  }

  /** Polls until `probe` gets a 2xx. If a process exits or time runs out, stops the service and throws its output. */
  async waitUntilReady(probe: () => Promise<{ ok: boolean }>): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS
    while (!(await probe().catch(() => undefined))?.ok) {
      if (this.#hasExited || Date.now() > deadline) {
        await this.stop()
        throw new Error(`The service did not start:\n${this.#output}`)
      }
      await sleep(200)
    }
  }

  readonly stop = async (): Promise<void> => {
    for (const { child } of this.#children) child.kill('SIGKILL')
    await Promise.all(this.#children.map(({ closed }) => closed))
    rmSync(this.folder, { recursive: true, force: true })
  }
}
