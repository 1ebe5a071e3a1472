import { isUtf8 } from 'node:buffer'
import { shellWord } from '../../base/shell.ts'
import type { Preview } from '../../core/tool.ts'

/** A terminal would act on these, or change them, when they are pasted. */
const UNPASTABLE = /(?!\n)\p{Cc}/u

/** Linux refuses an argument of 128 KiB. The shell's own `printf` is no program, so it has no such limit. */
const LONGEST_ARGUMENT = 100_000

/** A header has one byte for each character, and a terminal would paste two for `é`. */
function headerWord(header: string): string {
  if (/^[ -~]*$/.test(header)) return shellWord(header)
  const format = header.replace(/[^ -~]|[%\\]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`)
  return `"$(printf -- ${shellWord(format)})"`
}

function headerOptions({ url, headers, body }: Preview): string[] {
  const isImplied = (name: string): boolean =>
    name === 'host' ? headers.host === new URL(url).host : name === 'content-length' && Boolean(body?.length)
  // To curl, `name;` is an empty header, and `name:` takes away one of its own.
  const own = Object.entries(headers).flatMap(([name, value]) =>
    isImplied(name) ? [] : [value ? `${name}: ${value}` : `${name};`],
  )
  const unwanted = ['accept', ...(body?.length ? ['content-type'] : [])].filter((name) => !(name in headers))
  return [...own, ...unwanted.map((name) => `${name}:`)].map((header) => `-H ${headerWord(header)}`)
}

/** A command for a POSIX shell that sends the same request. */
export function toCurl(request: Preview): string {
  const { method, url, headers, body } = request
  const verb = method === 'HEAD' ? '--head' : `-X ${shellWord(method)}`
  const lines = [`curl --globoff --path-as-is ${verb} ${shellWord(url)}`, ...headerOptions(request)]
  if ('accept-encoding' in headers) lines.push('--compressed')
  if (!body?.length) return lines.join(' \\\n  ')
  const text = isUtf8(body) && !UNPASTABLE.test(body.toString()) ? shellWord(body.toString()) : undefined
  if (text && body.length <= LONGEST_ARGUMENT) lines.push(`--data-raw ${text}`)
  else {
    lines.unshift(`printf %s ${text ?? `${shellWord(body.toString('base64'))} | base64 -d`} |`)
    // Past 1 MiB curl would add an Expect header.
    lines.push('-H expect:', '--data-binary @-')
  }
  return lines.join(' \\\n  ')
}
