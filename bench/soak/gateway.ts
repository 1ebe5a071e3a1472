import { existsSync, readdirSync, readFileSync, readlinkSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { type Child, freePort, PATIENCE_MS, startServer } from '../support/child.ts'
import { scratchFile, scratchFolder } from '../support/scratch.ts'
import { type BackendUrls, configOf, documentOf } from './config.ts'

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** Loaded into the gateway: on a signal it collects the garbage and writes down what is left. */
const PROBE = `process.on('SIGUSR2', () => {
  gc()
  setTimeout(() => {
    gc()
    fs.writeFileSync(__filename + '.tmp', JSON.stringify(process.memoryUsage()))
    fs.renameSync(__filename + '.tmp', __filename + '.json')
  }, 100)
})
const fs = require('node:fs')`

export interface Gateway {
  child: Child
  port: number
  /** How many times its config and its document have changed. */
  edition: number
  reload(): void
  memory(): Promise<NodeJS.MemoryUsage>
  sockets(): number
  children(): number
}

/** Whether the condition came to hold in time. */
export async function comesTrue(condition: () => boolean | Promise<boolean>): Promise<boolean> {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(50)) {
    if (await condition()) return true
  }
  return false
}

function isSocket(descriptor: string): boolean {
  try {
    return readlinkSync(descriptor).startsWith('socket:')
  } catch {
    // It was closed after its folder was listed.
    return false
  }
}

/** The real process, with its log on and its heap capped. */
export async function startGateway(urls: BackendUrls): Promise<Gateway> {
  const [folder, probe, port] = [scratchFolder(), scratchFile('probe.cjs', PROBE), await freePort()]
  const save = (edition: number): void => {
    const files = { 'items.json': documentOf(edition), 'ferrule.json': configOf(urls, edition) }
    for (const [name, value] of Object.entries(files)) {
      // Every fifth config is broken, and must change nothing.
      const isBroken = name === 'ferrule.json' && edition % 5 === 4
      writeFileSync(join(folder, 'next'), JSON.stringify(value).slice(isBroken ? 1 : 0))
      renameSync(join(folder, 'next'), join(folder, name))
    }
  }
  save(0)
  const node = [process.execPath, '--max-old-space-size=128', '--expose-gc', '--require', probe]
  const serve = [CLI, 'serve', '--config', join(folder, 'ferrule.json'), '--port', `${port}`]
  const child = await startServer([...node, ...serve], port)
  const descriptors = `/proc/${child.process.pid}/fd`
  const gateway: Gateway = {
    child,
    port,
    edition: 0,
    reload: () => save(++gateway.edition),
    async memory(): Promise<NodeJS.MemoryUsage> {
      rmSync(`${probe}.json`, { force: true })
      child.process.kill('SIGUSR2')
      await comesTrue(() => existsSync(`${probe}.json`))
      return JSON.parse(readFileSync(`${probe}.json`, 'utf8'))
    },
    children: () =>
      readFileSync(`/proc/${child.process.pid}/task/${child.process.pid}/children`, 'utf8').match(/\d+/g)?.length ?? 0,
    sockets: () => readdirSync(descriptors).filter((name) => isSocket(join(descriptors, name))).length,
  }
  return gateway
}
