// A server that runs as a child process, with one message to a line.
import type { ChildProcessWithoutNullStreams, spawn as nodeSpawn } from 'node:child_process'
import type { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { causeCodeOf } from '../../../base/error.ts'
import { lazy, lazyModule } from '../../../base/lazy.ts'
import { LineSplitter } from '../../../transport/lines.ts'
import { type UpstreamFailure, unanswered, unsent } from './failure.ts'
import { pauseReading, Throttle } from './throttle.ts'
import type { MessageLimits, Outgoing, Pending, Receiver, Transport } from './transport.ts'

export interface Command {
  command: string
  args: readonly string[]
  env: Record<string, string>
  cwd: string
}

/** On Windows, `npx` and its kin are batch files, which Node's own `spawn` does not run. */
const crossSpawn = lazyModule<typeof nodeSpawn>('cross-spawn')
const IS_WINDOWS = process.platform === 'win32'

/** What a program needs to find its files and its locale. The rest of the environment may hold the gateway's secrets. */
const INHERITED = IS_WINDOWS
  ? 'APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE'
  : 'HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR TZ USER'

/** How long a child has to exit once its input ends, and again after SIGTERM. */
const GRACE_MS = 1000
const MOST_UNREAD = 32 * 2 ** 20
const LONGEST_LOG_LINE = 8192
/** A log's lines are short, so a byte of it costs this many times what a byte of a message does. */
const LOG_WEIGHT = 16
/** .NET starts its output with one. */
const BYTE_ORDER_MARK = Buffer.from('\ufeff')

const running = new Set<ChildProcessWithoutNullStreams>()

/** A launcher such as `npx` or a shell does not pass signals on, so they go to the whole process group. */
function signal({ pid }: ChildProcessWithoutNullStreams, name: NodeJS.Signals): void {
  if (pid === undefined) return
  if (IS_WINDOWS) crossSpawn()('taskkill', ['/pid', `${pid}`, '/t', '/f'], { stdio: 'ignore' }).on('error', () => {})
  else {
    try {
      process.kill(-pid, name)
    } catch {
      // The group is empty.
    }
  }
}

const killAllAtExit = lazy(() =>
  process.once('exit', () => {
    for (const child of running) signal(child, 'SIGKILL')
  }),
)

function start({ command, args, env, cwd }: Command): ChildProcessWithoutNullStreams {
  const inherited = Object.fromEntries(INHERITED.split(' ').map((name) => [name, process.env[name]]))
  killAllAtExit()
  return crossSpawn()(command, args, { env: { ...inherited, ...env }, cwd, detached: !IS_WINDOWS, windowsHide: true })
}

export class StdioTransport implements Transport {
  readonly kind = 'stdio'
  readonly isStateful = true
  readonly #child: ChildProcessWithoutNullStreams
  readonly #exited: Promise<void>
  #unsent = ''

  /** `logLine` gets each line of the child's stderr. */
  constructor(command: Command, { maxSize }: MessageLimits, receiver: Receiver, logLine: (line: string) => void) {
    const child = start(command)
    this.#child = child
    running.add(child)
    this.#exited = new Promise<UpstreamFailure>((resolve) => {
      child.on('error', (error) => resolve(unsent(`could not be started (${causeCodeOf(error)})`)))
      child.on('exit', (code, name) => {
        signal(child, 'SIGKILL')
        const report = (): void => resolve(unanswered(name ? `was ended by ${name}` : `exited with status ${code}`))
        // What it wrote last is still read, unless a process that left its group keeps the pipes open.
        const timer = setTimeout(report, GRACE_MS)
        child.on('close', () => clearTimeout(timer)).on('close', report)
      })
    }).then((failure) => {
      running.delete(child)
      for (const stream of child.stdio ?? []) stream?.destroy()
      receiver.end(failure)
    })
    // Without a process there may be no pipes either.
    if (child.pid === undefined) return
    child.stdin.on('error', () => {})
    this.#readMessages(child.stdout, maxSize, receiver)
    this.#readLog(child.stderr, logLine)
  }

  #readMessages(stdout: Readable, maxSize: number, receiver: Receiver): void {
    const lines = new LineSplitter({
      keepsNoLine: true,
      maxSize: () => maxSize,
      onLine: (line) =>
        receiver.receive(BYTE_ORDER_MARK.compare(line, 0, Math.min(3, line.length)) === 0 ? line.subarray(3) : line),
      onTooLong: ({ id }) => receiver.receiveTooLarge(id),
    })
    stdout.on('data', (chunk: Buffer) => {
      lines.push(chunk)
      pauseReading(stdout, receiver.pauseAfter(chunk.length))
    })
    stdout.on('end', () => void this.close())
  }

  #readLog(stderr: Readable, logLine: (line: string) => void): void {
    const throttle = new Throttle()
    const lines = new LineSplitter({
      maxSize: () => LONGEST_LOG_LINE,
      onLine: (line) => logLine(line.toString().trimEnd()),
      onTooLong: () => logLine(`(a line of more than ${LONGEST_LOG_LINE} bytes)`),
    })
    stderr.on('data', (chunk: Buffer) => {
      lines.push(chunk)
      throttle.add(0, chunk.length * LOG_WEIGHT)
      pauseReading(stderr, throttle.takePause())
    })
    stderr.on('end', () => lines.endLine())
  }

  request(message: Outgoing, pending: Pending): void {
    if (!this.#write(message)) pending.fail(unsent('is not reading its input'))
  }

  async notify(message: Outgoing): Promise<void> {
    this.#write(message)
  }

  /** The messages of one turn of the event loop go out in one write. */
  #write({ body }: Outgoing): boolean {
    const { stdin, pid } = this.#child
    if (pid === undefined) return true
    if (stdin.writableLength + this.#unsent.length > MOST_UNREAD) return false
    if (this.#unsent === '') process.nextTick(() => this.#flush())
    this.#unsent += `${body}\n`
    return true
  }

  #flush(): void {
    if (this.#unsent) this.#child.stdin.write(this.#unsent, 'latin1')
    this.#unsent = ''
  }

  /** In the order that the specification asks for: the end of its input, SIGTERM, SIGKILL. */
  readonly close = lazy(async (): Promise<void> => {
    const hasExited = (): Promise<boolean> =>
      Promise.race([this.#exited.then(() => true), sleep(GRACE_MS, false, { ref: false })])
    this.#flush()
    this.#child.stdin?.end()
    for (const name of ['SIGTERM', 'SIGKILL'] as const) {
      if (await hasExited()) return
      if (running.has(this.#child)) signal(this.#child, name)
    }
    await this.#exited
  })
}
