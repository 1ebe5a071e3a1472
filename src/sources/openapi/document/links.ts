import { type JsonObject, objectOf } from '../../../json/value.ts'
import { MAX_DEPTH } from './diagnostics.ts'
import { atPointer, splitReference } from './pointer.ts'

/** What one file declares and asks for, by absolute URL. */
interface Links {
  /** What `$id`, `$anchor` and `$self` name. */
  identified: Map<string, unknown>
  /** The other files that it refers to. */
  wanted: Set<string>
}

/** Under these keywords stands sample data, where a `$ref` is only a field: SCIM's holds the URL of a user. */
const DATA = /^(example|examples|x-examples?|default|enum|const)$/
/** Under these the keys are names, which may be spelt like any keyword. */
export const NAME_MAPS =
  /^(properties|patternProperties|\$defs|definitions|schemas|responses|parameters|requestBodies)$/

/** Whether a file's text may have a reference that is not a plain pointer into that file. */
export function hasFarReferences(text: string): boolean {
  return /\$(id|anchor|dynamicAnchor)\b|\$ref["']?\s*:\s*["']?[^#"'\s]/.test(text)
}

/** A discriminator's mapping holds references and the bare names of schemas alike. */
export function isMappedReference(target: string): boolean {
  return /[/#]|\.(json|ya?ml)$/.test(target)
}

/**
 * Makes a file's references absolute, so that they can be followed without knowing where they stood. `self` goes in
 * front of those into the file itself, and `base` is where it was found. `isSchemeUri` tells which names in a security
 * requirement are references.
 */
export function absolutize(root: unknown, self: string, base: string, isSchemeUri?: (name: string) => boolean): Links {
  const links: Links = { identified: new Map(), wanted: new Set() }

  function absolute(reference: string, scope: string | undefined): string {
    const [location, fragment] = splitReference(reference)
    if (!location) {
      // Schemas pasted in with an $id often still point into the document around them.
      const isInScope = scope && atPointer(links.identified.get(scope), fragment) !== undefined
      return (isInScope ? scope : self) + reference
    }
    const url = URL.parse(location.replaceAll('\\', '/'), scope ?? base)?.href
    if (url) links.wanted.add(url)
    return url ? `${url}#${fragment}` : reference
  }

  function visit(node: unknown, outerScope: string | undefined, holdsNames: boolean, depth: number): void {
    if (typeof node !== 'object' || node === null || depth > MAX_DEPTH) return
    const object = node as JsonObject
    const id = typeof object.$id === 'string' ? URL.parse(object.$id, outerScope ?? base)?.href : undefined
    const scope = id && !/#./.test(id) ? splitReference(id)[0] : outerScope
    if (scope && scope !== outerScope) links.identified.set(scope, object)
    const anchor = object.$anchor ?? object.$dynamicAnchor
    if (typeof anchor === 'string') links.identified.set(`${scope ?? self}#${anchor}`, object)

    if (typeof object.$ref === 'string') object.$ref = absolute(object.$ref, scope)
    const mapping = objectOf(objectOf(object.discriminator).mapping)
    for (const [tag, target] of Object.entries(mapping)) {
      if (typeof target === 'string' && isMappedReference(target)) mapping[tag] = absolute(target, scope)
    }
    if (isSchemeUri && Array.isArray(object.security)) {
      const linked = ([name, scopes]: [string, unknown]): unknown[] => [
        isSchemeUri(name) ? absolute(name, scope) : name,
        scopes,
      ]
      object.security = object.security.map((one) => Object.fromEntries(Object.entries(objectOf(one)).map(linked)))
    }
    for (const key in object) {
      if (holdsNames || !DATA.test(key)) visit(object[key], scope, !holdsNames && NAME_MAPS.test(key), depth + 1)
    }
  }

  const { $self } = objectOf(root)
  const alias = typeof $self === 'string' && URL.parse($self, base)?.href
  if (alias) links.identified.set(alias, root)
  visit(root, undefined, false, 0)
  return links
}
