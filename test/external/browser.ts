import type { Locator } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'
import { launchChromium } from './chromium.ts'

export const shows = (locator: Locator, wanted: string | RegExp) =>
  expect.poll(() => locator.innerText()).toMatch(wanted)

/** Opens a link in the Chromium on PATH. The test fails if the page throws, breaks its policy or leaves its origin. */
export async function openConsole(link: string) {
  const browser = await launchChromium()
  const faults: string[] = []
  onTestFinished(() => expect(faults).toEqual([]))
  const context = await browser.newContext({
    viewport: { width: 1440, height: 900 },
    permissions: ['clipboard-read', 'clipboard-write'],
  })
  const page = await context.newPage()
  page.on('pageerror', (error) => faults.push(error.message))
  page.on('console', (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()))
  const isOwn = (url: string) => url.startsWith('data:') || new URL(url).origin === new URL(link).origin
  page.on('request', (request) => isOwn(request.url()) || faults.push(request.url()))
  await page.goto(link)
  return {
    page,
    button: (name: string) => page.getByRole('button', { name, exact: true }),
    card: (name: string) => page.getByRole('region', { name }),
    field: (name: string) => page.getByLabel(name, { exact: true }),
    health: page.locator('.health'),
    follow: (name: string) => page.getByRole('link', { name }).first().click(),
    clipboard: () => page.evaluate('navigator.clipboard.readText()') as Promise<string>,
  }
}
