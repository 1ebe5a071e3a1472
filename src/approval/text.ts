// What approvers and agents read. Whatever came from the agent is made visible, and cannot pass for the gateway's words.
import { isUtf8 } from 'node:buffer'
import { hash } from 'node:crypto'
import { clip, formatSize, plural, unicodeEscape } from '../base/text.ts'
import type { Hold } from '../core/rules.ts'
import type { Preview } from '../core/tool.ts'
import { describeApprover } from '../rules/call-rules.ts'
import { APPROVAL_TTL_MS, type Approval } from './record.ts'

/** The characters of a request that are kept for the page, and that fit a client's form. */
const MOST_KEPT = 256 * 1024
const MOST_IN_FORM = 4000

/** Those that the HTTP client works out, and that tell an approver nothing. */
const ROUTINE_HEADERS = /^(host|content-length|accept|accept-encoding|user-agent)$/

/** Control characters, and those that are invisible or turn the direction of text. */
const HIDDEN = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu

function visible(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(HIDDEN, (char) => char.split('').map(unicodeEscape).join(''))
}

/** Both ends are kept, since padding at either could hide the rest. */
function shortened(text: string, most: number): string {
  if (text.length <= most) return text
  const gap = `\n[${plural(text.length - most, 'character')} of the request are NOT SHOWN here]\n`
  return (text.slice(0, most / 2) + gap + text.slice(-most / 2)).toWellFormed()
}

function bodyText(body: Buffer): string {
  if (isUtf8(body)) return body.toString()
  // A multipart body has fields between its files, and its lines end in CRLF.
  const lines = body.toString().split('\r\n')
  const readable = lines.map((line) => (line.includes('\ufffd') ? '[bytes]' : line)).join('\n')
  return `${readable}\n(${formatSize(body.length)} in all, SHA-256 ${hash('sha256', body)})`
}

/** The request that will be sent, with the gateway's secrets masked. */
export function requestText({ method, url, headers, body }: Preview): string {
  const shown = Object.entries(headers).filter(([name]) => !ROUTINE_HEADERS.test(name))
  const head = [`${method} ${url}`, ...shown.map(([name, value]) => `${name}: ${value}`)].join('\n')
  return visible(shortened(body?.length ? `${head}\n\n${bodyText(body)}` : head, MOST_KEPT))
}

export function describeHold({ rule, when, approver }: Hold): string {
  return `${rule}${when ? ` (${when})` : ''} needs approval by ${describeApprover(approver)}`
}

export function describeRepeat({ lastSentAt, createdAt }: Approval): string | undefined {
  return lastSentAt
    ? `The same request was approved and sent ${Math.round((createdAt - lastSentAt) / 1000)} s before this one.`
    : undefined
}

/** The request is indented, which also makes it a code block in a client that renders Markdown. */
export function formMessage(approval: Approval, request: string, link: string | undefined): string {
  const { requester, tool, api, holds } = approval
  const lines = [
    `Send this request? ${visible(clip(requester.name, 200))} is calling ${tool} of ${api}.`,
    shortened(request, MOST_IN_FORM).replace(/^/gm, '    '),
    request.length > MOST_IN_FORM && link && `The rest of it is at ${link}`,
    describeRepeat(approval),
    `Why you are asked: ${holds.map(describeHold).join('; ')}.`,
  ]
  return lines.filter(Boolean).join('\n\n')
}

export function waitingText(approval: Approval, link: string): string {
  const open = approval.holds.filter(({ by }) => !by)
  const who = [...new Set(open.map(({ approver }) => describeApprover(approver)))].join(' and ')
  const lines = [
    `This call is waiting for approval by ${who}, and nothing was sent.`,
    describeRepeat(approval),
    `Give the user this link, where it can be approved within ${Math.ceil((approval.createdAt + APPROVAL_TTL_MS - Date.now()) / 60_000)} minutes: ${link}`,
    'Once it is approved, make the same call again, with the same arguments.',
  ]
  return lines.filter(Boolean).join('\n')
}
