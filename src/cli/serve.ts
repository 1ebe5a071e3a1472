import { isatty } from 'node:tty'
import { FerruleError } from '../base/error.ts'
import { type Flags, flagSource } from '../config/flags.ts'
import { Gateway } from '../runtime/gateway.ts'
import { chooseServer } from './inspect.ts'
import { tuneV8 } from './v8.ts'

interface ServeFlags extends Flags {
  stdio?: boolean
  server?: string
}

const LAST_LINES_MS = 2000

/** Lines of the log that nobody reads would keep the process from ending. */
function exitSoon(): void {
  setTimeout(() => process.exit(), LAST_LINES_MS).unref()
}

/** SIGHUP reloads, unless it means that the terminal has closed, which must not leave the gateway running unseen. */
function reloadOnHangUp(gateway: Gateway): void {
  const hadTerminal = isatty(2)
  process.on('SIGHUP', () => {
    if (hadTerminal && !isatty(2)) process.removeAllListeners('SIGHUP').kill(process.pid, 'SIGHUP')
    else gateway.reloader.reload()
  })
}

/** SIGTERM and SIGINT stop gently; a second of either stops at once. */
export function obeySignals(gateway: Gateway, stop: () => unknown): void {
  const onStop = (): void => {
    process.off('SIGTERM', onStop).off('SIGINT', onStop)
    gateway.log.info('Stopping once the calls in flight have finished.')
    gateway.ports.expectsTraffic = true
    stop()
  }
  process.on('SIGTERM', onStop).on('SIGINT', onStop)
  reloadOnHangUp(gateway)
}

export async function serve(document: string | undefined, flags: ServeFlags): Promise<void> {
  if (flags.server && !flags.stdio) {
    throw new FerruleError('invalid_usage', '--server goes with --stdio. HTTP serves every server.')
  }
  tuneV8()
  const gateway = await Gateway.open(flagSource(document, flags), flags.stdio ? process.stderr : process.stdout)
  if (!flags.stdio) {
    obeySignals(gateway, () => gateway.close().then(exitSoon))
    await gateway.listen()
    return
  }
  try {
    const { path } = chooseServer(new Map(Object.entries(gateway.reloader.snapshot.config.servers)), flags.server)
    obeySignals(gateway, () => process.stdin.destroy())
    if (flags.approveWrites) (await import('./browser.ts')).showApprovalsInBrowser(gateway)
    await gateway.serveStdio(path, process.stdin, process.stdout)
  } finally {
    await gateway.close()
    exitSoon()
  }
}
