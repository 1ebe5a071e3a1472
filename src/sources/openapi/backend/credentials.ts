import { type ErrorAt, FerruleError } from '../../../base/error.ts'
import { basicAuthorization, isHeaderValue, percentEncode } from '../../../base/http.ts'
import { didYouMean } from '../../../base/suggest.ts'
import { isPersonal, type PersonalConfig } from '../../../config/credentials.ts'
import { type Credential, headerNamedBy } from '../../../credentials/credential.ts'
import type { BackendHints } from '../../../credentials/discovery.ts'
import { PersonalCredential, type PersonalSetting } from '../../../credentials/personal.ts'
import { type OAuthClient, TokenSource } from '../../../credentials/token-source.ts'
import { type Download, download } from '../../../http-client/download.ts'
import { objectOf, stringOf } from '../../../json/value.ts'
import type { Description } from '../document/description.ts'
import type { OAuthFlow, SecurityScheme } from '../document/security.ts'

export type ConfiguredCredential = string | OAuthClient | PersonalConfig

export interface CredentialSetting {
  description: Description
  download: () => Download
  /** Whether a URL that the document names may be given secrets. */
  isTrusted(url: URL): boolean
  /** What a relative URL in the document is relative to. */
  serverUrl: string | undefined
  personal: Pick<PersonalSetting, 'api' | 'destination' | 'provider' | 'dispatcher'>
  errorAt: ErrorAt
}

type Fail = (message: string) => Error

type Fixed = Credential & { value: string }

function authorization<T extends Credential['value']>(value: T, secrets: string[]): Credential & { value: T } {
  return { in: 'header', name: 'authorization', value, secrets }
}

function basic(user: string, password: string): Fixed {
  const value = basicAuthorization(`${user}:${password}`)
  return authorization(value, [password || user, value.slice('Basic '.length)])
}

function fromText(scheme: SecurityScheme, text: string, fail: Fail): Fixed {
  if (scheme.type === 'other') {
    throw fail(`A "${scheme.declared}" scheme takes no credential. For mutual TLS, set "tls".`)
  }
  if (scheme.type === 'http' && scheme.scheme === 'basic') {
    const colon = text.indexOf(':')
    if (colon < 0) throw fail('Basic authentication needs "user:password", or a username and a password.')
    return basic(text.slice(0, colon), text.slice(colon + 1))
  }
  if (scheme.type === 'apiKey' && scheme.in === 'query') {
    return { in: 'query', name: scheme.name, value: percentEncode(text), secrets: [text, percentEncode(text)] }
  }
  if (!isHeaderValue(text)) throw fail('It holds a line break or another character that a header cannot carry.')
  const bare = text.replace(/^[A-Za-z]+ /, '')
  if (scheme.type === 'apiKey') {
    if (scheme.in === 'cookie' && text.includes(';')) throw fail('A cookie cannot hold a semicolon.')
    const name = scheme.in === 'header' ? scheme.name.toLowerCase() : scheme.name
    return { in: scheme.in, name, value: text, secrets: [bare] }
  }
  const word = scheme.type === 'http' ? scheme.scheme : 'bearer'
  if (word === 'digest') throw fail('Digest authentication is not supported.')
  const token = text.toLowerCase().startsWith(`${word} `) ? bare : text
  return authorization(`${word.charAt(0).toUpperCase()}${word.slice(1)} ${token}`, [token])
}

/** The flow that a grant follows, if the scheme describes it. */
function flowOf(scheme: SecurityScheme, { grant }: OAuthClient): OAuthFlow | undefined {
  if (scheme.type !== 'oauth2') return undefined
  return scheme.flows.get(grant === 'password' ? 'password' : 'clientCredentials')
}

function flowsOf(scheme: SecurityScheme): OAuthFlow[] {
  return scheme.type === 'oauth2' ? [...scheme.flows.values()] : []
}

function tokenUrlFinder(
  scheme: SecurityScheme,
  client: OAuthClient,
  setting: CredentialSetting,
  fail: Fail,
): () => Promise<URL> {
  const { token_url: configured } = client
  if (configured) return async () => new URL(configured)
  const tokenUrl = [flowOf(scheme, client), ...flowsOf(scheme)].find((flow) => flow?.tokenUrl)?.tokenUrl
  const named = tokenUrl ?? (scheme.type === 'oauth2' ? scheme.discoveryUrl : undefined)
  const url = named && URL.parse(named, setting.serverUrl)
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw fail('The document gives no token URL for this scheme. Set "token_url".')
  }
  if (!setting.isTrusted(url)) {
    throw fail(
      'The document comes from a URL and names a token URL on another origin. Set "token_url" or "allowed_hosts".',
    )
  }
  if (tokenUrl) return async () => url
  return async () => {
    const { bytes } = await download(url.href, setting.download())
    const found = URL.parse(stringOf(objectOf(JSON.parse(bytes.toString())).token_endpoint) ?? '')
    if (found && (found.origin === url.origin || setting.isTrusted(found))) return found
    throw new Error('is not named by the discovery document, or is on another origin (set token_url)')
  }
}

/** Swagger 2.0 has no bearer scheme, so its documents declare a key in the Authorization header instead. */
function takesBearerTokens(scheme: SecurityScheme): boolean {
  if (scheme.type === 'apiKey') return scheme.in === 'header' && scheme.name.toLowerCase() === 'authorization'
  return scheme.type === 'oauth2' || (scheme.type === 'http' && scheme.scheme === 'bearer')
}

/** The scopes that the operations ask of a scheme, less those that it offers only through other flows. */
function scopesAskedOf(
  name: string,
  scheme: SecurityScheme,
  own: OAuthFlow | undefined,
  { operations }: Description,
): string[] {
  const foreign = new Set(own && flowsOf(scheme).flatMap(({ scopes }) => scopes))
  for (const scope of own?.scopes ?? []) foreign.delete(scope)
  const isOffered = (scope: string): boolean => !foreign.has(scope)
  const asked = operations.flatMap(({ security = [] }) => {
    const alternatives = security.filter((one) => one.has(name)).map((one) => one.get(name) ?? [])
    return alternatives.find((scopes) => scopes.every(isOffered)) ?? alternatives[0]?.filter(isOffered) ?? []
  })
  return [...new Set(asked)]
}

/** What the document says of a scheme's authorization code flow, where the config does not. */
function codeFlowHints(
  name: string,
  scheme: SecurityScheme,
  given: PersonalConfig,
  setting: CredentialSetting,
  fail: Fail,
): BackendHints {
  const { flows, discoveryUrl }: { flows?: Map<string, OAuthFlow>; discoveryUrl?: string } =
    scheme.type === 'oauth2' ? scheme : {}
  const flow = flows?.get('authorizationCode')
  const scopes = scopesAskedOf(name, scheme, flow, setting.description)
  const trusted = (named: string | undefined): string => {
    const url = named && URL.parse(named, setting.serverUrl)
    const remedy = 'Set "authorize_url" and "token_url"'
    if (!url || !/^https?:$/.test(url.protocol))
      throw fail(`The document gives this scheme no authorization code flow. ${remedy}.`)
    if (setting.isTrusted(url)) return url.href
    throw fail(
      `The document comes from a URL and names an authorization server on another origin. ${remedy}, or "allowed_hosts".`,
    )
  }
  if (!flow && discoveryUrl && !(given.authorize_url && given.token_url))
    return { metadataUrl: trusted(discoveryUrl), scopes }
  const [authorizeUrl, tokenUrl] = [
    given.authorize_url ?? trusted(flow?.authorizationUrl),
    given.token_url ?? trusted(flow?.tokenUrl),
  ]
  if (!given.client_id) throw fail('Set "client_id" to that of an application that you have registered at the backend.')
  return { authorizeUrl, tokenUrl, scopes }
}

function personal(
  name: string,
  scheme: SecurityScheme,
  given: PersonalConfig,
  setting: CredentialSetting,
  fail: Fail,
): Credential {
  const isToken = given.personal !== 'paste'
  if (isToken && scheme.type !== 'apiKey' && !takesBearerTokens(scheme)) {
    throw fail('An OAuth token does not suit this scheme. Use another, or "personal: paste".')
  }
  const value = new PersonalCredential(given, {
    ...setting.personal,
    scheme: name,
    description: scheme.type === 'http' && scheme.scheme === 'basic' ? 'Type it as user:password.' : scheme.description,
    hints: given.personal === 'oauth' ? codeFlowHints(name, scheme, given, setting, fail) : { scopes: [] },
    toWire: (text) =>
      isToken && takesBearerTokens(scheme)
        ? authorization(`Bearer ${text}`, [text])
        : fromText(scheme, text, (message) => new FerruleError('invalid_usage', message)),
  })
  // Any secret of the right form tells where they all go.
  return {
    ...fromText(scheme, 'user:password', fail),
    value,
    secrets: given.client_secret ? [given.client_secret] : [],
  }
}

/** Pairs each configured credential with the document's security scheme of the same name. */
export function compileCredential(name: string, given: ConfiguredCredential, setting: CredentialSetting): Credential {
  const { securitySchemes } = setting.description
  const fail: Fail = (message) => setting.errorAt(['credentials', name], message)
  const header = securitySchemes.has(name) ? undefined : headerNamedBy(name, fail)
  const scheme = header
    ? ({ type: 'apiKey', in: 'header', name: header, description: '' } as const)
    : securitySchemes.get(name)
  if (!scheme) {
    const known = [...securitySchemes.keys()]
    const remedy =
      known.length > 0
        ? ` It has: ${known.join(', ')}.`
        : ' It has none; name the credential "header:Name", or send it with "headers".'
    throw fail(`The document has no such security scheme.${didYouMean(name, known) || remedy}`)
  }
  if (typeof given === 'string') return fromText(scheme, given, fail)
  if (isPersonal(given)) return personal(name, scheme, given, setting, fail)
  if (given.grant === 'password') {
    const { username = '', password = '', client_id, token_url } = given
    const namesClient = (client_id ?? token_url) !== undefined
    if (!namesClient && scheme.type === 'http' && scheme.scheme === 'basic') return basic(username, password)
    if (!namesClient && scheme.type !== 'oauth2') {
      throw fail('A username and password suit only a basic scheme, or OAuth. Give this one its key or token.')
    }
  }
  if (!takesBearerTokens(scheme)) {
    throw fail('An OAuth client suits only an OAuth or bearer scheme. Give this one its key.')
  }
  // An exchanged token acts for a user, so it is not bound to the flow of the gateway's own.
  const flow = given.grant === 'token_exchange' ? undefined : flowOf(scheme, given)
  const client = { ...given, scopes: given.scopes ?? scopesAskedOf(name, scheme, flow, setting.description) }
  const tokens = new TokenSource(client, tokenUrlFinder(scheme, client, setting, fail), setting.download)
  return authorization(
    tokens,
    [given.client_secret, given.password].flatMap((secret) => secret || []),
  )
}
