import type { Ajv2020, ErrorObject, ValidateFunction } from 'ajv/dist/2020.js'
import { isObject, type JsonObject, mapValues, objectOf } from '../base/json.ts'
import { lazy, lazyModule } from '../base/lazy.ts'
import { toReference } from '../openapi/pointer.ts'
import type { Direction } from './keywords.ts'
import { linearMatcher } from './matcher.ts'
import { explainViolation } from './violation.ts'

const loadAjv = lazyModule<{ Ajv2020: typeof Ajv2020 }>('ajv/dist/2020.js')

/** Recursive alternatives can take time exponential in a value's depth, so each check has this many steps. */
const STEPS = 2_000_000
let stepsLeft = STEPS
/** Its patterns may take this many of theirs together, each a character tried against one instruction. */
const MATCHING_STEPS = 4_000_000
let matchingStepsLeft = MATCHING_STEPS

function canMatch(cost: number): boolean {
  if (cost > matchingStepsLeft) return false
  matchingStepsLeft -= cost
  return true
}

export interface Validator {
  schema: JsonObject
  /** Says where and how a value breaks the schema, or nothing when it is valid. */
  violationOf(value: unknown): string | undefined
  /** Checks a value against the subschema under these keys, with the steps that the last check left. */
  at(path: readonly string[]): (value: unknown) => boolean
}

function canonical(value: unknown): string {
  const sorted = (object: JsonObject): JsonObject => Object.fromEntries(Object.entries(object).sort(byKey))
  return JSON.stringify(value, (_, inner) => (isObject(inner) ? sorted(inner) : inner))
}

function byKey([a]: [string, unknown], [b]: [string, unknown]): number {
  return a < b ? -1 : 1
}

function createAjv(direction: Direction): Ajv2020 {
  const isInput = direction === 'input'
  const { Ajv2020: Ajv } = loadAjv()
  const ajv = new Ajv({
    strict: false,
    logger: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    unevaluated: false,
    inlineRefs: false,
    code: {
      optimize: false,
      regExp: Object.assign((pattern: string) => linearMatcher(pattern, canMatch), { code: 'linear' }),
    },
    // An output is checked as its client will check it; an input as its backend would.
    ...(isInput && { ownProperties: true, multipleOfPrecision: 6 }),
  })
  ajv.addKeyword({
    keyword: 'countsStep',
    schema: false,
    errors: false,
    before: '$ref',
    validate: () => {
      if (--stepsLeft < 0) throw new RangeError('Out of validation steps')
      return true
    },
  })
  // Ajv's own takes quadratic time. Arguments are seen here with their long numbers rounded, so those may not be equal.
  ajv.removeKeyword('uniqueItems').addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    schema: false,
    errors: false,
    error: { message: 'must not repeat an item' },
    validate: (items: unknown[]) => {
      const texts = items.map(canonical).filter((text) => !isInput || !/\d{16}|\de\+/.test(text))
      return new Set(texts).size === texts.length
    },
  })
  return ajv
}

/** Compiles portable schemas. Ajv keeps all that it compiles, so each document has its own and takes it along. */
export function validatorFactory(direction: Direction): (schema: JsonObject) => Validator {
  const ajv = lazy(() => createAjv(direction))
  let count = 0
  return (schema) => {
    const key = `tool:${count++}`
    const counted = (definition: unknown): JsonObject => ({ ...objectOf(definition), countsStep: true })
    ajv().addSchema({ ...counted(schema), $defs: mapValues(objectOf(schema.$defs), counted) }, key)
    const validate = ajv().getSchema(key) as ValidateFunction
    return {
      schema,
      at: (path) => ajv().getSchema(key + toReference(path)) as ValidateFunction,
      violationOf: (value) => {
        stepsLeft = STEPS
        matchingStepsLeft = MATCHING_STEPS
        try {
          return validate(value) ? undefined : explainViolation(validate.errors as ErrorObject[], direction)
        } catch (error) {
          if (error instanceof RangeError) return 'the value nests too many alternatives to be checked'
          throw error
        }
      },
    }
  }
}
