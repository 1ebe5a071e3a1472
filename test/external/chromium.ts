import { execFileSync } from 'node:child_process'
import { chromium } from 'playwright-core'
import { onTestFinished } from 'vitest'

const OFFLINE = [
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
]

/** The Chromium on PATH, which reaches only this machine, until the test ends. */
export async function launchChromium() {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim()
  const browser = await chromium.launch({ executablePath, args: [...OFFLINE, '--disable-gpu', '--no-first-run'] })
  onTestFinished(() => browser.close())
  return browser
}
