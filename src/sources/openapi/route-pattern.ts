import { unescape as percentDecode } from 'node:querystring'
import type { Route } from './document/operation.ts'
import { isWildcard } from './request/argument.ts'

/** A segment's literal pieces; a variable stands between each two. */
type Segment = string[]

/** A path template, as a router would match it. */
interface RoutePattern {
  segments: Segment[]
  /** The place of the first variable that spans segments, or of the wildcard after them. Infinity without either. */
  spanAt: number
  /** The place of the last. */
  spanEnd: number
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

export function patternOf({ path, spanning = [] }: Route): RoutePattern {
  const marked = spanning.reduce((template, name) => template.replaceAll(`{${name}}`, `{${name}+}`), path)
  const texts = split(marked.replace(/[?#].*/s, '').replace(/\/\*$/, ''))
  const spans = texts.flatMap((text, at) => (text.includes('+}') ? [at] : []))
  if (isWildcard(path)) spans.push(texts.length)
  const segments = texts.map((text) => text.split(/\{[^}]*\}/).map((piece) => percentDecode(piece)))
  return { segments, spanAt: spans[0] ?? Infinity, spanEnd: spans.at(-1) ?? Infinity }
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

/** Several segments as one, with slashes among its literal pieces. */
function joined(segments: Segment[]): Segment {
  return segments.reduce((all, [first, ...rest]) => [...all.slice(0, -1), `${all.at(-1)}/${first}`, ...rest])
}

export function matches(pattern: RoutePattern, sent: string[]): boolean {
  const { segments, spanAt, spanEnd } = pattern
  const extra = sent.length - segments.length
  if (extra < 0 || (extra > 0 && spanAt === Infinity)) return false
  const fitsAround = segments.every(
    (segment, at) => (at >= spanAt && at <= spanEnd) || fits(segment, sent[at > spanEnd ? at + extra : at] as string),
  )
  if (!fitsAround || spanAt >= segments.length) return fitsAround
  const span = joined(segments.slice(spanAt, spanEnd + 1))
  const text = sent.slice(spanAt, spanEnd + extra + 1).join('/')
  // A wildcard takes any rest, or none.
  return fits(span, text) || (spanEnd === segments.length && fits(joined([span, ['', '']]), text))
}

/** Whether the route ends in a wildcard, or in a variable that spans segments. */
export function isCatchAll({ segments, spanEnd }: RoutePattern): boolean {
  return spanEnd === segments.length || (spanEnd === segments.length - 1 && segments[spanEnd]?.at(-1) === '')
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
