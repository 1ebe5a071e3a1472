import { remember } from '../../../../base/lazy.ts'
import { arrayOf, ExactNumber, isObject, type JsonObject, objectOf } from '../../../../json/value.ts'
import { anyOfCheck, type Resolve } from './alternatives.ts'
import { arrayCheck, type Compile, objectCheck } from './collections.ts'
import type { Effort } from './effort.ts'
import { numberCheck, stringCheck, valueCheck } from './scalars.ts'
import { allOf, type Check, type Violation, violation } from './violation.ts'

/** A verdict that took more steps than this is kept, at a cost of its own. */
const WORTH_KEEPING = 200
const KEEPING_STEPS = 20

const FORBIDDEN = violation('must NOT be valid')

/** Checks a value's type, and the keywords for values of that type. */
function typedCheck(schema: JsonObject, compile: Compile): Check {
  const types = [schema.type ?? []].flat()
  const wrongType = violation(`must be ${types.join(' or ')}`)
  const unless = (type: string): Violation | undefined =>
    types.length === 0 || types.includes(type) ? undefined : wrongType
  const [ifNull, ifBoolean, ifString] = [unless('null'), unless('boolean'), unless('string')]
  const [ifArray, ifObject, ifFraction] = [unless('array'), unless('object'), unless('number')]
  const ifInteger = ifFraction && unless('integer')
  const [string, number] = [stringCheck(schema), numberCheck(schema)]
  const [array, object] = [arrayCheck(schema, compile), objectCheck(schema, compile)]
  const checkNumber: Check<number> = (value, effort) =>
    (Math.floor(value) === value ? ifInteger : ifFraction) ?? number?.(value, effort)
  return (value, effort) => {
    effort.spend(1)
    if (typeof value === 'string') return ifString ?? string?.(value, effort)
    if (typeof value === 'number') return checkNumber(value, effort)
    if (typeof value === 'boolean') return ifBoolean
    if (value === null) return ifNull
    if (Array.isArray(value)) return ifArray ?? array?.(value, effort)
    if (!(value instanceof ExactNumber)) return ifObject ?? object?.(value as JsonObject, effort)
    effort.spend(6 + (value.text.length >> 3))
    return checkNumber(Number(value.text), effort)
  }
}

function conditionCheck(schema: JsonObject, compile: Compile): Check | undefined {
  const forbidden = isObject(schema.not) && compile(schema.not)
  const [condition, ifMet, ifNotMet] = isObject(schema.if) ? [schema.if, schema.then, schema.else].map(compile) : []
  return allOf([
    forbidden && ((value, effort) => (forbidden(value, effort) ? undefined : FORBIDDEN)),
    condition && ((value, effort) => (condition(value, effort) ? ifNotMet : ifMet)?.(value, effort)),
  ])
}

/** Checks a value against a definition once. Recursive alternatives would take time exponential in its depth. */
function keepingVerdicts(compileTarget: () => Check): Check {
  const verdicts = new WeakMap<Effort, Map<unknown, Violation | undefined>>()
  let check: Check | undefined
  return (value, effort) => {
    const known = effort.steps > WORTH_KEEPING ? verdicts.get(effort) : undefined
    if (known?.has(value)) return known.get(value)
    check ??= compileTarget()
    const before = effort.steps
    effort.spend(2)
    const verdict = check(value, effort)
    if (effort.steps - before > WORTH_KEEPING) {
      effort.spend(KEEPING_STEPS)
      remember(verdicts, effort, () => new Map()).set(value, verdict)
    }
    return verdict
  }
}

/**
 * Compiles a portable input schema, as `assemble` writes it. General validators cannot bound their work on a value,
 * or read exact numbers; this one counts its steps, and stops at the first fault.
 */
export function compileValidator(root: JsonObject): Check {
  const definitions = new Map<string, Check>()
  const compiled = new Map<unknown, Check>()
  const targetOf = (reference: string): unknown =>
    reference === '#' ? root : objectOf(root.$defs)[reference.slice('#/$defs/'.length)]
  const resolve: Resolve = (schema) => {
    const { $ref } = objectOf(schema)
    return objectOf(typeof $ref === 'string' ? targetOf($ref) : schema)
  }

  function build(schema: JsonObject): Check {
    const { $ref, anyOf } = schema
    if (typeof $ref === 'string') {
      return remember(definitions, $ref, () => keepingVerdicts(() => compile(targetOf($ref))))
    }
    return allOf([
      typedCheck(schema, compile),
      valueCheck(schema),
      conditionCheck(schema, compile),
      Array.isArray(anyOf) && anyOfCheck(anyOf, compile, resolve),
      ...arrayOf(schema.allOf).map(compile),
    ]) as Check
  }

  function compile(schema: unknown): Check {
    return remember(compiled, schema, () => build(objectOf(schema)))
  }

  return compile(root)
}
