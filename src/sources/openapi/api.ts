import type { Backend } from './backend/backend.ts'
import type { Description } from './document/description.ts'
import type { Schemas } from './schema/schemas.ts'

/** An API, loaded and ready to have tools drawn from it. */
export interface Api {
  name: string
  description: Description
  schemas: Schemas
  backend: Backend
  emptyBody: 'none' | 'json'
  hasOutputSchemas: boolean
  maxJsonDepth: number
}
