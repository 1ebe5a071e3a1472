import { FerruleError } from '../../../base/error.ts'
import { isJsonType } from '../../../base/media-type.ts'
import { didYouMean } from '../../../base/suggest.ts'
import { clip } from '../../../base/text.ts'
import { type JsonObject, objectOf, withPlainNumbers } from '../../../json/value.ts'
import type { Schemas } from '../schema/schemas.ts'
import type { Validator } from '../schema/validator.ts'
import { BODY_ARGUMENT } from './argument.ts'
import { compileForgiveness, type Forgive } from './forgive.ts'
import type { Signature } from './signature.ts'

/** Gives the arguments as the schema wants them, or throws an error that names the one at fault. */
export type Validate = (given: JsonObject) => JsonObject

function nullAsAbsent(forgive: Forgive): Forgive {
  return (value, isDeep) => (value === null ? undefined : forgive(value, isDeep))
}

function unknownArgument(key: string, known: string[], ownHint: string): FerruleError {
  const hint = ownHint || didYouMean(key, known) || ` This tool takes ${clip(known.join(', '), 600) || 'none'}.`
  return new FerruleError('invalid_arguments', `${JSON.stringify(clip(key, 80))} is not an argument.${hint}`)
}

function validation(validator: Validator, readers: Map<string, Forgive>, hintFor: (key: string) => string): Validate {
  function read(given: JsonObject, isDeep: boolean): JsonObject {
    const args: JsonObject = {}
    for (const key of Object.keys(given)) {
      const reader = readers.get(key)
      if (!reader) throw unknownArgument(key, [...readers.keys()], hintFor(key))
      const value = reader(given[key], isDeep)
      if (value !== undefined) args[key] = value
    }
    return args
  }

  return (given) => {
    const args = read(given, false)
    if (validator.violationOf(withPlainNumbers(args)) === undefined) return args
    const forgiven = read(given, true)
    const violation = validator.violationOf(withPlainNumbers(forgiven))
    if (violation === undefined) return forgiven
    throw new FerruleError('invalid_arguments', `${violation}.`)
  }
}

export function compileValidation(signature: Signature, schemas: Schemas, maxDepth: number): Validate {
  const { operation, parameters, body, inputSchema } = signature
  const { flattener } = schemas
  const readers = new Map<string, Forgive>()
  for (const { key, parameter } of parameters) {
    const isText = !isJsonType(parameter.content?.type ?? '')
    const forgive = compileForgiveness(parameter.schema, { flattener, maxDepth, isText })
    readers.set(key, parameter.required ? forgive : nullAsAbsent(forgive))
  }
  if (body) {
    const forgive = compileForgiveness(body.schema, { flattener, maxDepth, isText: body.isText })
    const { prepare } = body
    const read: Forgive = prepare ? (value, isDeep) => prepare(forgive(value, isDeep)) : forgive
    readers.set(BODY_ARGUMENT, operation.body?.required ? read : nullAsAbsent(read))
  }
  const hintFor = (key: string): string =>
    body && flattener.propertiesOf(body.schema).has(key) ? ` It belongs inside "${BODY_ARGUMENT}".` : ''
  return validation(schemas.validator(inputSchema, 'input'), readers, hintFor)
}

/** The same checks and the same patience, for a tool of the gateway's own. */
export function compileFixedValidation(inputSchema: JsonObject, schemas: Schemas, maxDepth: number): Validate {
  const options = { flattener: schemas.flattener, maxDepth, isText: true }
  const properties = Object.entries(objectOf(inputSchema.properties))
  const readers = new Map(properties.map(([key, schema]) => [key, nullAsAbsent(compileForgiveness(schema, options))]))
  const hintFor = (): string => (readers.has('arguments') ? ' An operation\'s own go inside "arguments".' : '')
  return validation(schemas.validator(inputSchema, 'input'), readers, hintFor)
}
