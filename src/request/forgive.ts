import { ExactNumber, isObject, mapValues, parseJson, parseNumber } from '../base/json.ts'
import { remember } from '../base/lazy.ts'
import type { Flattener } from '../schema/flatten.ts'
import { alternativesOf } from '../schema/merge.ts'
import { likelyTypes } from '../schema/types.ts'

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/

/** Reads a value the one way that fits its schema, when it does not fit as it came. `isDeep` looks inside it too. */
export type Forgive = (value: unknown, isDeep: boolean) => unknown

interface Options {
  flattener: Flattener
  maxDepth: number
  /** A parameter travels as text, so `"5"` and `5` are the same to the backend. In a JSON body they are not. */
  isText: boolean
}

/** The types that a schema admits; none when it, or one of its alternatives, admits any. */
function admittedTypes(flattener: Flattener, schema: unknown): Set<string> {
  const [own, ...others] = flattener.variantsOf(schema)
  const ownTypes = own ? likelyTypes(own) : []
  if (ownTypes.length > 0) return new Set(ownTypes)
  const leaves = others.filter((other) => alternativesOf(other).length === 0).map(likelyTypes)
  return new Set(leaves.some((types) => types.length === 0) ? [] : leaves.flat())
}

function fromText(text: string, types: Set<string>, { maxDepth, isText }: Options): unknown {
  if ((types.has('object') && /^\s*\{/.test(text)) || (types.has('array') && /^\s*\[/.test(text))) {
    try {
      return parseJson(Buffer.from(text), maxDepth)
    } catch {
      return text
    }
  }
  if ((types.has('integer') || types.has('number')) && JSON_NUMBER.test(text)) {
    const number = parseNumber(text)
    // Text is the only way in which a JavaScript client can send an integer past 2^53.
    const isHuge = Math.abs(Number(text)) > Number.MAX_SAFE_INTEGER
    if (isText || isHuge) return number
  }
  return isText && types.has('boolean') && /^(true|false)$/.test(text) ? text === 'true' : text
}

export function compileForgiveness(root: unknown, options: Options): Forgive {
  const { flattener, isText } = options
  const compiled = new Map<unknown, Forgive>()

  function compile(schema: unknown): Forgive {
    const types = admittedTypes(flattener, schema)
    const properties = flattener.propertiesOf(schema)
    const variants = flattener.variantsOf(schema)
    // Under alternatives a member may have several readings, and is left as it is.
    const isPlain = variants.length === 1
    const { items, additionalProperties } = flattener.flatten(schema)
    const takesDigits = isText && types.has('string') && !types.has('integer') && !types.has('number')
    return (given, isDeep) => {
      const value = typeof given === 'string' && !types.has('string') ? fromText(given, types, options) : given
      if (takesDigits && (Number.isSafeInteger(value) || (value instanceof ExactNumber && /^\d+$/.test(value.text)))) {
        return String(value)
      }
      if (!isDeep || !isPlain) return value
      if (Array.isArray(value)) return items ? value.map((item) => forgiverOf(items)(item, true)) : value
      if (!isObject(value)) return value
      return mapValues(value, (member, key) => {
        const memberSchema = properties.get(key) ?? additionalProperties
        return memberSchema ? forgiverOf(memberSchema)(member, true) : member
      })
    }
  }

  function forgiverOf(schema: unknown): Forgive {
    return remember(compiled, schema, () => compile(schema))
  }

  return forgiverOf(root)
}
