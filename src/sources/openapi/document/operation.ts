import type { JsonObject } from '../../../json/value.ts'
import type { SecurityRequirement } from './security.ts'

export type Location = 'path' | 'query' | 'querystring' | 'header' | 'cookie'

/** OpenAPI's styles, and Swagger 2.0's `tsv`. */
export type Style =
  'simple' | 'label' | 'matrix' | 'form' | 'spaceDelimited' | 'pipeDelimited' | 'tabDelimited' | 'deepObject' | 'cookie'

export interface Serialization {
  style: Style
  explode: boolean
  allowReserved: boolean
  /** How a list inside the list is written, which Swagger 2.0 alone defines. */
  inner?: Serialization
}

export interface Parameter extends Serialization {
  name: string
  in: Location
  required: boolean
  description?: string
  deprecated?: boolean
  allowEmptyValue?: boolean
  /** For a path variable that is not written `{name+}`, and whose slashes still part segments. */
  spansSegments?: boolean
  /** As the document has it, references and flaws included. */
  schema: unknown
  /** Set when the value is written as a media type instead of in a style. */
  content?: Media
}

export interface Encoding {
  contentType?: string
  /** Set when the document names a style, which then overrides the content type. */
  serialization?: Serialization
}

export interface Media {
  type: string
  schema: unknown
  encoding: ReadonlyMap<string, Encoding>
}

export interface RequestBody {
  required: boolean
  description?: string
  content: Media[]
}

export interface Response {
  /** A code, a range such as `2XX`, or `DEFAULT`. */
  status: string
  content: Media[]
}

export interface Route {
  /** In upper case. */
  method: string
  path: string
  /** The names of its variables for which `spansSegments` holds. */
  spanning?: string[]
}

/** One operation, in the same form whatever version of OpenAPI described it. */
export interface Operation extends Route {
  id?: string
  summary: string
  description: string
  tags: string[]
  deprecated: boolean
  parameters: Parameter[]
  body?: RequestBody
  /** The successful responses, and the default one. */
  responses: Response[]
  /** Absolute, or absent when the document gives none that can be called. */
  serverUrl?: string
  /** Alternatives. An empty list turns security off; without one, the document does not say. */
  security: SecurityRequirement[] | undefined
  /** The document's own object, by which diagnostics find their place. */
  node: JsonObject
  /** The object that it lies in, whose parameters it shares. */
  pathItem: JsonObject
}
