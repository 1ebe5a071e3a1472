import type { Supplied } from '../../../base/http.ts'
import type { JsonObject } from '../../../json/value.ts'
import type { Operation, Parameter } from '../document/operation.ts'
import type { Schemas } from '../schema/schemas.ts'
import { type Argument, argumentsOf, BODY_ARGUMENT } from './argument.ts'
import { bodyFormatOf } from './body.ts'

/** What an operation takes from an agent. */
export interface Signature {
  operation: Operation
  parameters: Argument[]
  body?: ReturnType<typeof bodyFormatOf>
  inputSchema: JsonObject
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

export function signatureOf(operation: Operation, schemas: Schemas, supplied: Supplied): Signature {
  const parameters = argumentsOf(operation, supplied)
  const body = operation.body && bodyFormatOf(operation.body, schemas.flattener)
  const properties: JsonObject = {}
  const required: string[] = []
  for (const { key, parameter } of parameters) {
    const { name, description, deprecated } = parameter
    // A key holds ASCII alone, so it may say nothing of a name in another script.
    const title = /[^\0-~]/.test(name) ? name : undefined
    const schema = offeredSchema(parameter, schemas)
    const mayBeEmpty = parameter.allowEmptyValue && !parameter.content
    properties[key] = described(mayBeEmpty ? orEmpty(schema, schemas) : schema, { title, description, deprecated })
    if (parameter.required) required.push(key)
  }
  if (body) properties[BODY_ARGUMENT] = described(body.schema, { description: operation.body?.description })
  if (operation.body?.required) required.push(BODY_ARGUMENT)
  return { operation, parameters, body, inputSchema: schemas.inputSchema(properties, required) }
}
