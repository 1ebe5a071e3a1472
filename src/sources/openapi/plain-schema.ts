import { FerruleError } from '../../base/error.ts'
import type { JsonObject } from '../../json/value.ts'
import type { Description } from './document/description.ts'
import { References } from './document/references.ts'
import { compileFixedValidation, type Validate } from './request/validate.ts'
import { Schemas } from './schema/schemas.ts'
import { Effort } from './schema/validation/effort.ts'
import { compileValidator } from './schema/validation/validator.ts'
import { explain } from './schema/validation/violation.ts'

/** The schemas of a JSON Schema that stands in no document. */
export function schemasOf(inputSchema: JsonObject): Schemas {
  const url = 'ferrule:schema'
  const description: Description = {
    url,
    root: inputSchema,
    version: '3.1',
    title: '',
    about: '',
    operations: [],
    routes: [],
    securitySchemes: new Map(),
    references: new References({ url, value: inputSchema, hasFarReferences: false }),
    diagnostics: [],
  }
  return new Schemas(description)
}

/** Checks and coerces arguments as an operation's are. */
export function compileArgumentCheck(inputSchema: JsonObject, maxDepth: number): Validate {
  return compileFixedValidation(inputSchema, schemasOf(inputSchema), maxDepth)
}

/** Checks arguments against such a schema, and changes none of them. */
export function compileExactCheck(inputSchema: JsonObject): (args: JsonObject) => JsonObject {
  const check = compileValidator(schemasOf(inputSchema).inputSchema({ arguments: inputSchema }, []))
  return (args) => {
    const violation = check({ arguments: args }, new Effort())
    if (violation) throw new FerruleError('invalid_arguments', `${explain(violation)}.`)
    return args
  }
}
