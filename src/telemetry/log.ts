import { Console } from 'node:console'
import { styleText } from 'node:util'
import type { Log } from '../base/log.ts'
import { printable } from '../base/text.ts'
import type { CallRecord } from '../core/telemetry.ts'

const LEVELS = ['info', 'warn', 'error', 'silent'] as const
const COLOURS = { info: 'green', warn: 'yellow', error: 'red' } as const

/** The lines of calls are written in batches, since a write for each would cost a fifth of the call. */
const BATCH_MS = 50
/** Past this backlog lines are dropped, so that a reader who has stopped cannot fill the memory. */
const MAX_BACKLOG = 16 * 2 ** 20

interface Entry
  extends Partial<Record<'consumer' | 'subject' | 'server' | 'api' | 'tool' | 'outcome' | 'reason' | 'stack', string>> {
  level: keyof Log
  time: number
  msg: string
  status?: number
  ms?: number
}

function readable({
  time,
  level,
  msg,
  server,
  consumer,
  subject,
  tool,
  outcome,
  reason,
  status,
  ms,
  stack,
}: Entry): string {
  const clock = styleText('dim', new Date(time).toTimeString().slice(0, 8))
  if (outcome === undefined) {
    const text = [msg, ...(stack?.split('\n') ?? [])].map(printable).join('\n')
    return `${clock} ${styleText(COLOURS[level], level.padEnd(5))} ${text}`
  }
  const what = printable(
    [consumer ?? subject, server, tool, status, reason !== outcome && reason].filter(Boolean).join(' '),
  )
  return `${clock} ${styleText(outcome === 'ok' ? 'green' : 'red', outcome.padEnd(5))} ${what} ${styleText('dim', `${ms} ms`)}`
}

/** JSON lines, or on a terminal readable ones. */
export class GatewayLog implements Log {
  level: (typeof LEVELS)[number] = 'info'
  readonly #output: NodeJS.WriteStream
  /** Unlike the bare stream, it lets the gateway outlive the reader of its log. */
  readonly #console: Console
  readonly #format: (entry: Entry) => string
  #entries: Entry[] = []

  constructor(output: NodeJS.WriteStream) {
    this.#output = output
    this.#console = new Console(output)
    this.#format = output.isTTY ? readable : JSON.stringify
  }

  info(message: string, fields?: object): void {
    this.#atOnce('info', message, fields)
  }

  warn(message: string, fields?: object): void {
    this.#atOnce('warn', message, fields)
  }

  error(message: string, fields?: object): void {
    this.#atOnce('error', message, fields)
  }

  call({ server, caller, api, tool, outcome, reason, status, milliseconds }: CallRecord): void {
    if (this.level !== 'info') return
    if (this.#entries.length === 0) setTimeout(() => this.#flush(), BATCH_MS)
    const consumer = caller?.kind === 'consumer' ? caller.name : undefined
    const subject = caller?.subject
    const ms = Math.round(milliseconds * 10) / 10
    this.#entries.push({
      level: 'info',
      time: Date.now(),
      consumer,
      subject,
      server,
      api,
      tool,
      outcome,
      reason,
      status,
      ms,
      msg: 'call',
    })
  }

  #atOnce(level: keyof Log, msg: string, fields?: object): void {
    if (LEVELS.indexOf(level) >= LEVELS.indexOf(this.level)) this.announce(msg, fields, level)
  }

  /** Writes a line whatever the log's level. */
  announce(msg: string, fields?: object, level: keyof Log = 'info'): void {
    this.#entries.push({ level, time: Date.now(), ...fields, msg })
    this.#flush()
  }

  #flush(): void {
    if (this.#entries.length > 0 && this.#output.writableLength < MAX_BACKLOG) {
      this.#console.log(this.#entries.map((entry) => this.#format(entry)).join('\n'))
    }
    this.#entries = []
  }

  close(): void {
    this.#flush()
    this.level = 'silent'
  }
}
