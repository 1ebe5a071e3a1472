export type CallerField = 'name' | 'subject' | 'email'

/** Text with places for headers of the caller's request, which are named in lower case, and for who the caller is. */
export type Template = readonly (string | { header: string } | { caller: CallerField })[]

export function isConstant(template: Template): template is readonly string[] {
  return template.every((part) => typeof part === 'string')
}

export function headersIn(template: Template): string[] {
  return template.flatMap((part) => (typeof part === 'object' && 'header' in part ? [part.header] : []))
}

function withSampleValue(before: string, part: Template[number]): string {
  if (typeof part === 'string') return before + part
  if (before === '') return 'http://host'
  return before + (before.endsWith('[') ? '::1' : /:\d*$/.test(before) ? '1' : 'x')
}

/** A URL that the template could give, with a fitting value for each header. */
export function sampleUrl(template: Template): string {
  return template.reduce<string>(withSampleValue, '')
}

export type UrlPart = 'whole' | 'host' | 'path'

/** The part of a URL in which a variable stands, given what comes before it; nothing where none may stand. */
export function urlPartAfter(before: Template): UrlPart | undefined {
  if (before.length === 0) return 'whole'
  const text = sampleUrl(before)
  if (/^https?:\/\/[^/?#]*$/i.test(text)) return 'host'
  return /^https?:\/\/[^/?#]+\/[^?#]*$/i.test(text) ? 'path' : undefined
}
