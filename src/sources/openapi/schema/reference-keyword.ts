import type { ErrorObject, FuncKeywordDefinition, ValidateFunction } from 'ajv'
import { lazy, remember } from '../../../base/lazy.ts'

/** An ordinary value is checked before this many references have been followed, and pays for no bookkeeping. */
const STEPS_UNREMEMBERED = 10_000
const MOST_ERRORS = 20

let steps = 0
let isSharing = false
const verdicts = new Map<ValidateFunction, Map<unknown, ErrorObject[] | null>>()

export function forgetVerdicts(): void {
  if (isSharing) return
  steps = 0
  if (verdicts.size > 0) verdicts.clear()
}

/** Runs checks of a value and of its parts, none of which changes meanwhile, so that no part is checked twice. */
export function sharingVerdicts<T>(run: () => T): T {
  isSharing = true
  steps = STEPS_UNREMEMBERED
  try {
    return run()
  } finally {
    isSharing = false
    forgetVerdicts()
  }
}

function deepest(errors: ErrorObject[]): ErrorObject[] {
  if (errors.length <= MOST_ERRORS) return errors
  return errors.toSorted((a, b) => b.instancePath.length - a.instancePath.length).slice(0, MOST_ERRORS)
}

/**
 * Stands in for Ajv's `$ref`, with which recursive alternatives take time exponential in a value's depth. This one
 * checks a value against a definition once, and compiles the definition when a value first reaches it.
 */
export const REFERENCE_KEYWORD: FuncKeywordDefinition = {
  keyword: '$ref',
  compile: (reference: string, _, { self, baseId }) => {
    const target = lazy(() => self.getSchema(baseId.replace(/#.*/, '') + reference) as ValidateFunction)
    const check: ReturnType<Required<FuncKeywordDefinition>['compile']> = (value, context) => {
      const validate = target()
      const errorsOf = (): ErrorObject[] | null => (validate(value, context) ? null : deepest(validate.errors ?? []))
      steps += 1
      const known = steps > STEPS_UNREMEMBERED && remember(verdicts, validate, () => new Map())
      const errors = known ? remember(known, value, errorsOf) : errorsOf()
      // Ajv adds to the list that it is handed.
      check.errors = errors?.slice()
      return errors === null
    }
    return check
  },
}
