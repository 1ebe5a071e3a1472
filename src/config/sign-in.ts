import * as z from 'zod'
import { isLoopback } from '../base/http.ts'
import { hostPattern, httpUrl } from './addresses.ts'
import type { Config } from './config.ts'
import { scopes, text } from './values.ts'

function isSecure(url: string): boolean {
  const { protocol, hostname } = new URL(url)
  return protocol === 'https:' || isLoopback(hostname)
}

export const authorizeParams = z
  .record(z.string(), text)
  .optional()
  .describe('Added to the authorization request, such as `{ access_type: offline }`.')

export const clientAuth = z
  .enum(['basic', 'post'])
  .default('basic')
  .describe('How the secret goes to the token endpoint.')

export const signInSchema = z
  .strictObject({
    issuer: httpUrl.optional().describe('An OpenID Connect provider. Its endpoints are read from its metadata.'),
    authorize_url: httpUrl
      .optional()
      .describe("A plain OAuth provider's login page. It needs `token_url` and `user_url`."),
    token_url: httpUrl.optional().describe("A plain OAuth provider's token endpoint."),
    user_url: httpUrl.optional().describe('For a plain OAuth provider: answers a token with JSON about its user.'),
    client_id: text.describe("The gateway's application at the provider."),
    client_secret: text.optional().describe("That application's secret. Leave it out for a public one."),
    client_auth: clientAuth,
    scopes: scopes
      .optional()
      .describe('Asked of the provider. Default: those that it offers of email, profile, groups and offline_access.'),
    authorize_params: authorizeParams,
    subject_claim: text.optional().describe('The claim that says who a person is. Default: `sub`, else `id`.'),
    groups_claim: text.default('groups').describe("The claim that lists a person's groups."),
    trusted_client_hosts: z
      .array(hostPattern)
      .default([])
      .describe('Hosts whose client metadata documents may be fetched from a private address, or through a proxy.'),
  })
  .transform(({ issuer, ...rest }, context) => {
    const given = [rest.authorize_url, rest.token_url, rest.user_url].filter(Boolean).length
    if (given === 3 || (given === 0 && issuer))
      return { ...rest, issuer: issuer ?? new URL(rest.authorize_url as string).origin }
    context.addIssue('Give "issuer", or all of "authorize_url", "token_url" and "user_url".')
    return z.NEVER
  })

export type SignInConfig = z.output<typeof signInSchema>

/** What `sign_in` needs of the rest of the config. */
export function checkSignIn({ sign_in, store, listen, errorAt }: Config): void {
  if (!sign_in) return
  if (!store) throw errorAt(['sign_in'], 'This needs "store", with a "secret" that encrypts people\'s tokens.')
  if (!listen.public_url) {
    const example = `On one machine, that is http://localhost:${listen.port || 8080}.`
    throw errorAt(['sign_in'], `This needs "listen.public_url", where browsers reach the gateway. ${example}`)
  }
  if (!isSecure(listen.public_url))
    throw errorAt(['listen', 'public_url'], 'With "sign_in", this must be HTTPS, or loopback.')
}
