/** Text with places for headers of the caller's request, which are named in lower case. */
export type Template = readonly (string | { header: string })[]

export function isConstant(template: Template): template is readonly string[] {
  return template.every((part) => typeof part === 'string')
}

export function headersIn(template: Template): string[] {
  return template.flatMap((part) => (typeof part === 'string' ? [] : [part.header]))
}

export type UrlPart = 'whole' | 'host' | 'path'

/** The part of a URL in which a variable stands, given what comes before it; nothing where none may stand. */
export function urlPartAfter(before: Template): UrlPart | undefined {
  if (before.length === 0) return 'whole'
  const standIn = (index: number): string => (index === 0 ? 'http://host' : 'x')
  const text = before.map((part, index) => (typeof part === 'string' ? part : standIn(index))).join('')
  if (/^https?:\/\/[^/?#]*$/i.test(text)) return 'host'
  return /^https?:\/\/[^/?#]+\/[^?#]*$/i.test(text) ? 'path' : undefined
}
