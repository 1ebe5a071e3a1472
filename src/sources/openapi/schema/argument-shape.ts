import { lazy, remember } from '../../../base/lazy.ts'
import type { ArgumentShape } from '../../../core/rules.ts'
import { arrayOf, isObject, objectOf } from '../../../json/value.ts'
import { flagOf } from '../document/dialect.ts'
import type { Flattener } from './flatten.ts'

const UNKNOWN: ArgumentShape = { names: new Set(), isSecret: false, member: () => UNKNOWN, item: () => UNKNOWN }

/** The shape of a value that may fit any of these schemas. Each part is worked out when it is first reached. */
export function argumentShapeOf(roots: unknown[], flattener: Flattener): ArgumentShape {
  // A schema may hold itself, and must then give the same shape, or deep arguments would grow the tree for ever.
  const shapes = new Map<string, ArgumentShape>()
  const ids = new Map<unknown, number>()

  function shapeOf(given: unknown[]): ArgumentShape {
    const schemas = [...new Set(given.filter(isObject))]
    if (schemas.length === 0) return UNKNOWN
    const key = schemas.map((schema) => remember(ids, schema, () => ids.size)).join()
    return remember(shapes, key, () => compile(schemas))
  }

  function compile(schemas: unknown[]): ArgumentShape {
    const variants = schemas.flatMap((schema) => flattener.variantsOf(schema))
    const declared = new Map<string, unknown[]>()
    for (const [name, schema] of variants.flatMap(({ properties }) => Object.entries(objectOf(properties)))) {
      remember(declared, name, (): unknown[] => []).push(schema)
    }
    const members = new Map(Array.from(declared, ([name, all]) => [name, lazy(() => shapeOf(all))]))
    const other = lazy(() =>
      shapeOf(variants.flatMap((one) => [one.additionalProperties, ...Object.values(objectOf(one.patternProperties))])),
    )
    return {
      names: new Set(declared.keys()),
      isSecret: variants.some(({ writeOnly, format }) => flagOf(writeOnly) === true || format === 'password'),
      member: (name) => (members.get(name) ?? other)(),
      item: lazy(() => shapeOf(variants.flatMap((one) => [one.items, ...arrayOf(one.prefixItems)].flat()))),
    }
  }
  return shapeOf(roots)
}
