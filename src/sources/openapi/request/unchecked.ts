import { FerruleError } from '../../../base/error.ts'
import { JSON_TYPE } from '../../../base/media-type.ts'
import { defineValue, type JsonObject } from '../../../json/value.ts'
import type { Flattener } from '../schema/flatten.ts'
import type { Effort } from '../schema/validation/effort.ts'
import { BODY_ARGUMENT, badArgument, UNCHECKED_ARGUMENT } from './argument.ts'
import { type BodyChoice, choiceFor } from './body-choice.ts'
import { ownKeysOf } from './own-arguments.ts'
import { refuseMethodInBody } from './reserved.ts'
import type { Signature } from './signature.ts'
import { checkFields } from './size.ts'
import { bodyReader } from './validate.ts'

const OFFER = `If the document is wrong, add "${UNCHECKED_ARGUMENT}": true to send the call as it is.`
const DENIAL = 'Calls that differ from the document are denied by the unchecked_calls setting.'

interface UncheckedArguments {
  args: JsonObject
  /** Those of them that the operation does not declare. */
  undeclared: JsonObject
}

export function deniedError(): FerruleError {
  return new FerruleError('invalid_arguments', DENIAL)
}

/** The refusal of a call that could be sent unchecked, with the way to do so or the reason why there is none. */
export function withRemedy({ message }: Error, isAllowed: boolean): FerruleError {
  return new FerruleError('invalid_arguments', `${message} ${isAllowed ? OFFER : DENIAL}`)
}

/** A media type that the document does not name. The type alone says how the value is written. */
export function undeclaredChoice(flattener: Flattener, type = JSON_TYPE): BodyChoice {
  return choiceFor({ type, schema: undefined, encoding: new Map() }, flattener)
}

/** Takes each value as it is. Only the body is read from the short forms, JSON text and bare base64. */
export function readUnchecked(
  given: JsonObject,
  signature: Signature,
  choice: BodyChoice,
  { flattener, maxDepth, effort }: { flattener: Flattener; maxDepth: number; effort: Effort },
): UncheckedArguments {
  const { operation, parameters, presets } = signature
  checkFields(given, 'The call', 1, effort)
  const ownKeys = ownKeysOf(signature)
  const declared = new Set(parameters.map(({ key }) => key))
  const args: JsonObject = Object.fromEntries(presets)
  const undeclared: JsonObject = {}
  for (const key of effort.keysOf(given)) {
    const value = given[key]
    if (value === null || value === undefined || ownKeys.includes(key)) continue
    defineValue(args, key, value)
    if (declared.has(key)) continue
    if (key !== BODY_ARGUMENT) defineValue(undeclared, key, value)
    else if (!operation.body && /^(GET|HEAD)$/.test(operation.method)) {
      throw badArgument(key, `cannot go with a ${operation.method}`)
    } else {
      args[key] = bodyReader(choice.format(), flattener, maxDepth)(value, false, effort)
      refuseMethodInBody(args[key], choice, effort)
    }
  }
  return { args, undeclared }
}
