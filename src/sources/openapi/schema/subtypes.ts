import { lazy, remember } from '../../../base/lazy.ts'
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../../json/value.ts'
import { isMappedReference } from '../document/links.ts'
import { toReference } from '../document/pointer.ts'
import type { Flattener } from './flatten.ts'

/** Gives the choices that a discriminator implies, as schemas, so that an agent sees each subtype and its tag. */
export type ShowSubtypes = (core: JsonObject, choices: unknown[][]) => unknown[][]

interface Subtype {
  reference: unknown
  tags: string[]
}

export function subtypeFinder(flattener: Flattener): ShowSubtypes {
  const { references, version } = flattener.description
  const home = version.startsWith('2') ? ['definitions'] : ['components', 'schemas']
  const named = (name: string): JsonObject => ({ $ref: toReference([...home, name]) })

  const heirs = lazy(() => {
    const byParent = new Map<JsonObject, string[]>()
    for (const name of Object.keys(objectOf(references.peek({ $ref: toReference(home) })))) {
      const schema = references.peek(named(name))
      if (arrayOf(objectOf(schema).allOf).length === 0) continue
      for (const parent of flattener.partsOf(schema)) {
        if (parent.discriminator && parent !== schema) remember(byParent, parent, () => []).push(name)
      }
    }
    return byParent
  })

  /** Each subtype with the tags that select it: those of the mapping, or else its own name. */
  function taggedSubtypes(core: JsonObject, mapping: JsonObject, names: string[]): Map<JsonObject, Subtype> {
    const subtypes = new Map<JsonObject, Subtype>()
    for (const [tag, target] of Object.entries(mapping)) {
      const reference = isMappedReference(String(target)) ? { $ref: target } : named(String(target))
      if (references.peek(reference) === undefined) {
        flattener.warn('A discriminator maps a value to a schema that is not there. Correct its mapping.', mapping)
        continue
      }
      remember(subtypes, flattener.unwrap(reference).core, (): Subtype => ({ reference, tags: [] })).tags.push(tag)
    }
    for (const name of names) {
      const { core: heir } = flattener.unwrap(named(name))
      const tag = stringOf(heir['x-ms-discriminator-value'] ?? heir['x-discriminator-value']) ?? name
      if (!subtypes.has(heir)) subtypes.set(heir, { reference: named(name), tags: [tag] })
    }
    subtypes.delete(core)
    return subtypes
  }

  return (core, choices) => {
    const { discriminator } = flattener.flatten(core)
    const property = stringOf(discriminator) ?? stringOf(objectOf(discriminator).propertyName)
    if (property === undefined) return choices
    const mapping = objectOf(objectOf(discriminator).mapping)
    const subtypes = taggedSubtypes(core, mapping, choices.length > 0 ? [] : (heirs().get(core) ?? []))
    const titled = (schema: unknown): unknown => {
      const { core: subtype, name } = flattener.unwrap(schema)
      const tag = flattener.flatten(objectOf(flattener.flatten(subtype).properties)[property])
      // A schema's name is its tag only by default, and would mislead beside values that the subtype itself lists.
      const isImplied = name !== undefined && tag.const === undefined && tag.enum === undefined
      const tags = subtypes.get(subtype)?.tags ?? (isImplied ? [name] : [])
      return tags.length > 0 ? { allOf: [schema], title: `${property}: ${tags.join(' or ')}` } : schema
    }
    if (choices.length > 0) return choices.map((choice) => choice.map(titled))
    if (subtypes.size === 0) return []
    const known = Array.from(subtypes.values(), ({ reference }) => titled(reference))
    // The parent itself, and subtypes that the document does not know of, stay valid.
    return [[...known, { title: `any other ${property}` }]]
  }
}
