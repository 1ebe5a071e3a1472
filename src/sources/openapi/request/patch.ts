import { remember } from '../../../base/lazy.ts'
import { essenceOf } from '../../../base/media-type.ts'
import { arrayOf, isObject, type JsonObject, mapValues } from '../../../json/value.ts'
import type { Flattener } from '../schema/flatten.ts'
import { alternativesOf } from '../schema/merge.ts'
import type { Effort } from '../schema/validation/effort.ts'

export const JSON_PATCH = 'json-patch'
export const MERGE_PATCH = 'merge-patch'
export const STRATEGIC_MERGE_PATCH = 'strategic-merge-patch'

/** RFC 6902. */
export const JSON_PATCH_SCHEMA: JsonObject = {
  type: 'array',
  items: {
    type: 'object',
    properties: {
      op: { type: 'string', enum: ['add', 'remove', 'replace', 'move', 'copy', 'test'] },
      path: { type: 'string' },
      from: { type: 'string' },
      value: {},
    },
    required: ['op', 'path'],
  },
}

/** The kind of patch that a media type stands for, such as `merge-patch` or `apply-patch`, if any. */
export function patchKindOf(type: string): string | undefined {
  return /\/([\w.-]+-patch)(\+|$)/.exec(essenceOf(type))?.[1]
}

export function holdsList(value: unknown, effort: Effort): boolean {
  return Array.isArray(value) || (isObject(value) && effort.keysOf(value).some((key) => holdsList(value[key], effort)))
}

/** What a schema asks of a whole resource, and the alternatives, which are written anew. */
const LEFT_OUT = /^(required|dependentRequired|minProperties|if|then|else|oneOf|anyOf|discriminator)$/

/**
 * A merge patch names only the members that change, and null removes one (RFC 7396), though documents mostly give it
 * the resource's own schema. A list is replaced whole, so its items stay as they are.
 */
export function asMergePatch(root: unknown, flattener: Flattener): unknown {
  const patches = new Map<JsonObject, JsonObject>()

  function patchOf(source: unknown): unknown {
    const { core, notes } = flattener.unwrap(source)
    const schema = flattener.flatten(core)
    const hasMembers = schema.properties || schema.required || isObject(schema.additionalProperties)
    if (!hasMembers && alternativesOf(schema).length === 0) return source
    const patch = remember(patches, core, () => ({}))
    return notes ? { ...notes, allOf: [patch] } : patch
  }

  const removable = (member: unknown): JsonObject => ({ allOf: [patchOf(member)], nullable: true })
  const rootPatch = patchOf(root)
  // The map grows as its members are reached, and holds each schema once, so cycles close.
  for (const [core, patch] of patches) {
    const schema = flattener.flatten(core)
    const { properties, additionalProperties, required } = schema
    Object.assign(patch, Object.fromEntries(Object.entries(schema).filter(([keyword]) => !LEFT_OUT.test(keyword))))
    const kept = new Set(arrayOf(required))
    if (isObject(properties)) {
      patch.properties = mapValues(properties, (member, name) => (kept.has(name) ? patchOf(member) : removable(member)))
    }
    if (isObject(additionalProperties)) patch.additionalProperties = removable(additionalProperties)
    const [first, second] = flattener.showSubtypes(core, alternativesOf(schema))
    if (first) patch.anyOf = first.map(patchOf)
    if (second) patch.oneOf = second.map(patchOf)
  }
  return rootPatch
}
