import { unescape as percentDecode } from 'node:querystring'
import { FerruleError } from '../base/error.ts'
import { isUnsafeSegment } from '../base/http.ts'
import type { Route } from '../openapi/operation.ts'
import { isWildcard } from '../request/argument.ts'

/** A segment's literal pieces; a variable stands between each two. */
type Segment = string[]

/** Servers differ in how they read case, doubled slashes and `;parameters`, so none of those tells routes apart. */
function split(path: string): string[] {
  return path
    .toLowerCase()
    .split(/[/\\]/)
    .map((segment) => segment.replace(/;.*/s, ''))
    .filter(Boolean)
}

function segmentsOf({ path }: Route): Segment[] {
  const template = path.replace(/[?#].*/s, '').replace(/\/\*$/, '')
  return split(template).map((segment) => segment.split(/\{[^}]*\}/).map((piece) => percentDecode(piece)))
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

/** Routers go from left to right and prefer the literal: `/birds/mine` before `/birds/{id}`. */
function isMoreSpecific(rival: Segment[], own: Segment[]): boolean {
  const literalness = (segment: Segment): number => (segment.length === 1 ? Infinity : segment.join('').length)
  const index = own.findIndex((segment, at) => literalness(segment) !== literalness(rival[at] ?? segment))
  return index >= 0 && literalness(rival[index] as Segment) > literalness(own[index] as Segment)
}

/** Whether the routes agree up to the first variable of `own`. Past it, a slash in the value can shift the rest. */
function startsAlike(rival: Segment[], own: Segment[]): boolean {
  const variable = own.findIndex((segment) => segment.length > 1)
  const start = variable < 0 ? own : own.slice(0, variable)
  return start.every(([text = ''], at) => !rival[at] || fits(rival[at], text))
}

function refusal(complaint: string): FerruleError {
  return new FerruleError('invalid_arguments', `The path that these arguments make ${complaint} another operation.`)
}

/**
 * Refuses a path that belongs to another operation, so that an argument is no way round `exclude` or scopes. A wildcard
 * yields to every other route; a path variable only to a longer or more specific one for which `isRestricted` holds.
 */
export function compileRouteGuard(
  own: Route,
  routes: readonly Route[],
  isRestricted: (route: Route) => boolean,
): ((path: string) => void) | undefined {
  const isOwnWildcard = isWildcard(own.path)
  if (!isOwnWildcard && !own.path.includes('{')) return undefined
  const guarded = routes.filter(
    (route) => route.path !== own.path && (isOwnWildcard || (route.method === own.method && isRestricted(route))),
  )
  if (guarded.length === 0) return undefined
  const ownSegments = segmentsOf(own)
  const rivals = guarded
    .map((route) => ({ segments: segmentsOf(route), isOpen: /\/\*$|\+\}$/.test(route.path) }))
    .filter(({ segments }) => startsAlike(segments, ownSegments))
    .filter(
      ({ segments, isOpen }) =>
        (isOwnWildcard && !isOpen) || segments.length > ownSegments.length || isMoreSpecific(segments, ownSegments),
    )
  return (path) => {
    const sent = split(percentDecode(path.replace(/\?.*/s, '')))
    // Some proxies decode a slash, and then resolve the dots beside it.
    if (sent.some(isUnsafeSegment)) throw refusal('holds "." or "..", which could lead to')
    const isTaken = rivals.some(
      ({ segments, isOpen }) =>
        (isOpen ? sent.length >= segments.length : sent.length === segments.length) &&
        segments.every((segment, at) => fits(segment, sent[at] as string)),
    )
    if (isTaken) throw refusal('belongs to')
  }
}
