import { JSONPathEnvironment, type JSONPathQuery, type JSONValue } from 'json-p3'
import { FerruleError, messageOf } from '../../../base/error.ts'
import { defineValue, isObject, type JsonObject, objectOf, ownValue } from '../../../json/value.ts'
import { type Diagnostic, MAX_DEPTH } from './diagnostics.ts'
import { type DocumentFile, nameOf } from './file.ts'

interface Match {
  value: unknown
  parent: JsonObject | unknown[] | undefined
  key: string | number
}

const jsonPath = new JSONPathEnvironment({ maxRecursionDepth: MAX_DEPTH })

/**
 * Overlay 1.0's example selects the operations that list a trait with `.*.get[?@.x-oai-traits.paged]`, which in JSONPath
 * matches nothing. It is read as Overlay 1.1 corrected it.
 */
function withTraitsCorrected(expression: string): string {
  const example = /\.\*\.(get|put|post|delete|patch|head|options|trace)\[\?\(?@\.x-oai-traits\.([\w-]+)\)?\]$/
  return expression.replace(example, "[?@.$1['x-oai-traits'][?@ == '$2']].$1")
}

function compile(expression: string): JSONPathQuery {
  try {
    return jsonPath.compile(withTraitsCorrected(expression))
  } catch (error) {
    const remedy = "Write a name with signs in it as ['/birds']."
    throw new Error(`"${expression}" is not JSONPath (RFC 9535): ${messageOf(error)}. ${remedy}`)
  }
}

function select(root: unknown, expression: string): Match[] {
  const { nodes } = compile(expression).query(root as JSONValue)
  return nodes.map(({ value, location }) => {
    const key = location.at(-1)
    const parent = location.slice(0, -1).reduce((node, step) => (node as JsonObject)[step], root) as Match['parent']
    return { value, parent: key === undefined ? undefined : parent, key: key ?? '' }
  })
}

/** Objects merge, arrays grow, and anything else is replaced (Overlay 1.1, Action Object). */
function merge(target: unknown, update: unknown): unknown {
  if (Array.isArray(target)) target.push(...[structuredClone(update)].flat())
  else if (isObject(target) && isObject(update)) {
    for (const [key, value] of Object.entries(update)) defineValue(target, key, merge(ownValue(target, key), value))
  } else return structuredClone(update)
  return target
}

function remove(matches: Match[]): void {
  const items = new Set<unknown[]>()
  for (const { parent, key } of matches) {
    if (parent) Reflect.deleteProperty(parent, key)
    if (Array.isArray(parent)) items.add(parent)
  }
  // Holes are closed last, so that the other matches' indexes hold until then.
  for (const list of items) list.splice(0, list.length, ...list.flat(0))
}

function applyAction(root: unknown, action: JsonObject, warn: (message: string) => void): void {
  if (typeof action.target !== 'string') throw new Error('It has no "target".')
  const matches = select(root, action.target)
  // A removal that misses would leave exposed what it was meant to hide.
  if (matches.length === 0 && action.remove === true) throw new Error(`"${action.target}" matches nothing to remove.`)
  if (action.remove === true) {
    remove(matches)
    return
  }
  const copies = typeof action.copy === 'string' ? select(root, action.copy) : undefined
  if (copies && copies.length !== 1) throw new Error(`"copy" must match one node, but matches ${copies.length}.`)
  const update = copies ? structuredClone(copies[0]?.value) : action.update
  if (update === undefined) throw new Error('It needs "update", "copy" or "remove: true".')
  if (matches.length === 0) warn(`"${action.target}" matches nothing to update. Correct it, or remove the action.`)
  for (const { value, parent, key } of matches) {
    const merged = merge(value, update)
    if (parent) defineValue(parent, key, merged)
  }
}

/** The document with each OpenAPI Overlay applied in turn. */
export function applyOverlays(
  document: DocumentFile,
  overlays: readonly DocumentFile[],
  diagnostics: Diagnostic[],
): DocumentFile {
  // The copy writes YAML aliases out, so that changing one use leaves the others alone.
  const value: unknown = JSON.parse(JSON.stringify(document.value))
  for (const overlay of overlays) {
    const at = nameOf(overlay.url)
    const { actions } = objectOf(overlay.value)
    if (!Array.isArray(actions)) {
      throw new FerruleError('invalid_document', 'An overlay needs a list of "actions".', { at })
    }
    for (const [index, action] of actions.entries()) {
      try {
        applyAction(value, objectOf(action), (message) => {
          diagnostics.push({ severity: 'warning', message: `Action ${index + 1} of ${at}: ${message}`, nodes: [] })
        })
      } catch (cause) {
        throw new FerruleError('invalid_document', `Action ${index + 1}: ${messageOf(cause)}`, { at, cause })
      }
    }
  }
  return { ...document, value, hasFarReferences: [document, ...overlays].some((file) => file.hasFarReferences) }
}
