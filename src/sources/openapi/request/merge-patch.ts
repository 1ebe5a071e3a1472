import { remember } from '../../../base/lazy.ts'
import { arrayOf, isObject, type JsonObject, mapValues } from '../../../json/value.ts'
import type { Flattener } from '../schema/flatten.ts'

export const MERGE_PATCH_TYPE = 'application/merge-patch+json'

/** In a merge patch null removes a member (RFC 7396), though documents mostly give it the resource's own schema. */
export function admittingRemovals(root: unknown, flattener: Flattener): unknown {
  const patches = new Map<JsonObject, JsonObject>()

  function patchOf(source: unknown): unknown {
    const schema = flattener.flatten(source)
    const hasMembers = isObject(schema.properties) || isObject(schema.additionalProperties)
    // A copy would not be found by its subtypes.
    return hasMembers && !schema.discriminator ? remember(patches, schema, () => ({ ...schema })) : source
  }

  const removable = (member: unknown): JsonObject => ({ allOf: [patchOf(member)], nullable: true })
  const rootPatch = patchOf(root)
  // The map grows as its members are reached, and holds each schema once, so cycles close.
  for (const [{ properties, additionalProperties, required }, patch] of patches) {
    const kept = new Set(arrayOf(required))
    if (isObject(properties)) {
      patch.properties = mapValues(properties, (member, name) => (kept.has(name) ? patchOf(member) : removable(member)))
    }
    if (isObject(additionalProperties)) patch.additionalProperties = removable(additionalProperties)
  }
  return rootPatch
}
