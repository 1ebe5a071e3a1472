import { unescape as percentDecode } from 'node:querystring'
import { isWildcard } from './request/argument.ts'

/** A segment's literal pieces; a variable stands between each two. */
type Segment = string[]

/** A path template, as a router would match it. */
interface RoutePattern {
  segments: Segment[]
  /** The place of a `{key+}`, or of the wildcard after the segments. Infinity when nothing spans segments. */
  spanAt: number
}

/** Servers differ in how they read case, doubled slashes and `;parameters`, so none of those tells routes apart. */
function split(path: string): string[] {
  return path
    .toLowerCase()
    .split(/[/\\]/)
    .map((segment) => segment.replace(/;.*/s, ''))
    .filter(Boolean)
}

/** The segments of a request's path, for a server that decodes it before it routes. */
export function segmentsSent(path: string): string[] {
  return split(percentDecode(path.replace(/\?.*/s, '')))
}

export function patternOf(template: string): RoutePattern {
  const texts = split(template.replace(/[?#].*/s, '').replace(/\/\*$/, ''))
  const spanAt = isWildcard(template) ? texts.length : texts.findIndex((text) => text.includes('+}'))
  const segments = texts.map((text) => text.split(/\{[^}]*\}/).map((piece) => percentDecode(piece)))
  return { segments, spanAt: spanAt < 0 ? Infinity : spanAt }
}

function fits([first = '', ...others]: Segment, text: string): boolean {
  if (others.length === 0 || !text.startsWith(first)) return text === first
  let end = first.length
  for (const piece of others.slice(0, -1)) {
    const start = text.indexOf(piece, end + 1)
    if (start < 0) return false
    end = start + piece.length
  }
  const last = others.at(-1) as string
  return text.endsWith(last) && text.length - last.length > end
}

export function matches({ segments, spanAt }: RoutePattern, sent: string[]): boolean {
  const extra = sent.length - segments.length
  if (extra < 0 || (extra > 0 && spanAt === Infinity)) return false
  return segments.every((segment, at) => fits(segment, sent[at > spanAt ? at + extra : at] as string))
}

/** Whether the routes agree up to the first variable of `own`. Past it, a slash in the value can shift the rest. */
export function startsAlike({ segments, spanAt }: RoutePattern, own: RoutePattern): boolean {
  const variable = own.segments.findIndex((segment) => segment.length > 1)
  const start = own.segments.slice(0, Math.min(variable < 0 ? Infinity : variable, spanAt, segments.length))
  return start.every(([text = ''], at) => fits(segments[at] as Segment, text))
}

/** Routers go from left to right and prefer the literal: `/birds/mine` before `/birds/{id}`. */
export function isMoreSpecific({ segments: rival }: RoutePattern, { segments: own }: RoutePattern): boolean {
  const literalness = (segment: Segment): number => (segment.length === 1 ? Infinity : segment.join('').length)
  const index = own.findIndex((segment, at) => literalness(segment) !== literalness(rival[at] ?? segment))
  return index >= 0 && literalness(rival[index] as Segment) > literalness(own[index] as Segment)
}
