import type { JsonObject } from '../../json/value.ts'
import type { Description } from './document/description.ts'
import { References } from './document/references.ts'
import { compileFixedValidation, type Validate } from './request/validate.ts'
import { Schemas } from './schema/schemas.ts'

/** Checks and coerces arguments as an operation's are, against a JSON Schema that stands in no document. */
export function compileArgumentCheck(inputSchema: JsonObject, maxDepth: number): Validate {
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
  return compileFixedValidation(inputSchema, new Schemas(description), maxDepth)
}
