import type * as Yaml from 'js-yaml'
import { FerruleError } from './error.ts'
import { lazy, lazyModule, remember } from './lazy.ts'

const yaml = lazyModule<typeof Yaml>('js-yaml')
const MAX_DEPTH = 500

/** `007` and `1.10` stay text, since a number would lose what was written; readers convert where they need one. */
function keepingSpelling(tag: Yaml.ScalarTagDefinition<number>): Yaml.ScalarTagDefinition<number> {
  return yaml().defineScalarTag<number>(tag.tagName, {
    ...tag,
    resolve: (source, isExplicit, name) => {
      const number = tag.resolve(source, isExplicit, name)
      return isExplicit || String(number) === source ? number : yaml().NOT_RESOLVED
    },
  })
}

const schema = lazy(() => {
  const { CORE_SCHEMA, mergeTag, intCoreTag, floatCoreTag } = yaml()
  return CORE_SCHEMA.withTags(mergeTag, keepingSpelling(intCoreTag), keepingSpelling(floatCoreTag))
})

/** The size that a value would have with its aliases written out; infinite if one contains itself. */
function expandedSize(value: unknown, sizes: Map<object, number>): number {
  if (typeof value !== 'object' || value === null) return String(value).length + 1
  return remember(sizes, value, () => {
    sizes.set(value, Infinity)
    const keys = Array.isArray(value) ? 0 : Object.keys(value).join().length
    return Object.values(value).reduce<number>((sum, child) => sum + expandedSize(child, sizes), keys + 1)
  })
}

/** What comes along with pasted text, and which the parser's own message does not name. */
const PASTED: [sign: RegExp, remedy: string][] = [
  [/^\s*```/, 'Remove the Markdown fence around it.'],
  [/^\s*\/[/*]/, 'Remove the comment at its top: JSON has none, and those of YAML start with #.'],
  [/(^ *|:)\u00a0/m, 'Replace its non-breaking spaces with plain ones.'],
]

const UNQUOTED = /[\s[{,]([*!]|\$\{)/
const QUOTE_IT = 'Put quotes round a value that starts with * or !, or holds ${.'

/** Parses YAML 1.2 with merge keys. Errors name the line but quote nothing, since the line may hold a secret. */
export function parseYaml(text: string, name: string, maxSize: number): unknown {
  const { load, YAMLException } = yaml()
  let value: unknown
  try {
    value = load(text, { schema: schema(), maxDepth: MAX_DEPTH, maxTotalMergeKeys: Math.max(text.length, 10_000) })
  } catch (cause) {
    if (!(cause instanceof YAMLException)) throw cause
    const at = cause.mark ? `${name}:${cause.mark.line + 1}` : name
    const line = text.split('\n')[cause.mark?.line ?? -1] ?? ''
    const remedy = PASTED.find(([sign]) => sign.test(text))?.[1] ?? (UNQUOTED.test(line) ? QUOTE_IT : '')
    // The name of an unknown alias or tag is often a password that lacks its quotes.
    const reason = cause.reason.replace(/(alias|tag)\b.*/s, '$1')
    throw new FerruleError('invalid_document', `Not valid YAML: ${reason}. ${remedy}`.trimEnd(), { at })
  }
  if (/(^|[\s[{,])&[^\s,]/.test(text) && expandedSize(value, new Map()) > maxSize) {
    const message = 'Its YAML aliases contain themselves, or expand past max_document_size. Use $ref instead.'
    throw new FerruleError('limit_exceeded', message, { at: name })
  }
  return value
}

export type KeyPath = readonly PropertyKey[]

interface Outline {
  offset: number
  children?: Map<string, Outline>
}

function outlineOf(text: string): Outline {
  const { parseEvents, getScalarValue, EVENT_ID } = yaml()
  const events = parseEvents(text, { maxDepth: MAX_DEPTH })
  let next = 1
  function read(): Outline & { text?: string } {
    const event = events[next++]
    if (event?.type === EVENT_ID.SCALAR) return { offset: event.valueStart, text: getScalarValue(text, event) }
    if (event?.type === EVENT_ID.ALIAS) return { offset: event.anchorStart }
    if (event?.type !== EVENT_ID.MAPPING && event?.type !== EVENT_ID.SEQUENCE) return { offset: 0 }
    const children = new Map<string, Outline>()
    while (events[next]?.type !== EVENT_ID.POP) {
      const first = read()
      if (event.type === EVENT_ID.SEQUENCE) children.set(String(children.size), first)
      else children.set(first.text ?? '', { offset: first.offset, children: read().children })
    }
    next += 1
    return { offset: event.start, children }
  }
  return read()
}

function countBelow(sorted: number[], limit: number): number {
  let [low, high] = [0, sorted.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if ((sorted[middle] as number) < limit) low = middle + 1
    else high = middle
  }
  return low
}

/** Gives the line of a key in YAML or JSON text, or that of its nearest ancestor that is written there. */
export function lineFinder(text: string): (path: KeyPath) => number {
  const root = outlineOf(text)
  const lineEnds = Array.from(text.matchAll(/\r\n?|\n/g), (match) => match.index)
  return (path) => {
    let node = root
    for (const key of path) {
      const child = node.children?.get(String(key))
      if (!child) break
      node = child
    }
    return countBelow(lineEnds, node.offset) + 1
  }
}
