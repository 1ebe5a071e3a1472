import { type SpawnOptions, spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'

/** The built command. */
export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** Starts a program, and kills it when the test ends. `env` is added to the tests' own. */
export function launch(command: string, args: string[], options: SpawnOptions = {}) {
  const child = spawn(command, args, { ...options, env: { ...process.env, ...options.env }, stdio: 'pipe' })
  const closed = once(child, 'close').then(([code]) => code as number | null)
  const running = { child, closed, stdout: '', stderr: '', waitFor }
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      running[name] += text
      child.emit('output')
    })
  }
  onTestFinished(async () => {
    child.kill('SIGKILL')
    await closed
  })

  /** The first match in its output. Rejects if it exits without one. */
  function waitFor(pattern: RegExp) {
    return new Promise<RegExpExecArray>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(running.stdout) ?? pattern.exec(running.stderr)
        if (match) resolve(match)
        else child.once('output', look)
      }
      look()
      closed.then((code) => reject(new Error(`It exited with ${code}: ${running.stdout}${running.stderr}`)), reject)
    })
  }
  return running
}

/** Runs `ferrule` to its end. */
export async function run(args: string[], { input, ...options }: SpawnOptions & { input?: string | Buffer } = {}) {
  const running = launch(process.execPath, [CLI, ...args], options)
  running.child.stdin.on('error', () => {}).end(input)
  const code = await running.closed
  return { code, stdout: running.stdout, stderr: running.stderr }
}

/** Starts `ferrule serve` or `ferrule demo` on a free port. `url` is its first server's, unless `public_url` is set. */
export async function start(args: string[], options?: SpawnOptions) {
  const running = launch(process.execPath, [CLI, ...args, '--port', '0'], options)
  const [, url = ''] = await running.waitFor(/Serving .* at (http[^"\s]+)/)
  return Object.assign(running, { url, origin: new URL(url).origin })
}
