import { FerruleError } from '../../../base/error.ts'
import { lazy } from '../../../base/lazy.ts'
import { parseYaml } from '../../../base/yaml.ts'
import { type Entry, lineCounter, NO_BREAK_SPACE, type Outline, outlineOf, walk } from '../../../base/yaml-outline.ts'
import { hasFarReferences, NAME_MAPS } from './links.ts'
import { compileUnusedByRequests } from './request-schemas.ts'

/** Keywords under which nothing has a say in what is sent. Some extensions do, or say what an overlay hides. */
const INERT =
  /^(description|summary|title|examples?|externalDocs|info|responses|callbacks|webhooks|x-(?!ms-|nullable|discriminator-|kubernetes-|internal).*)$/

/** A no-break space between two words is common in prose, and not worth a second pass. */
const SPACE_AT_EDGE = /\u00a0(?:(?<![^\s:,[{]\u00a0)|(?![^\s:,\]}]))/

/** Whether the keys under this path are names, which may be spelt like any keyword. */
function holdsNames(path: readonly string[]): boolean {
  return path.reduce(
    (isName, key) => !isName && (NAME_MAPS.test(key) || /^(securitySchemes|variables)$/.test(key)),
    false,
  )
}

function isInert(path: readonly string[]): boolean {
  return path.some((key, index) => INERT.test(key) && !holdsNames(path.slice(0, index)))
}

/** Whether two values for this path could make different requests. */
function differInEffect(first: Outline | undefined, second: Outline | undefined, path: readonly string[]): boolean {
  if (isInert(path)) return false
  if (!first?.children || !second?.children) return !first || !second || first.text !== second.text
  const keys = new Set([...first.children.keys(), ...second.children.keys()])
  return [...keys].some((key) =>
    differInEffect(first.children?.get(key)?.value, second.children?.get(key)?.value, [...path, key]),
  )
}

/**
 * Parses a document's YAML. A repeated key and a stray no-break space are let through where they change no request,
 * and refused where they might.
 */
export function parseYamlDocument(text: string, name: string, maxSize: number): { value: unknown; warnings: string[] } {
  let value: unknown
  try {
    value = parseYaml(text, name, maxSize)
    if (!SPACE_AT_EDGE.test(text)) return { value, warnings: [] }
  } catch {
    value = parseYaml(text, name, maxSize, { allowsRepeatedKeys: true })
  }
  const lineOf = lineCounter(text)
  const warnings: string[] = []
  // Another file may use any schema of this one.
  const isUnused = lazy(() => compileUnusedByRequests(hasFarReferences(text) ? undefined : value))
  function examine({ offset, value, earlier, noBreakSpaceAt }: Entry, path: readonly string[]): void {
    if (noBreakSpaceAt !== undefined && !isInert(path)) {
      throw new FerruleError('invalid_document', NO_BREAK_SPACE, { at: `${name}:${lineOf(noBreakSpaceAt)}` })
    }
    if (!earlier) return
    const [first, second] = [lineOf(earlier.offset), lineOf(offset)]
    const repeat = `The key "${path.at(-1)}" is repeated, on ${first === second ? 'line' : `lines ${first} and`} ${second}`
    if (differInEffect(earlier.value, value, path) && !isUnused()(path)) {
      const message = `${repeat}, with values that make different requests. Merge them, or remove one.`
      throw new FerruleError('invalid_document', message, { at: `${name}:${second}` })
    }
    warnings.push(`${repeat}. The last is used; remove the other.`)
  }
  walk(outlineOf(text), examine)
  return { value, warnings }
}
