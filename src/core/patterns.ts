import type { ErrorAt } from '../base/error.ts'
import { didYouMean } from '../base/suggest.ts'
import { escapeRegExp } from '../base/text.ts'
import type { Operation } from '../sources/openapi/document/operation.ts'

export interface Selection {
  include?: string[]
  exclude: string[]
  read_only: boolean
}

type Named = [operation: Operation, name: string]

function glob(pattern: string): RegExp {
  return new RegExp(`^${pattern.split(/\*+/).map(escapeRegExp).join('.*')}$`, 's')
}

/** `*` stays within a segment and `**` crosses them; a closing `/**` takes in the path before it too. */
function pathGlob(pattern: string): RegExp {
  const wildcards: Record<string, string> = { '*': '[^/]*', '**': '.*', '/**': '(/.*)?' }
  const pieces = pattern.split(/(\/\*\*(?=\/|$)|\*\*?)/)
  return new RegExp(
    `^${pieces.map((piece, index) => (index % 2 ? wildcards[piece] : escapeRegExp(piece))).join('')}$`,
    's',
  )
}

/** A pattern is a tool name, `tag:…` or `METHOD /path`. */
function compilePattern(pattern: string): (named: Named) => boolean {
  if (pattern.startsWith('tag:')) {
    const tag = glob(pattern.slice('tag:'.length).trim())
    return ([{ tags }]) => tags.some((one) => tag.test(one))
  }
  const [, method, path] = /^(\S+)\s+(\/.*)$/.exec(pattern) ?? []
  if (method && path) {
    const [methods, paths] = [glob(method.toUpperCase()), pathGlob(path)]
    return ([operation]) => methods.test(operation.method) && paths.test(operation.path)
  }
  const names = glob(pattern)
  return ([{ id }, name]) => names.test(name) || id === pattern
}

/** A pattern that matches nothing is an error, since a misspelt `exclude` would expose a tool. */
export function selectOperations(all: readonly Named[], { include, exclude }: Selection, errorAt: ErrorAt): Named[] {
  function matching(key: 'include' | 'exclude', patterns: string[]): Set<Named> {
    const matches = patterns.flatMap((pattern, index) => {
      const matched = all.filter(compilePattern(pattern))
      if (matched.length > 0) return matched
      const known = all.flatMap(([{ method, path, tags }, name]) => [
        name,
        `${method} ${path}`,
        ...tags.map((tag) => `tag:${tag}`),
      ])
      const remedy = didYouMean(pattern, new Set(known)) || ' Run "ferrule tools" to see them.'
      throw errorAt([key, index], `"${pattern}" matches no operation.${remedy}`)
    })
    return new Set(matches)
  }
  const included = include && matching('include', include)
  const excluded = matching('exclude', exclude)
  return all.filter((named) => (included?.has(named) ?? true) && !excluded.has(named))
}
