import { arrayOf, type JsonObject, objectOf, stringOf } from '../../../json/value.ts'

export type SecurityScheme = { description: string } & (
  | { type: 'apiKey'; in: 'header' | 'query' | 'cookie'; name: string }
  | { type: 'http'; scheme: string }
  | { type: 'oauth2'; tokenUrl?: string; discoveryUrl?: string }
  | { type: 'other'; declared: string }
)

function readTokenUrl(node: JsonObject): string | undefined {
  const flows = objectOf(node.flows)
  const candidates = [flows.clientCredentials, ...Object.values(flows), node]
  return candidates.map((flow) => stringOf(objectOf(flow).tokenUrl)).find(Boolean)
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
    return { type: 'oauth2', description, tokenUrl: readTokenUrl(node), discoveryUrl }
  }
  return { type: 'other', description, declared: String(type) }
}

/** Every scheme that a list of security requirements names, with the scopes of its first mention. */
export function readRequirements(requirements: unknown): Map<string, string[]> {
  const schemes = new Map<string, string[]>()
  for (const requirement of Array.isArray(requirements) ? requirements : [requirements]) {
    for (const [name, scopes] of Object.entries(objectOf(requirement))) {
      if (!schemes.has(name)) schemes.set(name, arrayOf(scopes).map(String))
    }
  }
  return schemes
}
