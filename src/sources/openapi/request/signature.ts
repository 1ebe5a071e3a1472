import type { Supplied } from '../../../base/http.ts'
import { type JsonObject, objectOf } from '../../../json/value.ts'
import type { Operation, Parameter } from '../document/operation.ts'
import type { Schemas } from '../schema/schemas.ts'
import { acceptChoicesOf } from './accept.ts'
import { ACCEPT_ARGUMENT, type Argument, argumentsOf, BODY_ARGUMENT, CONTENT_TYPE_ARGUMENT } from './argument.ts'
import { type BodyChoices, bodyChoicesOf } from './body-choice.ts'
import { presetsOf } from './preset.ts'

/** What an operation takes from an agent. */
export interface Signature {
  operation: Operation
  parameters: Argument[]
  /** The values of required parameters that an agent may leave out, by argument. */
  presets: ReadonlyMap<string, unknown>
  body?: BodyChoices
  /** The media types that `_accept` takes. */
  accepts: string[]
  inputSchema: JsonObject
  /** The schema of the arguments that the document declares, for a body with this schema. */
  schemaWith(bodySchema: unknown): JsonObject
  /** `inputSchema` with nothing cut. */
  unfold(): JsonObject
}

interface Notes {
  title?: string
  description?: string
  deprecated?: boolean
}

/** An argument is asked for even if its schema is read-only elsewhere, and its own description comes first. */
function described(schema: unknown, { title, description, deprecated }: Notes): JsonObject {
  return {
    allOf: [schema ?? true],
    readOnly: false,
    ...(title && { title }),
    ...(description && { description }),
    ...(deprecated && { deprecated }),
  }
}

function orEmpty(schema: unknown, { flattener }: Schemas): unknown {
  const { description, ...flat } = flattener.flatten(schema)
  const isAnyText = flat.type === 'string' && !(flat.enum || flat.const || flat.pattern || flat.minLength)
  return isAnyText ? schema : { description, anyOf: [flat, { type: 'string', const: '' }] }
}

/** .NET describes a version as an object with nothing to set. In a path, where it cannot be empty, it is text. */
function offeredSchema({ in: location, schema, content }: Parameter, { flattener }: Schemas): unknown {
  if (location !== 'path' || content || flattener.flatten(schema).additionalProperties !== false) return schema
  const isEmpty = [...flattener.propertiesOf(schema).values()].every((one) => flattener.flatten(one).readOnly)
  return isEmpty ? { type: 'string' } : schema
}

function parameterSchema(parameter: Parameter, schemas: Schemas): JsonObject {
  const { name, description, deprecated } = parameter
  // A key holds ASCII alone, so it may say nothing of a name in another script.
  const title = /[^\0-~]/.test(name) ? name : undefined
  const schema = offeredSchema(parameter, schemas)
  const mayBeEmpty = parameter.allowEmptyValue && !parameter.content
  return described(mayBeEmpty ? orEmpty(schema, schemas) : schema, { title, description, deprecated })
}

/** The argument by which an agent picks one of several media types. */
function choiceOf(key: string, types: string[], description: string): JsonObject {
  return types.length > 1 ? { [key]: { type: 'string', enum: types, description } } : {}
}

/** `needsJson` withholds `_accept`: an operator's `select` and a strict output schema read nothing else. */
export function signatureOf(operation: Operation, schemas: Schemas, supplied: Supplied, needsJson = false): Signature {
  const { flattener } = schemas
  const parameters = argumentsOf(operation, supplied)
  const presets = presetsOf(operation, parameters, flattener)
  const body = operation.body && bodyChoicesOf(operation.method, operation.body, flattener)
  const properties = Object.fromEntries(parameters.map((one) => [one.key, parameterSchema(one.parameter, schemas)]))
  const required = parameters
    .filter(({ key, parameter }) => parameter.required && !presets.has(key))
    .map(({ key }) => key)
  if (operation.body?.required) required.push(BODY_ARGUMENT)

  function propertiesWith(bodySchema: unknown): JsonObject {
    const asArgument = body && { [BODY_ARGUMENT]: described(bodySchema, { description: operation.body?.description }) }
    return { ...properties, ...asArgument }
  }
  const schemaWith = (bodySchema: unknown): JsonObject => schemas.inputSchema(propertiesWith(bodySchema), required)

  const isOpen = (key: string, header: string): boolean =>
    !(key in properties) &&
    !supplied.header.has(header) &&
    !parameters.some(({ parameter }) => parameter.in === 'header' && parameter.name.toLowerCase() === header)
  const accepts = !needsJson && isOpen(ACCEPT_ARGUMENT, 'accept') ? acceptChoicesOf(operation, flattener) : undefined
  const contentTypes = body && isOpen(CONTENT_TYPE_ARGUMENT, 'content-type') ? body.listed.map(({ type }) => type) : []
  const declared = schemaWith(body?.schema)
  const choices = {
    ...choiceOf(CONTENT_TYPE_ARGUMENT, contentTypes, `The media type of ${BODY_ARGUMENT}. Default: by its value.`),
    ...choiceOf(ACCEPT_ARGUMENT, accepts?.listed ?? [], 'The media type to ask for.'),
  }
  return {
    operation,
    parameters,
    presets,
    body,
    accepts: accepts?.all ?? [],
    inputSchema: { ...declared, properties: { ...objectOf(declared.properties), ...choices } },
    schemaWith: (bodySchema) => (bodySchema === body?.schema ? declared : schemaWith(bodySchema)),
    unfold: () => schemas.unfoldedInput({ ...propertiesWith(body?.schema), ...choices }, required),
  }
}
