import { arrayOf, type JsonObject, objectOf, stringOf } from '../../../json/value.ts'
import { type References, referenceName } from './references.ts'

export interface OAuthFlow {
  authorizationUrl: string | undefined
  tokenUrl: string | undefined
  scopes: string[]
}

export type SecurityScheme = { description: string } & (
  | { type: 'apiKey'; in: 'header' | 'query' | 'cookie'; name: string }
  | { type: 'http'; scheme: string }
  | { type: 'oauth2'; flows: Map<string, OAuthFlow>; discoveryUrl?: string }
  | { type: 'other'; declared: string }
)

/** Schemes that are needed together, each with its scopes. */
export type SecurityRequirement = ReadonlyMap<string, string[]>

const SWAGGER_FLOWS = new Map<unknown, string>([
  ['application', 'clientCredentials'],
  ['accessCode', 'authorizationCode'],
])

/** By their names in OpenAPI 3. A Swagger 2.0 scheme is itself its one flow. */
function readFlows(node: JsonObject): Map<string, OAuthFlow> {
  const flows = node.flows ?? { [SWAGGER_FLOWS.get(node.flow) ?? String(node.flow)]: node }
  return new Map(
    Object.entries(objectOf(flows)).map(([name, written]) => {
      const { authorizationUrl, tokenUrl, scopes } = objectOf(written)
      return [
        name,
        {
          authorizationUrl: stringOf(authorizationUrl) || undefined,
          tokenUrl: stringOf(tokenUrl) || undefined,
          scopes: Object.keys(objectOf(scopes)),
        },
      ]
    }),
  )
}

export function readSecurityScheme(node: JsonObject): SecurityScheme {
  const description = stringOf(node.description) ?? ''
  const { type, name, in: location } = node
  if (type === 'apiKey' && typeof name === 'string') {
    if (location === 'header' || location === 'query' || location === 'cookie') {
      return { type, description, in: location, name }
    }
  }
  if (type === 'basic') return { type: 'http', description, scheme: 'basic' }
  if (type === 'http') return { type, description, scheme: String(node.scheme).toLowerCase() }
  if (type === 'oauth2' || type === 'openIdConnect') {
    const discoveryUrl = stringOf(node.openIdConnectUrl ?? node.oauth2MetadataUrl)
    return { type: 'oauth2', description, flows: readFlows(node), discoveryUrl }
  }
  return { type: 'other', description, declared: String(type) }
}

/**
 * The name under which a requirement's scheme is configured. OpenAPI 3.2 may give a URI instead, which stands for the
 * component that it leads to. A scheme that is no component is added to `schemes`, by the last word of its URI.
 */
export function schemeNameOf(
  written: string,
  components: JsonObject,
  schemes: Map<string, SecurityScheme>,
  references: References,
): string {
  const node = !schemes.has(written) && written.includes('#') && references.peek({ $ref: written })
  if (!node) return written
  const component = Object.keys(components).find((name) => references.peek(components[name]) === node)
  if (component) return component
  const name = schemes.has(referenceName(written)) ? written : referenceName(written)
  schemes.set(name, readSecurityScheme(objectOf(node)))
  return name
}

/** The alternatives of a `security` field. An empty list turns security off, and is not the same as no field. */
export function readRequirements(
  field: unknown,
  nameOf: (written: string) => string,
): SecurityRequirement[] | undefined {
  if (field == null) return undefined
  return [field].flat().map((requirement) => {
    const schemes = Object.entries(objectOf(requirement))
    return new Map(schemes.map(([written, scopes]) => [nameOf(written), arrayOf(scopes).map(String)]))
  })
}
