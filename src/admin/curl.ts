import { isUtf8 } from 'node:buffer'
import { shellWord } from '../base/shell.ts'
import type { Preview } from '../core/tool.ts'

/** A terminal would act on these, or change them, when they are pasted. */
const UNPASTABLE = /(?!\n)\p{Cc}/u

function headerOptions({ url, headers, body }: Preview): string[] {
  const isImplied = (name: string): boolean =>
    name === 'host' ? headers.host === new URL(url).host : name === 'content-length' && Boolean(body?.length)
  // To curl, `name;` is an empty header, and `name:` takes away one of its own.
  const own = Object.entries(headers).flatMap(([name, value]) =>
    isImplied(name) ? [] : [value ? `${name}: ${value}` : `${name};`],
  )
  const unwanted = ['accept', ...(body?.length ? ['content-type'] : [])].filter((name) => !(name in headers))
  return [...own, ...unwanted.map((name) => `${name}:`)].map((header) => `-H ${shellWord(header)}`)
}

/** A command for a POSIX shell that sends the same request. */
export function toCurl(request: Preview): string {
  const { method, url, headers, body } = request
  const verb = method === 'HEAD' ? '--head' : `-X ${shellWord(method)}`
  const lines = [`curl --globoff --path-as-is ${verb} ${shellWord(url)}`, ...headerOptions(request)]
  if ('accept-encoding' in headers) lines.push('--compressed')
  if (body?.length && isUtf8(body) && !UNPASTABLE.test(body.toString())) {
    lines.push(`--data-raw ${shellWord(body.toString())}`)
  } else if (body?.length) {
    lines.unshift(`printf %s ${shellWord(body.toString('base64'))} | base64 -d |`)
    lines.push('--data-binary @-')
  }
  return lines.join(' \\\n  ')
}
