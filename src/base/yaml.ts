import type * as Yaml from 'js-yaml'
import { FerruleError } from './error.ts'
import { lazy, lazyModule, remember } from './lazy.ts'
import { lineCounter, MAX_YAML_DEPTH, NO_BREAK_SPACE, outlineOf, walk } from './yaml-outline.ts'

const yaml = lazyModule<typeof Yaml>('js-yaml')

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
]

/** One in a line's indentation, or beside the colon of its key. */
const SPACE_AT_KEY = /^(?: *-(?= ))* *(\u00a0|[^\s:]+(:\u00a0|\u00a0:))/
const UNQUOTED = /[\s[{,]([*!]|\$\{)/
const QUOTE_IT = 'Put quotes round a value that starts with * or !, or holds ${.'

/** Parses YAML 1.2 with merge keys. Errors name the line but quote nothing, since the line may hold a secret. */
export function parseYaml(text: string, name: string, maxSize: number, { allowsRepeatedKeys = false } = {}): unknown {
  const { load, YAMLException } = yaml()
  let value: unknown
  try {
    value = load(text, {
      schema: schema(),
      json: allowsRepeatedKeys,
      maxDepth: MAX_YAML_DEPTH,
      maxTotalMergeKeys: Math.max(text.length, 10_000),
    })
  } catch (cause) {
    if (!(cause instanceof YAMLException)) throw cause
    // The parser stumbles at such a space, or within the next few lines.
    const upToFault = text.split('\n', (cause.mark?.line ?? -1) + 1)
    const space = upToFault.findLastIndex((line) => SPACE_AT_KEY.test(line))
    if (space >= Math.max(0, upToFault.length - 5))
      throw new FerruleError('invalid_document', NO_BREAK_SPACE, { at: `${name}:${space + 1}` })
    const at = cause.mark ? `${name}:${cause.mark.line + 1}` : name
    const line = upToFault.at(-1) ?? ''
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

/** Gives the line of a key in YAML or JSON text, or that of its nearest ancestor that is written there. */
export function lineFinder(text: string): (path: KeyPath) => number {
  const root = outlineOf(text)
  const lineOf = lineCounter(text)
  return (path) => {
    let entry = { offset: root.offset, value: root }
    for (const key of path) {
      const child = entry.value.children?.get(String(key))
      if (!child) break
      entry = child
    }
    return lineOf(entry.offset)
  }
}

/** The lines that have a no-break space where a plain one was probably meant. */
export function linesWithNoBreakSpaces(text: string): number[] {
  const offsets: number[] = []
  walk(outlineOf(text), ({ noBreakSpaceAt }) => noBreakSpaceAt === undefined || offsets.push(noBreakSpaceAt))
  return offsets.map(lineCounter(text))
}
