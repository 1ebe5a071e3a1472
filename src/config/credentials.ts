import * as z from 'zod'
import { remember } from '../base/lazy.ts'
import { httpUrl } from './addresses.ts'
import { authorizeParams, clientAuth, type SignInConfig } from './sign-in.ts'
import { scalar, scopes, text } from './values.ts'

const oauthClient = z.strictObject({
  client_id: text.describe("The gateway's client at the backend's authorization server."),
  client_secret: text.describe("That client's secret."),
  client_auth: clientAuth,
  grant: z
    .enum(['client_credentials', 'token_exchange'])
    .default('client_credentials')
    .describe("`client_credentials` gets one token for the gateway; `token_exchange`, one for each caller's own."),
  token_url: httpUrl.optional().describe("The token endpoint. Default: the security scheme's."),
  scopes: scopes
    .optional()
    .describe('The scopes to ask for; `[]` asks for none. Default: those of its flow that the operations list.'),
  audience: text.optional().describe('The `audience` of the token request.'),
  resource: text.optional().describe('The `resource` of the token request (RFC 8707).'),
})

const login = oauthClient.partial({ client_id: true, client_secret: true }).extend({
  username: text.describe("For a basic scheme, or OAuth's password flow."),
  password: scalar.describe("That user's password. It may be empty."),
  grant: z.literal('password').default('password').describe('With a `username` it is `password`.'),
})

const personal = oauthClient
  .pick({ client_id: true, client_secret: true, client_auth: true, token_url: true, scopes: true, resource: true })
  .partial({ client_id: true, client_secret: true })
  .extend({
    personal: z
      .enum(['sign_in', 'oauth', 'paste'])
      .describe("Each person's own: their token from signing in, a consent at the backend, or a token that they type."),
    authorize_url: httpUrl
      .optional()
      .describe("With `personal: oauth`: where people consent. Default: the scheme's, or the MCP server's."),
    authorize_params: authorizeParams,
    prefix: text.optional().describe('With `personal: paste`: a word that goes before the token, such as `token`.'),
  })
  .superRefine(({ personal: kind, client_auth: _, ...rest }, context) => {
    for (const key of Object.keys(rest)) {
      const needed = key === 'prefix' ? 'paste' : 'oauth'
      if (kind !== needed)
        context.addIssue({ code: 'custom', path: [key], message: `This is for "personal: ${needed}".` })
    }
  })

const SHARED = 'Expected a key or token, { username, password }, or { client_id, client_secret }'

/** A consumer's. */
export const sharedCredentials = z.record(z.string(), z.union([text, login, oauthClient], `${SHARED}.`))

/** An API's. */
export const credentials = z.record(
  z.string(),
  z.union([text, login, oauthClient, personal], `${SHARED}, or { personal: sign_in, oauth or paste }.`),
)

export type SharedCredentials = z.output<typeof sharedCredentials>
export type PersonalConfig = z.output<typeof personal>

/** What an API's credentials need of the rest of the config. */
export interface CredentialContext {
  /** The API's. */
  name: string
  /** By consumer. */
  consumerCredentials: Record<string, SharedCredentials>
  /** Present if one of its credentials is `personal: sign_in`. */
  provider?: SignInConfig
}

interface Sections {
  consumers?: Record<string, { credentials?: Record<string, SharedCredentials> }>
  sign_in?: SignInConfig
}

export function isPersonal(given: unknown): given is PersonalConfig {
  return typeof given === 'object' && given !== null && 'personal' in given
}

/** Makes the function that gives an API its context. */
export function credentialContexts({
  consumers = {},
  sign_in,
}: Sections): (name: string, own: object) => CredentialContext {
  const byApi = new Map<string, [string, SharedCredentials][]>()
  for (const [consumer, { credentials = {} }] of Object.entries(consumers)) {
    for (const [api, given] of Object.entries(credentials)) remember(byApi, api, () => []).push([consumer, given])
  }
  return (name, own) => ({
    name,
    consumerCredentials: Object.fromEntries(byApi.get(name) ?? []),
    provider: Object.values(own).some((given) => isPersonal(given) && given.personal === 'sign_in')
      ? sign_in
      : undefined,
  })
}
