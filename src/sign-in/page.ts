// The pages that people see. They run no script and load nothing.
import { hash } from 'node:crypto'
import type { ServerResponse } from 'node:http'

/** Markup that is safe to send. */
export class Html {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

type Content = Html | string | number | undefined | false | readonly Content[]

function render(content: Content): string {
  if (content instanceof Html) return content.text
  if (Array.isArray(content)) return content.map(render).join('')
  if (content === undefined || content === false) return ''
  return String(content).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`)
}

/** A template tag that escapes all that is put in, but for other `Html`. */
export function html(strings: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(String.raw({ raw: strings }, ...contents.map(render)))
}

export interface Page {
  title: string
  body: Html
  /** Default: 200. */
  status?: number
}

/** Thrown by a page's handler, to be shown as a page. */
export class PageError extends Error {
  readonly page: Page

  constructor(status: number, title: string, message: string) {
    super(message)
    this.page = { status, title, body: html`<p>${message}</p>` }
  }
}

/** The colours are the console's. */
const STYLE = `
:root { color-scheme: light dark; font: 14px/1.5 Inter, system-ui, sans-serif;
  color: light-dark(#1a2126, #e3e8eb); background: light-dark(#f6f7f7, #0f1214);
  --line: light-dark(#e2e5e7, #293035); --edge: light-dark(#c5cbd0, #414b52); --accent: light-dark(#0f766e, #4fd1bd) }
* { box-sizing: border-box; margin: 0 }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 16px; max-width: 520px; margin: 10vh auto; padding: 28px;
  overflow-wrap: anywhere; border: 1px solid var(--line); border-radius: 8px; background: light-dark(#fff, #171b1e) }
h1 { font-size: 20px; font-weight: 600 }
h2, strong { font-size: inherit; font-weight: 600 }
a { color: var(--accent) }
dt, small, .muted { color: light-dark(#5d6972, #95a1aa) }
.bad { color: light-dark(#bb2d2d, #f68b86) }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 6px 16px }
pre { padding: 12px; white-space: pre-wrap; border-radius: 6px; background: light-dark(#eef0f1, #232a2e) }
ul { padding: 0; list-style: none }
li { display: flex; align-items: center; justify-content: space-between; gap: 16px; padding: 8px 0; border-top: 1px solid var(--line) }
form { display: flex; flex-wrap: wrap; flex-shrink: 0; gap: 8px }
label { display: grid; gap: 4px; width: 100% }
input, button { padding: 6px 14px; font: inherit; color: inherit; background: none; border: 1px solid var(--edge); border-radius: 6px }
button { cursor: pointer }
button.primary { color: light-dark(#fff, #06221e); background: var(--accent); border-color: var(--accent) }`

/** There is no `form-action`, since browsers would hold the redirect to a provider to it. */
export const PAGE_HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': `default-src 'none'; style-src 'sha256-${hash('sha256', STYLE, 'base64')}'; base-uri 'none'; frame-ancestors 'none'`,
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
}

export function renderPage({ title, body }: Page): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Ferrule</title>
<style>${new Html(STYLE)}</style>
<main><h1>${title}</h1>${body}</main>
</html>`.text
}

export function sendPage(response: ServerResponse, page: Page): void {
  response.writeHead(page.status ?? 200, PAGE_HEADERS).end(renderPage(page))
}

export function redirect(response: ServerResponse, location: string): void {
  response.writeHead(303, { location, 'cache-control': 'no-store' }).end()
}

/** A form that posts to its own page, with the token that `Browsers.readForm` asks for. */
export function form(csrf: string, fields: Html): Html {
  return html`<form method="post"><input type="hidden" name="csrf" value="${csrf}">${fields}</form>`
}
