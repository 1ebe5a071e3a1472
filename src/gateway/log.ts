import { styleText } from 'node:util'
import pino from 'pino'
import type { Log } from '../base/log.ts'
import { printable } from '../base/text.ts'
import type { CallRecord } from '../mcp/telemetry.ts'

export interface GatewayLog extends Log {
  call(call: CallRecord): void
  /** An `info` line that is written at any level. */
  announce: Log['info']
  setLevel(level: pino.LevelWithSilent): void
  close(): void
}

/** Lines are written in batches, since a write for each call would cost a fifth of the call. */
const BATCHING = { sync: false, minLength: 8192, periodicFlush: 50 }
/** Past this backlog lines are dropped, so that a reader who has stopped cannot fill the memory. */
const MAX_BACKLOG = 16 * 2 ** 20

const COLOURS = { info: 'green', warn: 'yellow', error: 'red' } as const

function readable(line: string): string {
  const { time, level, msg, server, consumer, subject, tool, outcome, status, ms, stack } = JSON.parse(line)
  const clock = styleText('dim', new Date(time).toTimeString().slice(0, 8))
  if (msg !== 'call') {
    const text = [msg, ...(stack?.split('\n') ?? [])].map(printable).join('\n')
    return `${clock} ${styleText(COLOURS[level as keyof typeof COLOURS], level.padEnd(5))} ${text}\n`
  }
  const what = printable([consumer ?? subject, server, tool, status].filter(Boolean).join(' '))
  return `${clock} ${styleText(outcome === 'ok' ? 'green' : 'red', outcome.padEnd(5))} ${what} ${styleText('dim', `${ms} ms`)}\n`
}

/** JSON lines, or on a terminal readable ones. */
export function createLog(output: NodeJS.WriteStream & { fd: number }): GatewayLog {
  const batches = output.isTTY ? undefined : pino.destination({ ...BATCHING, dest: output.fd, maxLength: MAX_BACKLOG })
  const options = { base: null, formatters: { level: (level: string) => ({ level }) } }
  const destination = batches ?? { write: (line: string) => output.write(readable(line)) }
  const logger = pino(options, destination)
  const atOnce =
    (level: keyof Log, writer = logger): Log['info'] =>
    (message, fields = {}) => {
      writer[level](fields, '%s', message)
      batches?.flush()
    }
  return {
    info: atOnce('info'),
    warn: atOnce('warn'),
    error: atOnce('error'),
    announce: atOnce('info', pino(options, destination)),
    call: ({ server, caller, tool, outcome, status, milliseconds }) => {
      const consumer = caller?.kind === 'consumer' ? caller.name : undefined
      const subject = caller?.kind === 'subject' ? caller.name : undefined
      logger.info({ consumer, subject, server, tool, outcome, status, ms: Math.round(milliseconds * 10) / 10 }, 'call')
    },
    setLevel: (level) => {
      logger.level = level
    },
    close: () => {
      logger.level = 'silent'
      batches?.end()
    },
  }
}
