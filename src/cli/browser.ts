import { spawn } from 'node:child_process'
import type { Gateway } from '../runtime/gateway.ts'

/** Several writes at once open one tab, which lists them all. */
const PAUSE_MS = 10_000

function openerOf({ platform, env }: NodeJS.Process): string[] {
  if (platform === 'darwin') return ['open']
  if (platform === 'win32') return ['rundll32', 'url.dll,FileProtocolHandler']
  return env.DISPLAY || env.WAYLAND_DISPLAY ? ['xdg-open'] : []
}

/**
 * A desktop client hides the log, and the console's token with it. So where the client cannot ask its user, the waiting
 * call opens in their browser.
 */
export function showApprovalsInBrowser({ services, ports, log }: Gateway): void {
  const [command, ...args] = openerOf(process)
  if (!command) return
  let last = { link: '', at: 0 }
  services.oversight.onLink = (link) => {
    const { hash } = new URL(link)
    if (!hash || link === last.link || Date.now() - last.at < PAUSE_MS) return
    last = { link, at: Date.now() }
    spawn(command, [...args, `${ports.admin?.consoleUrl}${hash.slice(1)}`], { detached: true, stdio: 'ignore' })
      .on('error', () => log.warn('No browser could be opened for a call that waits for approval.'))
      .unref()
  }
}
