import { lazy, remember } from '../../../base/lazy.ts'
import { arrayOf, defineValue, isObject, type JsonObject, objectOf } from '../../../json/value.ts'
import { sharingVerdicts } from '../schema/reference-keyword.ts'
import { isCompound } from '../schema/types.ts'
import type { Validator } from '../schema/validator.ts'

/** Gives the value itself when there is nothing to mend, else a mended copy. */
type Repair = (value: unknown) => unknown

/** Leaves out, at any depth, each null in an optional property that does not admit null. */
export function compileRepair(validator: Validator): Repair {
  const repairs = new Map<string, Repair>()

  function repairAt(path: string[]): Repair {
    return remember(repairs, JSON.stringify(path), () => {
      const schema = objectOf(path.reduce<unknown>((node, key) => (node as JsonObject)[key], validator.schema))
      const steps = lazy(() => stepsOf(schema, path))
      return (value) => (isCompound(value) ? steps().reduce((mended, step) => step(mended), value) : value)
    })
  }

  function inObject(schema: JsonObject, path: string[]): Repair {
    const required = new Set(arrayOf(schema.required))
    const member = (at: string[]): { repair: Repair; admitsNull: () => boolean } => ({
      repair: repairAt(at),
      admitsNull: lazy(() => validator.at(at)(null)),
    })
    const members = new Map(
      Object.keys(objectOf(schema.properties)).map((key) => [key, member([...path, 'properties', key])]),
    )
    const other = isObject(schema.additionalProperties) ? member([...path, 'additionalProperties']) : undefined
    return (value) => {
      if (!isObject(value)) return value
      const copy: JsonObject = {}
      let isChanged = false
      for (const key of Object.keys(value)) {
        const given = value[key]
        const known = typeof given === 'object' ? (members.get(key) ?? other) : undefined
        const isDropped = known && given === null && !required.has(key) && !known.admitsNull()
        const mended = known ? known.repair(given) : given
        if (!isDropped) defineValue(copy, key, mended)
        isChanged ||= isDropped === true || mended !== given
      }
      return isChanged ? copy : value
    }
  }

  function inArray(repair: Repair): Repair {
    return (value) => {
      if (!Array.isArray(value)) return value
      const copy = value.map(repair)
      return copy.some((item, index) => item !== value[index]) ? copy : value
    }
  }

  /** A value that fits some alternative is left whole; otherwise the first that it can be made to fit wins. */
  function inChoice(paths: string[][]): Repair {
    const alternatives = paths.map((path) => ({ repair: repairAt(path), accepts: lazy(() => validator.at(path)) }))
    const choose: Repair = (value) => {
      if (alternatives.some(({ accepts }) => accepts()(value))) return value
      for (const { repair, accepts } of alternatives) {
        const mended = repair(value)
        if (mended !== value && accepts()(mended)) return mended
      }
      return value
    }
    // Recursive alternatives come to the same value again and again.
    const chosen = new WeakMap<object, unknown>()
    return (value) => remember(chosen, value as object, () => choose(value))
  }

  function stepsOf(schema: JsonObject, path: string[]): Repair[] {
    const listed = (keyword: string): string[][] =>
      arrayOf(schema[keyword]).map((_, index) => [...path, keyword, String(index)])
    const steps = listed('allOf').map(repairAt)
    if (typeof schema.$ref === 'string') steps.push(repairAt(schema.$ref.split('/').slice(1)))
    if (schema.properties || isObject(schema.additionalProperties)) steps.push(inObject(schema, path))
    if (schema.items) steps.push(inArray(repairAt([...path, 'items'])))
    if (schema.anyOf) steps.push(inChoice(listed('anyOf')))
    return steps
  }

  const repair = repairAt([])
  return (value) => sharingVerdicts(() => repair(value))
}

/** Puts the long numbers of the body as it came back into its mended form, which was made from rounded ones. */
export function withExactNumbers(mended: unknown, exact: unknown): unknown {
  if (Array.isArray(mended)) return mended.map((item, index) => withExactNumbers(item, arrayOf(exact)[index]))
  if (!isObject(mended)) return exact
  const copy: JsonObject = {}
  for (const key of Object.keys(mended)) defineValue(copy, key, withExactNumbers(mended[key], objectOf(exact)[key]))
  return copy
}
