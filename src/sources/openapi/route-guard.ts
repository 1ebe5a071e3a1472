import { FerruleError } from '../../base/error.ts'
import { isUnsafeSegment } from '../../base/http.ts'
import type { Route } from './document/operation.ts'
import { isWildcard } from './request/argument.ts'
import { isCatchAll, isMoreSpecific, matches, patternOf, segmentsSent, startsAlike } from './route-pattern.ts'

/** `isCutShort` says that the path lacks its last segment. */
export type CheckRoute = (path: string, isCutShort: boolean) => void

function refusal(complaint: string): FerruleError {
  return new FerruleError('invalid_arguments', `The path that these arguments make ${complaint}.`)
}

/**
 * Refuses a path that belongs to another operation, so that an argument is no way round `exclude` or scopes. A wildcard
 * yields to every route but a wider catch-all; a path variable only to a longer or more specific one for which
 * `isRestricted` holds.
 */
export function compileRouteGuard(
  own: Route,
  routes: readonly Route[],
  isRestricted: (route: Route) => boolean,
): CheckRoute | undefined {
  const isOwnWildcard = isWildcard(own.path)
  if (!isOwnWildcard && !own.path.includes('{')) return undefined
  const guarded = routes.filter(
    (route) => route.path !== own.path && (isOwnWildcard || (route.method === own.method && isRestricted(route))),
  )
  if (guarded.length === 0) return undefined
  const mine = patternOf(own)
  const patterns = guarded.map(patternOf)
  const rivals = patterns.filter((rival) => {
    const isNarrower = rival.segments.length > mine.segments.length || isMoreSpecific(rival, mine)
    return (isNarrower || (isOwnWildcard && !isCatchAll(rival))) && startsAlike(rival, mine)
  })
  return (path, isCutShort) => {
    const sent = segmentsSent(path)
    // Some proxies decode a slash, and then resolve the dots beside it.
    if (sent.some(isUnsafeSegment)) throw refusal('holds "." or "..", which could lead to another operation')
    // Without its last segment the path is no longer this operation's own, so it yields to every guarded route.
    const others = isCutShort && !isOwnWildcard ? patterns : rivals
    if (others.some((rival) => matches(rival, sent))) throw refusal('belongs to another operation')
  }
}
