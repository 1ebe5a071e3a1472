import { arrayOf, isObject, type JsonObject, objectOf } from '../../../json/value.ts'
import { isMappedReference } from './links.ts'
import { atPointer } from './pointer.ts'

/** How many keys of a path lead to a named schema, or 0 if it is not under one. */
function depthOfName([first, second]: readonly string[]): number {
  if (first === 'definitions') return 2
  return first === 'components' && second === 'schemas' ? 3 : 0
}

/** A property may be named "responses" too, but a schema has no statuses for keys. */
function holdsResponses(key: string, value: unknown): boolean {
  return key === 'responses' && Object.keys(objectOf(value)).every((status) => /^([1-5]..|default|x-.*)$/.test(status))
}

/** The objects that the operations of a one-file document reach other than through their responses. */
function reachedByRequests(root: JsonObject): Set<unknown> {
  const named = objectOf(root.definitions ?? objectOf(root.components).schemas)
  const reached = new Set<unknown>()
  const follow = (reference: unknown): unknown =>
    typeof reference === 'string' ? atPointer(root, reference) : undefined
  const isSubtypeOf = (parent: unknown, schema: unknown): boolean =>
    arrayOf(objectOf(schema).allOf).some((part) => follow(objectOf(part).$ref) === parent)

  function subtypesOf(parent: JsonObject): unknown[] {
    const mapped = Object.values(objectOf(objectOf(parent.discriminator).mapping)).map(String)
    const family = new Set<unknown>([parent])
    for (const one of family)
      for (const schema of Object.values(named)) if (isSubtypeOf(one, schema)) family.add(schema)
    return [...family, ...mapped.map((target) => (isMappedReference(target) ? follow(target) : named[target]))]
  }

  // The set grows as it is read, and holds each object once, so cycles close.
  reached.add(root.paths)
  for (const node of reached) {
    if (typeof node !== 'object' || node === null) continue
    const object = node as JsonObject
    const children = Object.entries(object).flatMap(([key, child]) => (holdsResponses(key, child) ? [] : [child]))
    const linked = [follow(object.$ref), ...(object.discriminator ? subtypesOf(object) : [])]
    for (const next of [...children, ...linked]) if (typeof next === 'object') reached.add(next)
  }
  return reached
}

/** Whether a path lies in a named schema of which no request uses any part. */
export function compileUnusedByRequests(root: unknown): (path: readonly string[]) => boolean {
  if (!isObject(root) || !isObject(root.paths)) return () => false
  const reached = reachedByRequests(root)
  const isUsed = (node: unknown): boolean =>
    typeof node === 'object' && node !== null && (reached.has(node) || Object.values(node).some(isUsed))
  return (path) => {
    const depth = depthOfName(path)
    if (depth === 0 || path.length < depth) return false
    return !isUsed(path.slice(0, depth).reduce<unknown>((node, key) => objectOf(node)[key], root))
  }
}
