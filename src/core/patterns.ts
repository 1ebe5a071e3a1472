import { didYouMean } from '../base/suggest.ts'
import { escapeRegExp } from '../base/text.ts'
import type { SourceTool } from './source.ts'

/** A pattern, or a name in a server's config, that matches nothing. */
export interface Unmatched {
  text: string
  /** The keys that lead to it, from the server. */
  path: readonly PropertyKey[]
  /** False where it cannot be meant for a tool that a source lists for each caller. */
  mayBePersonal?: boolean
  /** Looks for near misses, which takes time. */
  explain(): string
}

export function glob(pattern: string): RegExp {
  return new RegExp(`^${pattern.split(/\*+/).map(escapeRegExp).join('.*')}$`, 's')
}

/** `*` stays within a segment and `**` crosses them; a closing `/**` takes in the path before it too. */
export function pathGlob(pattern: string): RegExp {
  const wildcards: Record<string, string> = { '*': '[^/]*', '**': '.*', '/**': '(/.*)?' }
  const pieces = pattern.split(/(\/\*\*(?=\/|$)|\*\*?)/)
  return new RegExp(
    `^${pieces.map((piece, index) => (index % 2 ? wildcards[piece] : escapeRegExp(piece))).join('')}$`,
    's',
  )
}

/** A pattern is a tool name, `tag:…` or `METHOD /path`. */
export function compilePattern(pattern: string): (tool: SourceTool) => boolean {
  if (pattern.startsWith('tag:')) {
    const tag = glob(pattern.slice('tag:'.length).trim())
    return ({ tags }) => tags.some((one) => tag.test(one))
  }
  const [, method, path] = /^(\S+)\s+(\/.*)$/.exec(pattern) ?? []
  if (method && path) {
    const [methods, paths] = [glob(method.toUpperCase()), pathGlob(path)]
    return ({ route }) => route !== undefined && methods.test(route.method) && paths.test(route.path)
  }
  const names = glob(pattern)
  return ({ id, name }) => names.test(name) || id === pattern
}

/** For a pattern that restricts: a name also matches the tools that were numbered to tell them from it. */
export function compileRestriction(pattern: string): (tool: SourceTool) => boolean {
  const matches = compilePattern(pattern)
  return (tool) => matches(tool) || (tool.sharedName !== undefined && matches({ ...tool, name: tool.sharedName }))
}

/** The message for a pattern that matches none of the tools. */
export function explainUnmatched(pattern: string, tools: readonly SourceTool[]): string {
  const known = tools.flatMap(({ name, route, tags }) => [
    name,
    ...(route ? [`${route.method} ${route.path}`] : []),
    ...tags.map((tag) => `tag:${tag}`),
  ])
  const remedy = didYouMean(pattern, new Set(known)) || ' Run "ferrule tools" to see them.'
  return `"${pattern}" matches no operation.${remedy}`
}
