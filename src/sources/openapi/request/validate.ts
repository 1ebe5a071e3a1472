import { FerruleError } from '../../../base/error.ts'
import { isJsonType } from '../../../base/media-type.ts'
import { didYouMean } from '../../../base/suggest.ts'
import { clip } from '../../../base/text.ts'
import { type JsonObject, objectOf } from '../../../json/value.ts'
import type { Flattener } from '../schema/flatten.ts'
import type { Schemas } from '../schema/schemas.ts'
import { Effort } from '../schema/validation/effort.ts'
import { compileValidator } from '../schema/validation/validator.ts'
import { explain, suggestionFor } from '../schema/validation/violation.ts'
import { BODY_ARGUMENT, MisnamedArgument } from './argument.ts'
import type { BodyFormat } from './body-format.ts'
import { type Coerce, compileCoercion } from './coerce.ts'
import type { Signature } from './signature.ts'
import { checkFields } from './size.ts'

/** Gives the arguments as the schema wants them, in a new object, or throws an error that names the one at fault. */
export type Validate = (given: JsonObject, effort?: Effort) => JsonObject

/** How one tool's arguments are read. */
interface Reading {
  schema: JsonObject
  readers: Map<string, Coerce>
  presets: ReadonlyMap<string, unknown>
  /** The gateway's own arguments, which are passed over. */
  ownKeys: string[]
  /** Says where a name that is no argument belongs, if that is known. */
  hintFor(key: string): string
}

const MOST_SUGGESTED = 20

function nullAsAbsent(coerce: Coerce): Coerce {
  return (value, isDeep, effort) => (value === null ? undefined : coerce(value, isDeep, effort))
}

function unknownArgument(keys: string[], { readers, ownKeys, hintFor }: Reading): FerruleError {
  const known = [...readers.keys()]
  const unknown = keys.filter((key) => !readers.has(key) && !ownKeys.includes(key))
  const complaint = (key = ''): string => `${JSON.stringify(clip(key, 80))} is not an argument.`
  for (const key of unknown.slice(0, MOST_SUGGESTED)) {
    const hint = hintFor(key) || didYouMean(key, key.startsWith('_') ? [...known, ...ownKeys] : known)
    if (hint) return new MisnamedArgument(complaint(key) + hint)
  }
  const list = clip(known.join(', '), 600) || 'none'
  return new FerruleError('invalid_arguments', `${complaint(unknown[0])} This tool takes ${list}.`)
}

function validation(reading: Reading): Validate {
  const { readers, presets, ownKeys } = reading
  const check = compileValidator(reading.schema)

  function read(given: JsonObject, isDeep: boolean, effort: Effort): JsonObject {
    const args: JsonObject = {}
    const keys = Object.keys(given)
    for (const key of keys) {
      const reader = readers.get(key)
      if (!reader && !ownKeys.includes(key)) throw unknownArgument(keys, reading)
      const value = reader?.(given[key], isDeep, effort)
      if (value !== undefined) args[key] = value
    }
    for (const [key, value] of presets) if (!Object.hasOwn(args, key)) args[key] = value
    return args
  }

  return (given, effort = new Effort()) => {
    const args = read(given, false, effort)
    const first = check(args, effort)
    if (!first) return args
    const coerced = read(args, true, effort)
    const isChanged = Object.keys(args).some((key) => coerced[key] !== args[key])
    const violation = isChanged ? check(coerced, effort) : first
    if (!violation) return coerced
    const [message, suggestion] = [`${explain(violation)}.`, suggestionFor(violation)]
    throw suggestion ? new MisnamedArgument(message + suggestion) : new FerruleError('invalid_arguments', message)
  }
}

/** Reads a body in the short forms that it may take too, unless it has more fields than can be written. */
export function bodyReader(format: BodyFormat, flattener: Flattener, maxDepth: number): Coerce {
  const { schema, isText, fieldDepth, prepare } = format
  const coerce = compileCoercion(schema, { flattener, maxDepth, isText })
  return (given, isDeep, effort) => {
    const value = coerce(given, isDeep, effort)
    if (fieldDepth) checkFields(value, BODY_ARGUMENT, fieldDepth, effort)
    return prepare ? prepare(value) : value
  }
}

interface ValidationOptions {
  /** The format in which the body is to be sent. */
  format: BodyFormat | undefined
  ownKeys: string[]
  maxDepth: number
}

export function compileValidation(signature: Signature, { flattener }: Schemas, options: ValidationOptions): Validate {
  const { operation, parameters, presets } = signature
  const { format, ownKeys, maxDepth } = options
  const readers = new Map<string, Coerce>()
  for (const { key, parameter } of parameters) {
    const isText = !isJsonType(parameter.content?.type ?? '')
    const coerce = compileCoercion(parameter.schema, { flattener, maxDepth, isText })
    readers.set(key, parameter.required && !presets.has(key) ? coerce : nullAsAbsent(coerce))
  }
  if (format) {
    const read = bodyReader(format, flattener, maxDepth)
    readers.set(BODY_ARGUMENT, operation.body?.required ? read : nullAsAbsent(read))
  }
  const hintFor = (key: string): string =>
    format && flattener.propertiesOf(format.schema).has(key) ? ` It belongs inside "${BODY_ARGUMENT}".` : ''
  return validation({ schema: signature.schemaWith(format?.schema), readers, presets, ownKeys, hintFor })
}

/** Validates and coerces the arguments of one of the gateway's own tools. */
export function compileFixedValidation(schema: JsonObject, schemas: Schemas, maxDepth: number): Validate {
  const options = { flattener: schemas.flattener, maxDepth, isText: true }
  const properties = Object.entries(objectOf(schema.properties))
  const readers = new Map(properties.map(([key, one]) => [key, nullAsAbsent(compileCoercion(one, options))]))
  const hintFor = (): string => (readers.has('arguments') ? ' An operation\'s own go inside "arguments".' : '')
  return validation({ schema, readers, presets: new Map(), ownKeys: [], hintFor })
}
