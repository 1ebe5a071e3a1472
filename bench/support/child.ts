import { type ChildProcess, spawn } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import { closeSync, openSync, readFileSync } from 'node:fs'
import { type AddressInfo, connect, createServer, type Server } from 'node:net'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { scratchFile } from './scratch.ts'

export const LOOPBACK = '127.0.0.1'
export const PATIENCE_MS = 30_000

export interface Child {
  process: ChildProcess
  /** Resolves with the exit code, or null after a signal. */
  exited: Promise<number | null>
  stop(): Promise<void>
}

const running = new Set<Child>()
let latestLog: string | undefined
process.on('exit', () => {
  for (const child of running) child.process.kill('SIGKILL')
})

/** Starts a program in an empty folder. Its output goes to a file, except that `piped` keeps stdin and stdout. */
export function start([program = '', ...args]: string[], { piped = false } = {}): Child {
  const logPath = scratchFile('output.log', '')
  const log = openSync(logPath, 'a')
  const spawned = spawn(program, args, {
    cwd: dirname(logPath),
    // No loader, proxy or other setting of ours may reach a measured process.
    env: { PATH: process.env.PATH },
    stdio: piped ? ['pipe', 'pipe', log] : ['ignore', log, log],
  })
  closeSync(log)
  const child: Child = {
    process: spawned,
    exited: once(spawned, 'exit')
      .then(([code]) => code)
      .finally(() => running.delete(child)),
    async stop(): Promise<void> {
      spawned.kill()
      const force = setTimeout(() => spawned.kill('SIGKILL'), 5000)
      await child.exited
      clearTimeout(force)
    },
  }
  running.add(child)
  latestLog = logPath
  return child
}

/** The last words of the latest child, which often explain a failure. */
export function latestOutput(): string {
  return latestLog ? readFileSync(latestLog).subarray(-1500).toString() : ''
}

export async function stopChildren(): Promise<void> {
  await Promise.all([...running].map((child) => child.stop()))
}

/** Listens on a free loopback port, and returns it. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, LOOPBACK).unref(), 'listening')
  return (server.address() as AddressInfo).port
}

/** Below the ports that the system hands out, so that no other server is given it while ours is starting. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(10_000, 30_000)
    const server = createServer().listen(port, LOOPBACK)
    const isFree = await once(server, 'listening').then(Boolean, () => false)
    await new Promise((resolve) => server.close(resolve))
    if (isFree) return port
  }
}

function accepts(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK)
  return once(socket, 'connect')
    .then(() => true)
    .catch(() => false)
    .finally(() => socket.destroy())
}

/** Starts a server and waits until its port is open. */
export async function startServer(command: string[], port: number): Promise<Child> {
  const child = start(command)
  const deadline = performance.now() + PATIENCE_MS
  while (!(await accepts(port))) {
    if (!running.has(child) || performance.now() > deadline) throw new Error(`No port opened: ${command.join(' ')}`)
    await sleep(2)
  }
  return child
}
