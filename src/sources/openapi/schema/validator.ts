import type { Ajv2020, ErrorObject, ValidateFunction } from 'ajv/dist/2020.js'
import { lazy, lazyModule } from '../../../base/lazy.ts'
import { isObject, type JsonObject } from '../../../json/value.ts'
import { toReference } from '../document/pointer.ts'
import type { Direction } from './keywords.ts'
import { linearMatcher } from './matcher.ts'
import { forgetVerdicts, REFERENCE_KEYWORD } from './reference-keyword.ts'
import { explainViolation } from './violation.ts'

const loadAjv = lazyModule<{ Ajv2020: typeof Ajv2020 }>('ajv/dist/2020.js')

/** Ajv nests the code for each property within that for the last, and the stack ends after a thousand or two. */
const DEEPEST_CODE = 500
/** The patterns of one check may take this many steps together, each a character tried against one instruction. */
const MATCHING_STEPS = 4_000_000
let matchingStepsLeft = MATCHING_STEPS

function canMatch(cost: number): boolean {
  if (cost > matchingStepsLeft) return false
  matchingStepsLeft -= cost
  return true
}

export interface Validator {
  schema: JsonObject
  /** False when no verdict depends on what the characters beyond ASCII are, or how many. */
  readsText: boolean
  /** Says where and how a value breaks the schema, or nothing when it is valid. */
  violationOf(value: unknown): string | undefined
  /** Checks a value against the subschema under these keys. */
  at(path: readonly string[]): (value: unknown) => boolean
}

function canonical(value: unknown): string {
  const sorted = (object: JsonObject): JsonObject => Object.fromEntries(Object.entries(object).sort(byKey))
  return JSON.stringify(value, (_, inner) => (isObject(inner) ? sorted(inner) : inner))
}

function byKey([a]: [string, unknown], [b]: [string, unknown]): number {
  return a < b ? -1 : 1
}

/** Allows for rounding, which grows with the value: as doubles, 2^53 + 1 is no multiple of 3, nor 0.07 of 0.01. */
function mayBeMultiple(step: number, value: number): boolean {
  const times = Math.abs(value / step)
  return times === Infinity || Math.abs(times - Math.round(times)) <= Math.max(1e-6, 2 * times * Number.EPSILON)
}

function codeDepthOf(schema: unknown): number {
  if (typeof schema !== 'object' || schema === null) return 0
  const members = Object.entries(schema).filter(([key]) => key !== 'enum')
  return members.reduce((deepest, [, member]) => Math.max(deepest, codeDepthOf(member)), 0) + members.length
}

function check(validate: ValidateFunction, value: unknown): boolean {
  matchingStepsLeft = MATCHING_STEPS
  try {
    return validate(value)
  } finally {
    forgetVerdicts()
  }
}

function readsText(schema: JsonObject): boolean {
  const asserted = JSON.stringify(schema, (key, value) =>
    key === 'description' && typeof value === 'string' ? '' : value,
  )
  return /[\u0080-\uffff]|"(m(in|ax)(Length|Properties)|uniqueItems|pattern\w*)":/.test(asserted)
}

/** With `allErrors` Ajv writes flat code, but goes on after the first error. */
function createAjv(direction: Direction, allErrors: boolean): Ajv2020 {
  const isInput = direction === 'input'
  const { Ajv2020: Ajv } = loadAjv()
  const ajv = new Ajv({
    allErrors,
    strict: false,
    logger: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    inlineRefs: false,
    loopRequired: 50,
    code: {
      optimize: false,
      regExp: Object.assign((pattern: string) => linearMatcher(pattern, canMatch), { code: 'linear' }),
    },
    // An output is checked as its client will check it; an input as its backend would.
    ...(isInput && { ownProperties: true }),
  })
  // Its constructor turns this on. No portable schema needs it, and it throws on `patternProperties` beside `anyOf`.
  ajv.opts.unevaluated = false
  ajv.removeKeyword('$ref').addKeyword(REFERENCE_KEYWORD)
  // Ajv's own takes quadratic time. Arguments are seen here with their long numbers rounded, so those may not be equal.
  ajv.removeKeyword('uniqueItems').addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    schema: false,
    errors: false,
    error: { message: 'must not repeat an item' },
    validate: (items: unknown[]) => {
      const texts = items.map(canonical).filter((text) => !/\d{16}|\de\+/.test(text))
      return new Set(texts).size === texts.length
    },
  })
  if (isInput)
    ajv.removeKeyword('multipleOf').addKeyword({
      keyword: 'multipleOf',
      type: 'number',
      errors: false,
      error: { message: ({ schema }) => `must be multiple of ${schema}` },
      validate: mayBeMultiple,
    })
  return ajv
}

/** Compiles portable schemas. Ajv keeps all that it compiles, so each document has its own and takes it along. */
export function validatorFactory(direction: Direction): (schema: JsonObject) => Validator {
  const usual = lazy(() => createAjv(direction, false))
  const flat = lazy(() => createAjv(direction, true))
  let count = 0
  return (schema) => {
    const key = `tool:${count++}`
    const ajv = codeDepthOf(schema) > DEEPEST_CODE ? flat() : usual()
    const validate = ajv.addSchema({ ...schema }, key).getSchema(key) as ValidateFunction
    return {
      schema,
      readsText: direction === 'input' || readsText(schema),
      at: (path) => check.bind(null, ajv.getSchema(key + toReference(path)) as ValidateFunction),
      violationOf: (value) =>
        check(validate, value) ? undefined : explainViolation(validate.errors as ErrorObject[], direction),
    }
  }
}
