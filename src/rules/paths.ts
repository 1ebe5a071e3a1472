// A `METHOD /path` pattern names operations, but a wildcard or a path variable can make the same path from another.
import { glob, pathGlob } from '../core/patterns.ts'
import type { Route } from '../core/source.ts'
import { segmentsSent } from '../sources/openapi/route-pattern.ts'

export interface PathPattern {
  /** Whether some arguments might take this route to a path that matches. It errs towards yes. */
  isReachableFrom(route: Route): boolean
  matches(method: string, sentPath: string): boolean
}

function isVariable(segment: string): boolean {
  return /[*{]/.test(segment)
}

/** Returns nothing for another kind of pattern, and for one with a `{variable}`, which names a documented route. */
export function compilePathPattern(pattern: string): PathPattern | undefined {
  const [, methods, path] = /^(\S+)\s+(\/[^{]*)$/.exec(pattern) ?? []
  if (!methods || !path || pattern.startsWith('tag:')) return undefined
  const segments = segmentsSent(path)
  const [isMethod, isPath] = [glob(methods.toUpperCase()), pathGlob(`/${segments.join('/')}`)]
  return {
    isReachableFrom(route) {
      const own = segmentsSent(route.path)
      const firstOpen = own.findIndex((segment, at) => isVariable(segment) || isVariable(segments[at] ?? ''))
      const isAlike = own.slice(0, firstOpen).every((segment, at) => segment === segments[at])
      return own.some(isVariable) && isAlike && isMethod.test(route.method)
    },
    matches: (method, sentPath) => isMethod.test(method) && isPath.test(`/${segmentsSent(sentPath).join('/')}`),
  }
}
